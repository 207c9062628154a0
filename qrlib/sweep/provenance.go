package sweep

import (
	"cmp"
	"os"
	"runtime/debug"
	"sync"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
)

const (
	ourModule   = "github.com/qrlab/qrlab"
	gonumModule = "gonum.org/v1/gonum"
	// commitVariable names the commit for a build that did not record it.
	commitVariable = "QRLAB_COMMIT"
)

var buildInfo = sync.OnceValue(func() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, &debug.BuildInfo{})
})

// libraries gives the versions of what an implementation runs on. A missing
// library is left out.
func libraries(device *qrlib.Device, implementation string) map[string]string {
	versions := map[string]string{}
	add := func(name, version string) {
		if version != "" {
			versions[name] = version
		}
	}
	for _, l := range device.Libraries() {
		add(l.Name, l.Version)
	}
	switch {
	case implementation == Gonum:
		add("gonum", moduleVersion(gonumModule))
	case implementation == OpenBLAS:
		version, _ := openBLASVersion()
		add("OpenBLAS", version)
	case implementation != QRLab && device.IsGPU():
		version, _ := cuda.SolverVersion()
		add("cuSOLVER", version)
	}
	return versions
}

func moduleVersion(path string) string {
	for _, m := range append([]*debug.Module{&buildInfo().Main}, buildInfo().Deps...) {
		if m.Path == path && m.Version != "(devel)" {
			return m.Version
		}
	}
	return ""
}

// commit identifies this library's code: by its revision, or else by its version
// as a module. It is empty if the build recorded neither.
func commit() string {
	settings := map[string]string{}
	for _, s := range buildInfo().Settings {
		settings[s.Key] = s.Value
	}
	revision := settings["vcs.revision"]
	if buildInfo().Main.Path != ourModule || revision == "" {
		return cmp.Or(os.Getenv(commitVariable), moduleVersion(ourModule))
	}
	if revision = revision[:min(len(revision), 12)]; settings["vcs.modified"] == "true" {
		revision += "-dirty"
	}
	return revision
}
