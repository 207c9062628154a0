package qrlib_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func hasWarning[T qrlib.Float](s *qrlib.Solution[T], kind qrlib.WarningKind) bool {
	return slices.ContainsFunc(s.Warnings, func(w qrlib.Warning) bool { return w.Kind == kind })
}

func TestSixBySixOnes(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a, b := matrices(6, 6, slices.Repeat([]float64{1}, 36)...), matrices[float64](6, 1, 1, 2, 3, 4, 5, 6)
		eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[float64]) {
			near(t, "x", s.X.Data, slices.Repeat([]float64{3.5 / 6}, 6), 1e-14)
			near(t, "the residual", s.Residual[0], []float64{math.Sqrt(17.5)}, 1e-14)
			if s.Rank[0] != 1 || !hasWarning(s, qrlib.RankDeficient) || !slices.Equal(s.Independent[0], []int{0}) {
				t.Errorf("rank %d with the columns %v, and the warnings %v", s.Rank[0], s.Independent[0], s.Warnings)
			}
		})
	})
}

func TestScalingAnEquationOfAWideSystemChangesNothing(t *testing.T) {
	inBothTypes(t, scaledEquation[float32], scaledEquation[float64])
}

func scaledEquation[T qrlib.Float](t *testing.T, p place) {
	for _, k := range []T{1, 2e6, 1e15, 1e-30} {
		a, b, want := matrices(2, 3, k, 0, k, 0, 1, 1), matrices[T](2, 1, 0, 1), []float64{-1. / 3, 2. / 3, 1. / 3}
		s := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t)
		near(t, fmt.Sprint("x at scale ", k), s.X.Data, want, 8*epsilon[T]())
		if s.Rank[0] != 2 || s.Warnings != nil {
			t.Errorf("scale %g: rank %d, warnings %v", k, s.Rank[0], s.Warnings)
		}
		// The factors of A have lost what a short row holds.
		s = must(must(qrlib.Factor(t.Context(), a, p.with()...))(t).Solve(t.Context(), b))(t)
		if !(distance(s.X.Data, want) < 1e-3) && s.Warnings == nil {
			t.Errorf("scale %g: the factors give %v without a warning", k, s.X.Data)
		}
	}
}

func TestRankDoesNotDependOnTheHeight(t *testing.T) {
	inBothTypes(t, rankAtAnyHeight[float32], rankAtAnyHeight[float64])
}

// Equal entries are the worst case for a long sum, whose roundings then all go one way.
func rankAtAnyHeight[T qrlib.Float](t *testing.T, p place) {
	heights := []int{35000, 1000000}
	if p.slow() {
		heights = []int{2000}
	}
	for _, m := range heights {
		year := func(i int) T { return T(2000 + i%25) }
		b := rearranged(1, m, 1, func(_, i, _ int) T { return year(i)/2 - 1000 })
		trend := rearranged(1, m, 2, func(_, i, j int) T { return []T{1, year(i)}[j] })
		s := must(qrlib.LeastSquares(t.Context(), trend, b, p.with()...))(t)
		for j, want := range []float64{-1000, 0.5} {
			near(t, fmt.Sprintf("x[%d] of %d rows", j, m), s.X.Data[j:j+1], []float64{want}, 1000*epsilon[T]())
		}
		constant := rearranged(1, m, 5, func(_, i, j int) T { return []T{0.1, year(i), 0.3, 0.7, 1.1}[j] })
		for _, variant := range []qrlib.Variant{qrlib.AutoVariant, qrlib.CompactWY} {
			s = must(qrlib.LeastSquares(t.Context(), constant, b, p.with(qrlib.WithVariant(variant))...))(t)
			if !slices.Equal(s.Independent[0], []int{0, 1}) {
				t.Errorf("%d rows, %s: the independent columns are %v, want the first constant and the year", m, variant, s.Independent[0])
			}
		}
	}
}

