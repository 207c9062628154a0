package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib/matio"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratchPath(t *testing.T, name string) string { return filepath.Join(t.TempDir(), name) }

func textFile(t *testing.T, name, text string) string {
	t.Helper()
	path := scratchPath(t, name)
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func arrayFile[T matio.Number](t *testing.T, dims []int, data []T) string {
	t.Helper()
	path := scratchPath(t, "a.npy")
	w, err := matio.Create(path, matio.Header{Name: "a", Type: fmt.Sprintf("%T", T(0)), Dims: dims})
	check(t, err)
	check(t, matio.Append(w, "a", data))
	check(t, w.Commit())
	return path
}

func gaussian(count int) []float32 {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	data := make([]float32, count)
	for i := range data {
		data[i] = float32(random.NormFloat64())
	}
	return data
}

// stored is an array as read from a file.
type stored struct {
	kind string
	dims []int
	data []float64
}

func load(t *testing.T, name string) stored {
	t.Helper()
	file, err := matio.Open(name)
	check(t, err)
	defer file.Close()
	batch, err := matio.ReadRange[float64](file, 0, file.Shape().Batch)
	check(t, err)
	return stored{file.Type(), file.Dims(), batch.Data}
}

// expectArray compares an array with its dimensions and, within a tolerance, its elements.
func expectArray(t *testing.T, name string, dims []int, data []float64, tolerance float64) {
	t.Helper()
	got := load(t, name)
	near := func(x, y float64) bool { return math.Abs(x-y) <= tolerance }
	if !slices.Equal(got.dims, dims) || !slices.EqualFunc(got.data, data, near) {
		t.Errorf("%s is %v %v, want %v %v", filepath.Base(name), got.dims, got.data[:min(len(got.data), 20)], dims, data[:min(len(data), 20)])
	}
}

// decodeOutput runs a command with --json, whose whole output must be one value.
func decodeOutput[T any](t *testing.T, args ...string) T {
	t.Helper()
	var value T
	check(t, json.Unmarshal([]byte(succeed(t, append(args, "--json")...).stdout), &value))
	return value
}

// publicFile finds one of other people's files, which are kept outside the repository.
func publicFile(t *testing.T, name string) string {
	t.Helper()
	folder := filepath.Join("..", "..", "..", "shared", "data")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the public test data is not in %s", folder)
	}
	return filepath.Join(folder, name)
}

func euclidean(data []float64) float64 {
	norm := 0.0
	for _, x := range data {
		norm = math.Hypot(norm, x)
	}
	return norm
}
