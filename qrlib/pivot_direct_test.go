package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// The shapes in this file are those at which the CPU pivots A itself, and leaves most norms out of date.

func TestDirectPivotingOfEveryFamily(t *testing.T) {
	t.Parallel()
	for _, path := range cpu.Paths() {
		for _, s := range []size{{30, 20}, {210, 170}, {40, 700}, {4300, 18}} {
			parallel(t, fmt.Sprint(path, "/", s), func(t *testing.T) {
				pivotsEveryFamily[float32](t, place{qrlib.CPU(), path}, s)
				pivotsEveryFamily[float64](t, place{qrlib.CPU(), path}, s)
			})
		}
	}
}

func pivotsEveryFamily[T qrlib.Float](t *testing.T, p place, s size) {
	for _, spec := range hardSpecs() {
		a, what := must(matgen.Generate[T](shapeOf(1, s.m, s.n), spec))(t), fmt.Sprintf("%v in %T", spec, T(0))
		f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
		checkPivoted(t, what, a, f)
	}
}

// checkPivoted wants A·P = Q·R of the first matrix, with each pivot as long as what
// is left of every later column, but for the rounding of those two columns.
func checkPivoted[T qrlib.Float](t *testing.T, what string, a *qrlib.Batch[T], f *qrlib.Factorization[T]) {
	t.Helper()
	r := f.R()
	permuted := rearranged(1, a.M, a.N, func(_, i, j int) T { return a.At(0, i, f.Perm[0][j]) })
	checkQR(t, what, permuted, must(f.Q(t.Context()))(t), r, false)
	noise := make([]float64, r.N)
	for j := range r.N {
		for i := range r.M {
			noise[j] = math.Hypot(noise[j], float64(r.At(0, i, j)))
		}
		noise[j] *= 32 * epsilon[T]()
		var rest float64
		for k := min(j, r.M-1); k >= 0; k-- {
			rest = math.Hypot(rest, float64(r.At(0, k, j)))
			if pivot := math.Abs(float64(r.At(0, k, k))); rest > pivot+noise[j]+noise[k] {
				t.Fatalf("%s: pivot %d is %g, but column %d has %g left", what, k, pivot, j, rest)
			}
		}
	}
}

func TestDirectPivotingFindsTheRank(t *testing.T) {
	square := gaussian[float64](t, shapeOf(1, 230, 200), 3)
	withZeros := rearranged(1, 230, 200, func(_, i, j int) float64 { return square.At(0, i, j) * float64(min(j%50, 1)) })
	for name, c := range map[string]struct {
		a    *qrlib.Batch[float64]
		rank int
	}{
		"full rank":    {square, 200},
		"few copies":   {withCopies(square, 40), 195},
		"many copies":  {withCopies(square, 4), 150},
		"zero columns": {withZeros, 196},
		"zero":         {qrlib.NewBatch[float64](1, 150, 150), 0},
		"low rank":     {ofRank[float64](t, shapeOf(1, 260, 240), 110), 110},
		"small":        {ofRank[float64](t, shapeOf(1, 30, 25), 9), 9},
		"wide":         {ofRank[float64](t, shapeOf(1, 120, 500), 70), 70},
	} {
		parallel(t, name, func(t *testing.T) {
			for _, a := range []*qrlib.Batch[float64]{c.a, inUnits(c.a, 0.1), inUnits(c.a, 30)} {
				checkRankOfPivoted(t, a, c.rank)
				checkRankOfPivoted(t, converted[float32](a), c.rank)
			}
			checkRankOfPivoted(t, inUnits(c.a, 290), c.rank)
			checkRankOfPivoted(t, inUnits(c.a, 1), c.rank, qrlib.WithRelativeRank())
		})
	}
}

