package cuda

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const testLibrary = "libqrlabtest.so.1"

var testSpec = LibrarySpec{Name: "the test library", Files: []string{testLibrary}, Remedy: "install it"}

// install links the C library, which any process here can load, into a folder.
func install(t *testing.T, folder string) string {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	libc := regexp.MustCompile(`/\S*/libc[.-][\w.-]*`).Find(maps)
	if libc == nil {
		t.Skipf("no C library to stand in for CUDA's (%v)", err)
	}
	path := filepath.Join(folder, testLibrary)
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.Symlink(string(libc), path)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLibrariesAreSearchedInOrder(t *testing.T) {
	for _, place := range []struct{ variable, folder string }{ // the last resort first
		{"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib"},
		{"CONDA_PREFIX", "targets/x86_64-linux/lib"},
		{"CUDA_HOME", "lib64"},
		{"LD_LIBRARY_PATH", ""},
	} {
		root := filepath.Join(t.TempDir(), "odd [name]")
		t.Setenv(place.variable, root)
		want := install(t, filepath.Join(root, place.folder))
		library, err := Load(testSpec)
		if err != nil || library.Path != want {
			t.Fatalf("with %s: got %+v, %v; want %s", place.variable, library, err, want)
		}
		if err := library.Call("cuNoSuchFunction"); !errors.Is(err, ErrUnavailable) {
			t.Errorf("a missing function gave %v", err)
		}
	}
}

func TestMissingOrBrokenLibrarySaysWhatToDo(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("LD_LIBRARY_PATH", folder)
	for _, want := range []string{"was not found", "does not load"} {
		_, err := Load(testSpec)
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), testSpec.Remedy) {
			t.Errorf("got %v, want %q and the remedy", err, want)
		}
		if err := os.WriteFile(filepath.Join(folder, testLibrary), []byte("no library"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWheelsAreFoundBehindPython3(t *testing.T) {
	const packages = "lib/python3.12/site-packages"
	write := func(path, script string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for name, makePython := range map[string]func(onPath, environment string) error{
		"a shim": func(onPath, environment string) error {
			write(onPath, "echo; echo '"+filepath.Join(environment, packages)+"'")
			return nil
		},
		"a relative link to a virtual environment's link": func(onPath, environment string) error {
			system := filepath.Join(t.TempDir(), "bin/python3.12")
			write(system, "")
			return errors.Join(os.Mkdir(filepath.Join(environment, "bin"), 0o755),
				os.Symlink(system, filepath.Join(environment, "bin/python3")), os.Symlink("../environment/bin/python3", onPath))
		},
	} {
		root := t.TempDir()
		environment, bin := filepath.Join(root, "environment"), filepath.Join(root, "bin")
		want := install(t, filepath.Join(environment, packages, "nvidia/cuda_nvrtc/lib"))
		if err := errors.Join(os.Mkdir(bin, 0o755), makePython(filepath.Join(bin, "python3"), environment)); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", bin)
		if library, err := Load(testSpec); err != nil || library.Path != want {
			t.Errorf("%s: got %+v, %v; want %s", name, library, err, want)
		}
	}
}

func TestWheelsAreFoundBesideTheRunningProgram(t *testing.T) {
	environment := t.TempDir()
	want := install(t, filepath.Join(environment, "lib/python3.12/site-packages/nvidia/cu13/lib"))
	program, own := filepath.Join(environment, "bin/python"), os.Args[0]
	if err := errors.Join(os.Mkdir(filepath.Dir(program), 0o755), os.WriteFile(program, nil, 0o755)); err != nil {
		t.Fatal(err)
	}
	os.Args[0] = program
	defer func() { os.Args[0] = own }()
	if library, err := Load(testSpec); err != nil || library.Path != want {
		t.Errorf("got %+v, %v; want %s", library, err, want)
	}
}

func TestTheSearchPassesARefusedLibrary(t *testing.T) {
	old, recent := t.TempDir(), t.TempDir()
	refused, want := install(t, old), install(t, recent)
	spec := testSpec
	spec.Refuse = func(l *Library) error {
		if l.Path == want {
			return nil
		}
		return errors.New("it is too old")
	}
	t.Setenv("LD_LIBRARY_PATH", old)
	if _, err := Load(spec); !errors.Is(err, ErrUnavailable) || !strings.HasSuffix(err.Error(), "it is too old; install it") {
		t.Errorf("with only %s: got %v", refused, err)
	}
	t.Setenv("LD_LIBRARY_PATH", old+":"+recent)
	if library, err := Load(spec); err != nil || library.Path != want {
		t.Errorf("got %+v, %v; want %s", library, err, want)
	}
}
