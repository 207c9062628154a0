package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect checks a file's text, and how many files its folder holds.
func expect(t *testing.T, path, text string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != text || len(entries) != files {
		t.Errorf("%q among %d files, want %q among %d", got, len(entries), text, files)
	}
}

func TestEarlierFileStaysUntilCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, commit := range []bool{false, true} {
		f, err := Create(path)
		must(t, err)
		_, err = f.Write([]byte("new"))
		must(t, err)
		expect(t, path, "old", 2)
		if commit {
			must(t, f.Commit())
		}
		f.Discard()
	}
	expect(t, path, "new", 1)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("permissions became %v", info.Mode())
	}
}

func TestLinksAreFollowed(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, WriteFile(path, []byte("old")))
	must(t, os.Symlink(path, link))
	must(t, WriteFile(link, []byte("new")))
	expect(t, path, "new", 2)
	if CheckDistinct(link, path) == nil {
		t.Error("a link to the input passed as another file")
	}
	must(t, CheckDistinct(filepath.Join(dir, "other"), path))
}

func TestBadDestinations(t *testing.T) {
	dir := t.TempDir()
	for path, cause := range map[string]string{dir: "not a regular file", filepath.Join(dir, "no", "out"): "does not exist"} {
		if err := WriteFile(path, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v, want %q", path, err, cause)
		}
	}
}
