package cuda

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"
)

// compiler is NVRTC, which needs no GPU.
type compiler struct {
	*Library
	version string
}

// AnyCapability stands for a compute capability where every NVRTC will do.
const AnyCapability = 0

var compilers sync.Map // compute capability → func() (compiler, error)

// compilerFor returns the first NVRTC on the search path that knows a compute capability.
func compilerFor(capability int) (compiler, error) {
	load, _ := compilers.LoadOrStore(capability, sync.OnceValues(func() (compiler, error) { return loadCompiler(capability) }))
	return load.(func() (compiler, error))()
}

func loadCompiler(capability int) (compiler, error) {
	library, err := Load(LibrarySpec{
		Name:       "NVRTC",
		Files:      ToolkitFiles("libnvrtc.so.13", "libnvrtc.so.12"),
		Companions: []string{"libnvrtc-builtins.so.1[23].*"},
		Remedy:     compilerRemedy(capability),
		Explain:    explainCompiler,
		Refuse:     func(l *Library) error { return checkKnows(l, capability) },
	})
	if err != nil {
		return compiler{}, err
	}
	version, err := compilerVersion(library)
	return compiler{library, version}, err
}

func explainCompiler(l *Library, status int32) error {
	address, err := l.symbol("nvrtcGetErrorString")
	if err != nil {
		return err
	}
	return errors.New(callForText(address, uintptr(status)))
}

func compilerVersion(l *Library) (string, error) {
	var major, minor int32
	err := l.Call("nvrtcVersion", uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	return fmt.Sprintf("%d.%d", major, minor), err
}

// checkKnows is nil if this NVRTC compiles for a compute capability.
func checkKnows(l *Library, capability int) error {
	if capability == AnyCapability {
		return nil
	}
	var count int32
	if err := l.Call("nvrtcGetNumSupportedArchs", uintptr(unsafe.Pointer(&count))); err != nil {
		return err
	}
	known := make([]int32, count)
	if err := l.Call("nvrtcGetSupportedArchs", uintptr(unsafe.Pointer(unsafe.SliceData(known)))); err != nil {
		return err
	}
	if slices.Contains(known, int32(capability)) {
		return nil
	}
	version, err := compilerVersion(l)
	if err != nil {
		return err
	}
	return fmt.Errorf("NVRTC %s does not know compute capability %s", version, capabilityText(capability))
}

func capabilityText(capability int) string { return fmt.Sprintf("%d.%d", capability/10, capability%10) }

// firstCompilers are the oldest NVRTC for the compute capabilities that 12.0 lacks.
var firstCompilers = map[int]string{100: "12.8", 120: "12.8", 103: "12.9", 121: "12.9", 110: "13.0"}

func compilerRemedy(capability int) string {
	const knownToAll = 90
	remedy := toolkitRemedy("nvidia-cuda-nvrtc", "cuda-nvrtc")
	if first, listed := firstCompilers[capability]; listed {
		return fmt.Sprintf("this GPU needs NVRTC %s or later: %s", first, remedy)
	} else if capability > knownToAll {
		return "this GPU needs the newest NVRTC: " + remedy
	}
	return remedy
}

// toolkitRemedy says how to get a library in a version that the driver runs.
func toolkitRemedy(wheel, condaPackage string) string {
	major := 13
	if version, err := driverVersion(); err == nil && version < cuda13 {
		major, wheel = 12, wheel+"-cu12"
	}
	return fmt.Sprintf("install the CUDA %d toolkit, or `pip install --upgrade %s`, or `conda install -c conda-forge %s=%d`, "+
		"or set CUDA_HOME or LD_LIBRARY_PATH to where it is", major, wheel, condaPackage, major)
}

// CompilerVersion is the version, as "13.0", of the NVRTC that serves a compute capability.
func CompilerVersion(capability int) (string, error) {
	c, err := compilerFor(capability)
	return c.version, err
}
