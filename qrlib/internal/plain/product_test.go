package plain

import (
	"math"
	"math/rand/v2"
	"testing"
)

func random(rng *rand.Rand, rows, cols int) Matrix {
	a := New(rows, cols)
	for i := range a.data {
		a.data[i] = rng.NormFloat64()
	}
	return a
}

func TestAddProductMatchesTheDefinitionAndStaysInItsBlock(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][3]int{{1, 1, 1}, {4, 8, 1}, {3, 40, 5}, {13, 7, 130}, {64, 64, 64}, {21, 139, 260}, {5, 9, 0}, {0, 9, 3}} {
		m, n, k := size[0], size[1], size[2]
		for _, a := range []Matrix{random(rng, m, k), random(rng, k, m).T()} {
			b, whole := random(rng, k, n), random(rng, m+2, n+2)
			before := whole
			before.data = append([]float64(nil), whole.data...)
			AddProduct(whole.Block(1, 1, m, n), -0.5, a, b)
			for i := range m + 2 {
				for j := range n + 2 {
					want := before.At(i, j)
					for l := 0; l < k && i >= 1 && i <= m && j >= 1 && j <= n; l++ {
						want -= 0.5 * a.At(i-1, l) * b.At(l, j-1)
					}
					if !(math.Abs(whole.At(i, j)-want) <= 1e-12) {
						t.Fatalf("%v: entry (%d, %d) is %g, want %g", size, i, j, whole.At(i, j), want)
					}
				}
			}
		}
	}
}
