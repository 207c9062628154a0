package qrlab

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

func TestWriteSourcesKeepsAReadersWork(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "course")
	_, err := WriteSources(dir)
	must(t, err)

	tour, makefile := filepath.Join(dir, "notebooks", "00_tour.ipynb"), filepath.Join(dir, "Makefile")
	must(t, os.Remove(tour))
	if written, err := WriteSources(dir); written != 1 || err != nil {
		t.Errorf("restoring one file wrote %d: %v", written, err)
	}

	must(t, os.WriteFile(tour, []byte("my notes"), 0o644))
	must(t, os.Remove(makefile))
	_, err = WriteSources(dir)
	content, _ := os.ReadFile(tour)
	if err == nil || !strings.Contains(err.Error(), tour) || string(content) != "my notes" {
		t.Errorf("over an edited notebook: %v; it now holds %.20q", err, content)
	}
	if _, err := os.Stat(makefile); err == nil {
		t.Error("a refused call wrote a file")
	}
}

func TestSourcesHoldThePythonPackage(t *testing.T) {
	modules, err := filepath.Glob("python/qrlab/*.py")
	if err != nil || len(modules) == 0 {
		t.Fatalf("found %d modules: %v", len(modules), err)
	}
	for _, name := range append(modules, "clib/bridge.mk") {
		_, err := sources.ReadFile(filepath.ToSlash(name))
		must(t, err)
	}
}
