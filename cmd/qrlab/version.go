package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the Makefile, through the linker.
var release string

// version names this build: its release, or else the module version that the go
// command recorded.
func version() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && name == "" && info.Main.Version != "(devel)" {
		name = info.Main.Version
	}
	if name == "" {
		name = "devel"
	}
	return fmt.Sprintf("%s (%s %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