func checkRankOfPivoted[T qrlib.Float](t *testing.T, a *qrlib.Batch[T], rank int, options ...qrlib.Option) {
	t.Helper()
	options = append(options, qrlib.WithPivoting())
	f := must(qrlib.Factor(t.Context(), a, onThreads(1, options...)...))(t)
	checkPivoted(t, fmt.Sprintf("%T", T(0)), a, f)
	if f.Rank[0] != rank {
		t.Fatalf("the rank in %T is %d, want %d", T(0), f.Rank[0], rank)
	}
	kept := rearranged(1, a.M, rank, func(_, i, j int) T { return a.At(0, i, f.Independent[0][j]) })
	if ofKept := must(qrlib.LeastSquares(t.Context(), kept, qrlib.NewBatch[T](1, a.M, 1), onThreads(1)...))(t); ofKept.Rank[0] != rank {
		t.Errorf("in %T the %d independent columns have rank %d", T(0), rank, ofKept.Rank[0])
	}
	if shared := must(qrlib.Factor(t.Context(), a, onThreads(5, options...)...))(t); !slices.Equal(shared.H.Data, f.H.Data) {
		t.Errorf("H in %T depends on the number of threads", T(0))
	}
}

func TestRelativeRankDropsTheShortColumns(t *testing.T) {
	full := gaussian[float32](t, shapeOf(1, 200, 150), 1)
	a := rearranged(1, 200, 150, func(_, i, j int) float32 {
		if j%3 == 0 {
			return 1e-9 * full.At(0, i, j)
		}
		return full.At(0, i, j)
	})
	checkRankOfPivoted(t, a, 150)
	checkRankOfPivoted(t, a, 100, qrlib.WithRelativeRank())
}

func TestDirectPivotingSparesTheNeighboursOfABadMatrix(t *testing.T) {
	a := gaussian[float32](t, shapeOf(3, 140, 130), 1)
	a.Matrix(0)[77] = float32(math.NaN())
	copy(a.Matrix(1), slices.Repeat([]float32{math.MaxFloat32}, a.M*a.N))
	f, err := qrlib.Factor(t.Context(), a, onThreads(1, qrlib.WithPivoting())...)
	var failed *qrlib.MatrixError
	if !errors.As(err, &failed) || !slices.Equal(failed.NotFinite, []int{0}) || !slices.Equal(failed.Overflow, []int{1}) {
		t.Fatalf("the error is %v", err)
	}
	if !slices.Equal(f.Rank, []int{0, 1, 130}) || !slices.IsSorted(f.Perm[0]) || f.Perm[0][129] != 129 {
		t.Errorf("the ranks are %v, and the order of the matrix with NaN is %v", f.Rank, f.Perm[0])
	}
	alone := must(qrlib.Factor(t.Context(), matrices(a.M, a.N, a.Matrix(2)...), onThreads(1, qrlib.WithPivoting())...))(t)
	if !slices.Equal(f.H.Matrix(2), alone.H.Data) {
		t.Error("the sound matrix has another H than it has alone")
	}
}

func TestPivotingFollowsTheVariantAndPrecision(t *testing.T) {
	a := gaussian[float32](t, shapeOf(1, 140, 130), 1)
	direct := must(qrlib.Factor(t.Context(), a, onThreads(1, qrlib.WithPivoting())...))(t)
	permuted := rearranged(1, a.M, a.N, func(_, i, j int) float32 { return a.At(0, i, direct.Perm[0][j]) })
	for name, option := range map[string]qrlib.Option{"variant": qrlib.WithVariant(qrlib.Unblocked), "precision": qrlib.WithPrecision(qrlib.TF32)} {
		got := must(qrlib.Factor(t.Context(), a, onThreads(1, option, qrlib.WithPivoting())...))(t)
		want := must(qrlib.Factor(t.Context(), permuted, onThreads(1, option)...))(t)
		if !slices.Equal(got.H.Data, want.H.Data) || got.Variant() != want.Variant() || got.Precision() != want.Precision() {
			t.Errorf("with a %s, pivoting ran %s in %s, and its H is not that of A·P", name, got.Variant(), got.Precision())
		}
	}
}
