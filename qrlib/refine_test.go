package qrlib_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
)

// withLargeResidual is a system of whole numbers with nearly parallel columns, and its exact
// solution. Each row stands twice, with opposite errors in B, so the residual is orthogonal to A.
func withLargeResidual(random *rand.Rand, pairs, n int) (a, b *qrlib.Batch[float64], x []float64) {
	a, b = qrlib.NewBatch[float64](1, 2*pairs, n), qrlib.NewBatch[float64](1, 2*pairs, 1)
	for range n {
		x = append(x, float64(1+random.IntN(9)))
	}
	for i := range pairs {
		common, fitted := float64(random.IntN(100_000)), 0.0
		for j := range n {
			entry := common + float64(random.IntN(20))
			a.Set(0, i, j, entry)
			a.Set(0, pairs+i, j, entry)
			fitted += entry * x[j]
		}
		miss := float64(random.IntN(1_000_000))
		b.Data[i], b.Data[pairs+i] = fitted+miss, fitted-miss
	}
	return a, b, x
}

func TestALargeResidualCostsTheCPUNoDigits(t *testing.T) {
	for _, path := range cpu.Paths() {
		random := rand.New(rand.NewPCG(3, 7))
		for _, n := range []int{2, 7, 30, 100} {
			a, b, want := withLargeResidual(random, 2*n+5, n)
			s := must(qrlib.LeastSquares(t.Context(), a, b, place{qrlib.CPU(), path}.with()...))(t)
			for j, x := range s.X.Data {
				if !(math.Abs(x/want[j]-1) <= 1e-14) {
					t.Errorf("%s, %d columns: x[%d] is %v, want %v", path, n, j, x, want[j])
					break
				}
			}
		}
	}
}
