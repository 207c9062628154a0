package matio

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func TestWriteAndReadBack(t *testing.T) {
	batch, err := qrlib.WrapBatch([]float32{1, 2, 3, 4, 5, 6}, 2, 1, 3)
	must(t, err)
	for _, name := range []string{"a.npy", "a.npz"} {
		path := filepath.Join(t.TempDir(), name)
		must(t, Write(path, batch))
		expect(t, path, []int{2, 1, 3}, []float64{1, 2, 3, 4, 5, 6})
	}
}

func TestArraysMayTakeTurns(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.npz")
	w, err := Create(path, Header{"a", "float64", []int{2, 2}}, Header{"none", "float32", []int{0, 2}}, Header{"b", "int64", []int{3}})
	must(t, err)
	must(t, Append(w, "b", []int64{7}))
	must(t, Append(w, "a", []float64{1, 2}))
	must(t, Append(w, "b", []int64{8}))
	must(t, Append(w, "a", []float64{3, 4}))
	must(t, Append(w, "b", []int64{9}))
	must(t, w.Commit())
	expect(t, path+":a", []int{2, 2}, []float64{1, 2, 3, 4})
	expect(t, path+":none", []int{0, 2}, nil)
	expect(t, path+":b", []int{3}, []float64{7, 8, 9})
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAFaultyWriteLeavesTheEarlierFile(t *testing.T) {
	for name, fault := range map[string]func(w *Writer) error{
		"too few":    func(w *Writer) error { return nil },
		"too many":   func(w *Writer) error { return Append(w, "a", []float32{1, 2}) },
		"wrong type": func(w *Writer) error { return Append(w, "a", []float64{1}) },
		"wrong name": func(w *Writer) error { return Append(w, "c", []float32{1}) },
	} {
		path := save(t, "a.npz", "earlier")
		w, err := Create(path, Header{"a", "float32", []int{1}}, Header{"b", "float32", []int{1}})
		must(t, err)
		must(t, Append(w, "b", []float32{1}))
		if err := fault(w); (err == nil) != (name == "too few") || w.Commit() == nil {
			t.Errorf("%s: went unnoticed (%v)", name, err)
		}
		content, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || !slices.Equal(content, []byte("earlier")) {
			t.Errorf("%s: the folder holds %v, and the file %q", name, entries, content)
		}
	}
}
