package qrlib_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/qrlab/qrlab/qrlib"
)

func TestPivotedFactors(t *testing.T) {
	inBothTypes(t, pivotedFactors[float32], pivotedFactors[float64])
}

// pivotedFactors wants A·P = Q·R, with each pivot at least as long as what is
// left of every later column.
func pivotedFactors[T qrlib.Float](t *testing.T, p place) {
	eachSize(t, p, func(t *testing.T, a *qrlib.Batch[T]) {
		f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
		r := f.R()
		permuted := rearranged(a.Batch, a.M, a.N, func(matrix, i, j int) T { return a.At(matrix, i, f.Perm[matrix][j]) })
		checkQR(t, "A·P", permuted, must(f.Q(t.Context()))(t), r, false)
		for matrix, perm := range f.Perm {
			if len(slices.Compact(slices.Sorted(slices.Values(perm)))) != a.N {
				t.Fatalf("matrix %d: %v is no permutation", matrix, perm)
			}
			for j := range r.N {
				var rest float64
				for k := r.M - 1; k >= 0; k-- {
					rest = math.Hypot(rest, float64(r.At(matrix, k, j)))
					noise := 200 * epsilon[T]() * math.Abs(float64(r.At(matrix, 0, 0)))
					if pivot := math.Abs(float64(r.At(matrix, k, k))); rest > pivot+noise {
						t.Fatalf("matrix %d: pivot %d is %g, but column %d has %g left", matrix, k, pivot, j, rest)
					}
				}
			}
		}
	})
}

func TestPivotOrderIsLAPACKs(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		inputs := []*qrlib.Batch[float64]{identity[float64](1, 6), matrices[float64](3, 4, 0, 3, 4, 0, 0, 4, 3, 5, 1, 0, 0, 0)}
		for _, s := range []size{{60, 25}, {25, 25}, {12, 40}} {
			a := gaussian[float64](t, shapeOf(1, s.m, s.n), 3)
			inputs = append(inputs, a, inUnits(a, 3))
		}
		for _, a := range inputs {
			want, work := slices.Repeat([]int{-1}, a.N), make([]float64, 64*a.N)
			gonum.Implementation{}.Dgeqp3(a.M, a.N, a.Clone().Data, a.N, want, make([]float64, a.K()), work, len(work))
			double := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
			single := must(qrlib.Factor(t.Context(), converted[float32](a), p.with(qrlib.WithPivoting())...))(t)
			if !slices.Equal(double.Perm[0], want) || !slices.Equal(single.Perm[0], want) {
				t.Errorf("%v: the orders are %v and, in float32, %v; gonum's is %v", a.Shape, double.Perm[0], single.Perm[0], want)
			}
		}
	})
}

// inUnits multiplies the columns by factors between 10^−decades and 10^decades.
func inUnits[T qrlib.Float](a *qrlib.Batch[T], decades float64) *qrlib.Batch[T] {
	return rearranged(a.Batch, a.M, a.N, func(matrix, i, j int) T {
		return a.At(matrix, i, j) * T(math.Pow(10, decades*math.Sin(float64(1+7*j))))
	})
}

// ofRank makes matrices of a given rank, as products of Gaussian ones.
func ofRank[T qrlib.Float](t testing.TB, shape qrlib.Shape, rank int) *qrlib.Batch[T] {
	t.Helper()
	return converted[T](times(gaussian[float64](t, shapeOf(shape.Batch, shape.M, rank), 1), gaussian[float64](t, shapeOf(shape.Batch, rank, shape.N), 2)))
}

func TestRankIgnoresUnits(t *testing.T) {
	inBothTypes(t, rankIgnoresUnits[float32], rankIgnoresUnits[float64])
}

func rankIgnoresUnits[T qrlib.Float](t *testing.T, p place) {
	for _, c := range []struct{ m, n, rank int }{{40, 12, 12}, {40, 12, 5}, {40, 40, 9}, {12, 40, 12}, {12, 40, 3}, {5, 4, 0}} {
		for _, decades := range []float64{0, 15} {
			a := inUnits(ofRank[T](t, shapeOf(3, c.m, c.n), c.rank), decades)
			pivoted := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
			solved := must(qrlib.LeastSquares(t.Context(), a, gaussian[T](t, shapeOf(3, c.m, 1), 5), p.with()...))(t)
			if want := slices.Repeat([]int{c.rank}, 3); !slices.Equal(pivoted.Rank, want) || !slices.Equal(solved.Rank, want) {
				t.Errorf("%+v over %g decades: pivoting finds %v, and solving %v", c, decades, pivoted.Rank, solved.Rank)
			}
		}
	}
}
