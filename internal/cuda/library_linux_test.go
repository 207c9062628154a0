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
