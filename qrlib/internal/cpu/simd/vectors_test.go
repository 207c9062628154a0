package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Small integers make every sum exact, so each path must match the portable one bit for bit.
func TestVectorKernelsAtEveryLength(t *testing.T) {
	random, reference := rand.New(rand.NewPCG(1, 1)), portable[float64]()
	integers := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = float64(random.IntN(19) - 9)
		}
		return x
	}
	for length := range 80 {
		const rows = 3
		stride := length + 2
		x, block := integers(length), integers(rows*stride)
		run := func(k *Kernels[float64]) []float64 {
			y, squares := slices.Clone(block), make([]float64, rows)
			k.AddMultiple(y, 3, x)
			k.ReflectEach(y, x, squares, stride, 0.5)
			return append(slices.Concat(y, squares), k.Dot(x, y))
		}
		for _, path := range Paths() {
			if got, want := run(For[float64](path)), run(reference); !slices.Equal(got, want) {
				t.Errorf("%s at length %d gives %v, want %v", path.Name, length, got, want)
			}
		}
	}
}
