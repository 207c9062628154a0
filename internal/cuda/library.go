package cuda

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// ErrUnavailable marks a missing driver, library or GPU.
var ErrUnavailable = errors.New("CUDA is unavailable")

// LibrarySpec says how to find a shared library.
type LibrarySpec struct {
	Name  string   // for messages
	Files []string // in order of preference
	// Companions are patterns of the files that the library opens by name.
	// Those beside it are loaded first, since the loader may not look there.
	Companions []string
	Remedy     string // what to install
	// Explain turns a non-zero status into an error. Nil gives the number.
	Explain func(l *Library, status int32) error
}

// Library is a loaded shared library whose functions return a status.
type Library struct {
	Path    string
	spec    LibrarySpec
	handle  uintptr
	symbols sync.Map // name → address
}

// Load finds a library: under LD_LIBRARY_PATH, then wherever the system's
// loader looks, then in the folders of CUDA, conda and pip.
func Load(spec LibrarySpec) (*Library, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("%w: the GPU back end needs Linux, and this is %s; use the CPU", ErrUnavailable, runtime.GOOS)
	}
	var broken error
	for folder := range searchPath() {
		for _, file := range spec.Files {
			path := filepath.Join(folder, file)
			if folder != systemFolders {
				if _, err := os.Stat(path); err != nil {
					continue
				}
				openCompanions(folder, spec.Companions)
			}
			handle, err := openLibrary(path)
			if err == nil {
				return &Library{Path: path, spec: spec, handle: handle}, nil
			}
			if broken == nil && folder != systemFolders {
				broken = err
			}
		}
	}
	if broken != nil {
		return nil, fmt.Errorf("%w: %s does not load (%w); %s", ErrUnavailable, spec.Name, broken, spec.Remedy)
	}
	return nil, fmt.Errorf("%w: %s (%s) was not found; %s", ErrUnavailable, spec.Name, strings.Join(spec.Files, " or "), spec.Remedy)
}

func openCompanions(folder string, patterns []string) {
	for _, pattern := range patterns {
		for _, path := range glob(folder, pattern) {
			_, _ = openLibrary(path) // if it was needed, the library itself says so
		}
	}
}

func (l *Library) symbol(name string) (uintptr, error) {
	if address, ok := l.symbols.Load(name); ok {
		return address.(uintptr), nil
	}
	address, err := findSymbol(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("%w: %s is too old, for it lacks %s; %s", ErrUnavailable, l.Path, name, l.spec.Remedy)
	}
	l.symbols.Store(name, address)
	return address, nil
}

// Call calls a function of integers and pointers. Write each Go pointer as
// uintptr(unsafe.Pointer(p)) in the call itself: only that keeps it in place.
//
//go:uintptrescapes
func (l *Library) Call(name string, args ...uintptr) error {
	address, err := l.symbol(name)
	if err != nil {
		return err
	}
	switch status := callSymbol(address, args); {
	case status == 0:
		return nil
	case l.spec.Explain == nil:
		return fmt.Errorf("%s: status %d", name, status)
	default:
		return fmt.Errorf("%s: %w", name, l.spec.Explain(l, status))
	}
}

// cString returns text as C reads it.
func cString(text string) *byte { return &append([]byte(text), 0)[0] }

// goString copies a C string.
func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
