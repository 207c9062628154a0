package cuda

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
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
	// Refuse, unless nil, says why a library that loads will not do. The search then goes on.
	Refuse func(l *Library) error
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
	var problems []string
	for folder := range searchPath() {
		for _, file := range spec.Files {
			library, err := spec.open(folder, file)
			if library != nil {
				return library, nil
			}
			if err != nil && !slices.Contains(problems, err.Error()) {
				problems = append(problems, err.Error())
			}
		}
	}
	if problems != nil {
		return nil, fmt.Errorf("%w: %s; %s", ErrUnavailable, strings.Join(problems, "; "), spec.Remedy)
	}
	return nil, fmt.Errorf("%w: %s (%s) was not found; %s", ErrUnavailable, spec.Name, strings.Join(spec.Files, " or "), spec.Remedy)
}

// open tries one file. If it is not there, both results are nil.
func (spec LibrarySpec) open(folder, file string) (*Library, error) {
	path := filepath.Join(folder, file)
	if folder != systemFolders {
		if _, err := os.Stat(path); err != nil {
			return nil, nil
		}
		openCompanions(folder, spec.Companions)
	}
	handle, err := openLibrary(path)
	if err != nil && folder == systemFolders {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s does not load (%w)", spec.Name, err)
	}
	library := &Library{Path: path, spec: spec, handle: handle}
	if spec.Refuse != nil {
		if err := spec.Refuse(library); err != nil {
			return nil, err
		}
	}
	return library, nil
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
