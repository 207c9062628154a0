package matio

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save puts content in a new file of that name.
func save[Content string | []byte](t testing.TB, name string, content Content) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// expect checks the dimensions and elements of an array, and returns the notes.
func expect(t *testing.T, name string, dims []int, data []float64, options ...Option) []string {
	t.Helper()
	f, err := Open(name, options...)
	must(t, err)
	defer f.Close()
	got, err := ReadRange[float64](f, 0, f.Shape().Batch)
	must(t, err)
	must(t, got.Validate())
	if !slices.Equal(f.Dims(), dims) || !slices.Equal(got.Data, data) {
		t.Errorf("read %v %v, want %v %v", f.Dims(), got.Data, dims, data)
	}
	return f.Notes()
}

// readText reads a file's content from memory, and also returns its notes.
func readText(text string, options ...Option) (*qrlib.Batch[float64], []string, error) {
	c, err := configure(options)
	if err != nil {
		return nil, nil, err
	}
	f := &File{name: "text", config: c}
	if f.array, err = parse(gunzip(inMemory([]byte(text))), "", "", c); err != nil {
		return nil, nil, err
	}
	batch, err := ReadRange[float64](f, 0, f.Shape().Batch)
	return batch, f.Notes(), err
}

// expectRefusal checks for a one-line error that mentions each of the causes.
func expectRefusal(t *testing.T, name string, causes ...string) {
	t.Helper()
	got, err := Read[float64](name)
	if err == nil {
		t.Fatalf("read %v %v, want an error about %q", got.Shape, got.Data, causes)
	}
	text := strings.TrimPrefix(err.Error(), name) // the path repeats the test's name
	for _, cause := range causes {
		if !strings.Contains(text, cause) || strings.Contains(text, "\n") {
			t.Errorf("error %q, want one line about %q", text, cause)
		}
	}
}

func encode(order binary.ByteOrder, data any) []byte {
	raw, err := binary.Append(nil, order, data)
	if err != nil {
		panic(err)
	}
	return raw
}

func little(data any) []byte { return encode(binary.LittleEndian, data) }

// npyFile builds a file of a format version around a header's text.
func npyFile(version byte, dictionary string, data []byte) []byte {
	length := little(uint32(len(dictionary)))
	if version == 1 {
		length = length[:2]
	}
	return slices.Concat([]byte(npyMagic), []byte{version, 0}, length, []byte(dictionary), data)
}

func npy(descr, shape string, data []byte) []byte {
	return npyFile(1, "{'descr': '"+descr+"', 'fortran_order': False, 'shape': "+shape+", }\n", data)
}

func safetensorsFile(header string, data []byte) []byte {
	return slices.Concat(little(uint64(len(header))), []byte(header), data)
}

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // a buffer takes everything
	w.Close()
	return out.Bytes()
}