// Centring leaves the rows dependent but for the rounding of the mean.
func TestCentredRowsAreDependent(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		raw, b := gaussian[float64](t, shapeOf(20, 6, 15), 4), gaussian[float64](t, shapeOf(20, 6, 1), 5)
		const offset = 10
		a := rearranged(20, 6, 15, func(matrix, i, j int) float64 {
			var sum float64
			for k := range 6 {
				sum += offset + raw.At(matrix, k, j)
			}
			return offset + raw.At(matrix, i, j) - sum/6
		})
		eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[float64]) {
			for matrix, rank := range s.Rank {
				if rank != 5 {
					t.Fatalf("matrix %d has rank %d, want 5", matrix, rank)
				}
				near(t, "x", s.X.Matrix(matrix), bySVD(t, a, b, matrix, 5), 1e-12)
			}
		})
	})
}

func TestAColumnOfRoundingError(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := rearranged(1, 8, 5, func(_, i, j int) float64 {
			angle := math.Pi * float64(i) / 2
			return []float64{1, math.Cos(angle), math.Sin(angle), math.Cos(2 * angle), math.Sin(2 * angle)}[j]
		})
		b := matrices[float64](8, 1, 3, 1, 0, 2, 4, 1, 1, 2)
		eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[float64]) {
			if !hasWarning(s, qrlib.TinyColumn) || !strings.Contains(fmt.Sprint(s.Warnings), "column 4 ") {
				t.Errorf("the warnings are %v", s.Warnings)
			}
		})
		s := must(qrlib.LeastSquares(t.Context(), a, b, p.with(qrlib.WithRelativeRank())...))(t)
		near(t, "x", s.X.Data, []float64{1.75, 1.5, -0.5, 0.25, 0}, 1e-14)
		f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting(), qrlib.WithRelativeRank())...))(t)
		if want := []int{0, 1, 2, 3}; !slices.Equal(s.Independent[0], want) || !slices.Equal(f.Independent[0], want) || hasWarning(s, qrlib.TinyColumn) {
			t.Errorf("the relative rule keeps %v and, with pivoting, %v; the warnings are %v", s.Independent[0], f.Independent[0], s.Warnings)
		}
	})
}

func TestIndependentColumnsAreNotTheLeadingPivots(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := rearranged(1, 9, 3, func(_, i, j int) float64 {
			x := 1e18 * math.Sqrt(float64(i+2))
			return []float64{1, x, 3 * x}[j]
		})
		f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
		if f.Rank[0] != 2 || !slices.Equal(f.Independent[0], []int{0, 1}) {
			t.Errorf("rank %d with the columns %v", f.Rank[0], f.Independent[0])
		}
	})
}

func TestSolvingAtTheEndsOfTheRange(t *testing.T) {
	inBothTypes(t, endsOfTheRange[float32], endsOfTheRange[float64])
}

func endsOfTheRange[T qrlib.Float](t *testing.T, p place) {
	least, most := T(math.SmallestNonzeroFloat32), largest[T]()/16*15
	if epsilon[T]() < 1e-10 {
		tiny := math.SmallestNonzeroFloat64
		least = T(tiny)
	}
	u := 20 * least
	for name, c := range map[string]struct {
		a, b *qrlib.Batch[T]
		want []T
	}{
		"subnormal":           {matrices(3, 2, u, 2*u, 3*u, u, u, u), matrices(3, 1, 3*u, 4*u, 2*u), []T{1, 1}},
		"subnormal, wide":     {matrices(2, 3, u, 0, u, 0, u, u), matrices(2, 1, 3*u, 3*u), []T{1, 1, 2}},
		"subnormal, singular": {matrices(2, 2, u, 2*u, 3*u, 6*u), matrices(2, 1, 5*u, 15*u), []T{1, 2}},
		"a huge x":            {matrices[T](2, 1, 1, 1), matrices(2, 1, most, most), []T{most}},
		"a huge A":            {matrices(2, 1, most, most), matrices(2, 1, most, most), []T{1}},
	} {
		for _, variant := range []qrlib.Variant{qrlib.AutoVariant, qrlib.CompactWY} {
			s := must(qrlib.LeastSquares(t.Context(), c.a, c.b, p.with(qrlib.WithVariant(variant))...))(t)
			near(t, fmt.Sprint(name, ", ", variant), s.X.Data, c.want, 16*epsilon[T]())
		}
	}
}
