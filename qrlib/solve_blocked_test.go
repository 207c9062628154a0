package qrlib_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/qrlab/qrlab/qrlib"
)

// The sizes in this file are those at which the CPU works in blocks, and shares a matrix among threads.

func onThreads(threads int, more ...qrlib.Option) []qrlib.Option {
	return append(more, qrlib.WithDevice(qrlib.CPU()), qrlib.WithThreads(threads))
}

// decaying has singular values that fall evenly over so many decades.
func decaying(t *testing.T, m, n int, decades float64) *qrlib.Batch[float64] {
	k := min(m, n)
	left := gaussian[float64](t, shapeOf(1, m, k), 1)
	for at := range left.Data {
		left.Data[at] *= math.Pow(10, -decades*float64(at%k)/float64(k))
	}
	return times(left, gaussian[float64](t, shapeOf(1, k, n), 2))
}

// withCopies repeats an earlier column at the end of each run of so many.
func withCopies(a *qrlib.Batch[float64], every int) *qrlib.Batch[float64] {
	return rearranged(1, a.M, a.N, func(_, i, j int) float64 {
		if j%every == every-1 {
			j = j / every / 2 * every
		}
		return a.At(0, i, j)
	})
}

func TestBlockedPivotOrdersAreLAPACKs(t *testing.T) {
	square := gaussian[float64](t, shapeOf(1, 370, 370), 3)
	for name, c := range map[string]struct {
		a      *qrlib.Batch[float64]
		pivots int // those that rounding does not decide
		single bool
	}{
		"square":       {square, 370, false},
		"in units":     {inUnits(square, 3), 370, true},
		"whole panels": {gaussian[float64](t, shapeOf(1, 200, 128), 3), 128, true},
		"wide":         {gaussian[float64](t, shapeOf(1, 129, 400), 3), 400, true},
		"ties":         {identity[float64](1, 150), 150, true},
		"decaying":     {decaying(t, 400, 330, 9), 330, false},
		"low rank":     {ofRank[float64](t, shapeOf(1, 250, 250), 140), 140, false},
	} {
		parallel(t, name, func(t *testing.T) {
			a := c.a
			want, work := slices.Repeat([]int{-1}, a.N), make([]float64, 64*a.N)
			gonum.Implementation{}.Dgeqp3(a.M, a.N, a.Clone().Data, a.N, want, make([]float64, a.K()), work, len(work))
			orders := [][]int{
				must(qrlib.Factor(t.Context(), a, onThreads(1, qrlib.WithPivoting())...))(t).Perm[0],
				must(qrlib.Factor(t.Context(), a, onThreads(5, qrlib.WithPivoting())...))(t).Perm[0],
			}
			if c.single {
				orders = append(orders, must(qrlib.Factor(t.Context(), converted[float32](a), onThreads(5, qrlib.WithPivoting())...))(t).Perm[0])
			}
			for _, order := range orders {
				if !slices.Equal(order[:c.pivots], want[:c.pivots]) {
					t.Errorf("the order is %v; gonum's is %v", order, want)
				}
			}
		})
	}
}

func TestBlockedSolutionsAgreeWithTheSVD(t *testing.T) {
	square := gaussian[float64](t, shapeOf(1, 230, 200), 3)
	withZeros := rearranged(1, 230, 200, func(_, i, j int) float64 { return square.At(0, i, j) * float64(min(j%50, 1)) })
	for name, c := range map[string]struct {
		a         *qrlib.Batch[float64]
		rank, rhs int
	}{
		"full rank":        {square, 200, 12},
		"few copies":       {withCopies(square, 40), 195, 1},
		"many copies":      {withCopies(square, 4), 150, 12},
		"zero columns":     {withZeros, 196, 1},
		"by null space":    {ofRank[float64](t, shapeOf(1, 260, 240), 130), 130, 2},
		"by row space":     {ofRank[float64](t, shapeOf(1, 260, 240), 110), 110, 12},
		"uneven columns":   {inUnits(ofRank[float64](t, shapeOf(1, 260, 240), 130), 1), 130, 2},
		"wide":             {gaussian[float64](t, shapeOf(1, 130, 300), 3), 130, 12},
		"wide of low rank": {ofRank[float64](t, shapeOf(1, 160, 300), 100), 100, 2},
	} {
		parallel(t, name, func(t *testing.T) {
			b := gaussian[float64](t, shapeOf(1, c.a.M, c.rhs), 9)
			want := bySVD(t, c.a, b, 0, c.rank)
			checkBlockedSolution(t, c.a, b, c.rank, want)
			checkBlockedSolution(t, converted[float32](c.a), converted[float32](b), c.rank, want)
		})
	}
}

func checkBlockedSolution[T qrlib.Float](t *testing.T, a, b *qrlib.Batch[T], rank int, want []float64) {
	t.Helper()
	got := must(qrlib.LeastSquares(t.Context(), a, b, onThreads(1)...))(t)
	if got.Rank[0] != rank {
		t.Fatalf("the rank in %T is %d, want %d", T(0), got.Rank[0], rank)
	}
	near(t, fmt.Sprintf("X in %T", T(0)), got.X.Data, want, 300*epsilon[T]())
	size := math.Sqrt(float64(a.M)) // beside the residuals, since they can be zero
	near(t, "the residuals", append(slices.Clone(got.Residual[0]), size), append(residuals(a, b, got.X), size), 300*epsilon[T]())
	if shared := must(qrlib.LeastSquares(t.Context(), a, b, onThreads(5)...))(t); !slices.Equal(shared.X.Data, got.X.Data) {
		t.Errorf("X in %T depends on the number of threads", T(0))
	}
}

// withDummies has an intercept, and then a column for each level of each factor. Each factor adds up to the intercept.
func withDummies(m int, levels ...int) *qrlib.Batch[float64] {
	n := 1
	for _, count := range levels {
		n += count
	}
	a := qrlib.NewBatch[float64](1, m, n)
	for i := range m {
		a.Set(0, i, 0, 1)
		first := 1
		for _, count := range levels {
			a.Set(0, i, first+i%count, 1)
			first += count
		}
	}
	return a
}

func TestManyDummiesDependOnTheIntercept(t *testing.T) {
	for _, c := range []struct {
		m      int
		levels []int // that share no divisor
	}{{256, []int{127}}, {300, []int{199}}, {1000, []int{499}}, {1500, []int{150, 151}}, {2500, []int{90, 91, 101}}} {
		parallel(t, fmt.Sprint(c), func(t *testing.T) {
			a := withDummies(c.m, c.levels...)
			checkRankEverywhere(t, a, a.N-len(c.levels))
			checkRankEverywhere(t, converted[float32](a), a.N-len(c.levels))
		})
	}
}

func checkRankEverywhere[T qrlib.Float](t *testing.T, a *qrlib.Batch[T], rank int) {
	t.Helper()
	checkRankOfPivoted(t, a, rank)
	solved := must(qrlib.LeastSquares(t.Context(), a, gaussian[T](t, shapeOf(1, a.M, 1), 1), onThreads(1)...))(t)
	if x := solved.X.Data; solved.Rank[0] != rank || max(slices.Max(x), -slices.Min(x)) > 100 {
		t.Errorf("solving in %T finds rank %d, want %d; x is from %g to %g", T(0), solved.Rank[0], rank, slices.Min(x), slices.Max(x))
	}
	if null := must(qrlib.NullSpace(t.Context(), a, onThreads(1)...))(t); null.Dimension[0] != a.N-rank {
		t.Errorf("the null space in %T has dimension %d, want %d", T(0), null.Dimension[0], a.N-rank)
	}
}
