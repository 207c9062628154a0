package main

import (
	"context"
	"os"
	"testing"
)

// TestMain lets tests start this binary as the command itself.
func TestMain(m *testing.M) {
	switch os.Getenv("QRLAB_TEST_AS") {
	case "command":
		main()
	case "measured command": // ends by printing what Linux knows of its memory
		status := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
		memory, _ := os.ReadFile("/proc/self/status")
		_, _ = os.Stdout.Write(memory)
		os.Exit(status)
	}
	os.Exit(m.Run())
}
