package qrlib_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/qrlab/qrlab/qrlib"
)

func TestMixedSizes(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		var batches []*qrlib.Batch[float32]
		for i, shape := range []qrlib.Shape{shapeOf(2, 9, 4), shapeOf(1, 70, 150), shapeOf(3, 9, 4), shapeOf(0, 9, 4), shapeOf(2, 3, 0), shapeOf(1, 4, 9), shapeOf(1, 9, 4)} {
			batches = append(batches, gaussian[float32](t, shape, uint64(i)))
		}
		var last [2]int
		q, r, err := qrlib.QRMixed(t.Context(), batches, p.with(qrlib.WithPositiveDiagonal(), qrlib.WithProgress(func(done, total int) { last = [2]int{done, total} }))...)
		succeed(t, err)
		if last != [2]int{10, 10} {
			t.Errorf("the last report is %v", last)
		}
		pivoted := must(qrlib.FactorMixed(t.Context(), batches, p.with(qrlib.WithPivoting())...))(t)
		for i, a := range batches {
			checkQR(t, a.Shape.String(), a, q[i], r[i], true)
			alone := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
			near(t, "the pivoted Q", must(pivoted[i].Q(t.Context()))(t).Data, must(alone.Q(t.Context()))(t).Data, 1e-4)
			if !slices.EqualFunc(pivoted[i].Perm, alone.Perm, slices.Equal) || !slices.Equal(pivoted[i].Rank, alone.Rank) {
				t.Errorf("batch %d has the order %v, but %v alone", i, pivoted[i].Perm, alone.Perm)
			}
		}

		batches[2].Set(1, 0, 0, float32(math.Inf(1)))
		results, err := qrlib.FactorMixed(t.Context(), batches, p.with()...)
		if named, ok := errors.AsType[*qrlib.MatrixError](err); !ok || !slices.Equal(named.NotFinite, []int{1}) || err.Error() != "batch 2: NaN or Inf in matrix 1" {
			t.Fatalf("the error is %v", err)
		}
		checkQR(t, "a batch of the same group", batches[6], must(results[6].Q(t.Context()))(t), results[6].R(), false)
	})
}

// Small integers give exact zeros, ties and dependent columns, which Gaussian
// entries never do.
func TestSolutionsOfIntegerSystems(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		systems := rapid.Custom(func(t *rapid.T) [2]*qrlib.Batch[float64] {
			m, n := rapid.IntRange(1, 6).Draw(t, "m"), rapid.IntRange(1, 4).Draw(t, "n")
			draw := func(columns int) *qrlib.Batch[float64] {
				return rearranged(1, m, columns, func(_, _, _ int) float64 { return float64(rapid.IntRange(-2, 2).Draw(t, "entry")) })
			}
			return [2]*qrlib.Batch[float64]{draw(n), draw(1)}
		})
		for seed := range map[bool]int{false: 2000, true: 100}[p.device.IsGPU()] {
			system := systems.Example(seed)
			a, b := system[0], system[1]
			rank, want := exactRank(a), make([]float64, a.N)
			if rank > 0 {
				want = bySVD(t, a, b, 0, rank)
			}
			double := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t)
			single := must(qrlib.LeastSquares(t.Context(), converted[float32](a), converted[float32](b), p.with()...))(t)
			if double.Rank[0] != rank || single.Rank[0] != rank ||
				distance(append(double.X.Data, 1), append(want, 1)) > 1e-12 || distance(append(single.X.Data, 1), append(want, 1)) > 1e-3 {
				t.Errorf("seed %d:\n%v\nhas rank %d and x = %.4g; got %d, %.4g and in float32 %d, %.4g", seed, a, rank, want, double.Rank[0], double.X.Data, single.Rank[0], single.X.Data)
			}
		}
	})
}
