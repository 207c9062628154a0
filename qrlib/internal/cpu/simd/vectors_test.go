package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Small integers make every sum exact, so each path must match the portable one bit for bit.
func TestVectorKernelsAtEveryLength(t *testing.T) {
	t.Run("float32", func(t *testing.T) { vectorKernelsAtEveryLength[float32](t, 1) })
	t.Run("float64", func(t *testing.T) { vectorKernelsAtEveryLength[float64](t, 9) })
}

func vectorKernelsAtEveryLength[T Float](t *testing.T, largest int) {
	random, reference := rand.New(rand.NewPCG(1, 1)), portable[T]()
	integers := func(n int) []T {
		x := make([]T, n)
		for i := range x {
			x[i] = T(random.IntN(2*largest+1) - largest)
		}
		return x
	}
	for length := range 300 {
		const rows = 3
		stride := length + 2
		x, block := integers(length), integers(rows*stride)
		run := func(k *Kernels[T]) []T {
			y, squares := slices.Clone(block), make([]T, rows)
			k.AddMultiple(y, 3, x)
			k.ReflectEach(y, x, squares, stride, 0.5)
			return append(slices.Concat(y, squares), k.Dot(x, y))
		}
		for _, path := range Paths() {
			if got, want := run(For[T](path)), run(reference); !slices.Equal(got, want) {
				t.Errorf("%s at length %d gives %v, want %v", path.Name, length, got, want)
			}
		}
	}
}
