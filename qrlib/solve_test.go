package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// eachSolver checks the solution of every route to one. On a GPU a named variant
// takes the general route even for a system that fits in registers.
func eachSolver[T qrlib.Float](t *testing.T, p place, a, b *qrlib.Batch[T], check func(*testing.T, *qrlib.Solution[T])) {
	t.Helper()
	for name, option := range map[string]qrlib.Option{"LeastSquares": nil, "compact-wy": qrlib.WithVariant(qrlib.CompactWY)} {
		t.Run(name, func(t *testing.T) { check(t, must(qrlib.LeastSquares(t.Context(), a, b, p.with(option)...))(t)) })
	}
	for name, options := range map[string][]qrlib.Option{"Solve": nil, "pivoted": {qrlib.WithPivoting(), qrlib.WithPositiveDiagonal()}} {
		t.Run(name, func(t *testing.T) {
			f := must(qrlib.Factor(t.Context(), a, p.with(options...)...))(t)
			check(t, must(f.Solve(t.Context(), b))(t))
		})
	}
	t.Run("SolvePlan", func(t *testing.T) {
		plan := must(qrlib.NewSolvePlan[T](p.device, a.Shape, b.N))(t)
		defer plan.Close()
		onA, onB, x := upload(t, p, a), upload(t, p, b), junk[T](t, p, a.Batch, a.N, b.N)
		report := must(plan.Run(t.Context(), onA, onB, x))(t)
		check(t, &qrlib.Solution[T]{X: must(x.Download())(t), Report: *report})
		if !slices.Equal(must(onA.Download())(t).Data, a.Data) || !slices.Equal(must(onB.Download())(t).Data, b.Data) {
			t.Error("the input changed")
		}
	})
}

func denseOf[T qrlib.Float](a *qrlib.Batch[T], matrix int) *mat.Dense {
	return mat.NewDense(a.M, a.N, converted[float64](matrices(a.M, a.N, a.Matrix(matrix)...)).Data)
}

// bySVD is the solution of minimum norm at a given rank.
func bySVD[T qrlib.Float](t *testing.T, a, b *qrlib.Batch[T], matrix, rank int) []float64 {
	t.Helper()
	var svd mat.SVD
	var x mat.Dense
	if !svd.Factorize(denseOf(a, matrix), mat.SVDThin) {
		t.Fatal("the SVD failed")
	}
	svd.SolveTo(&x, denseOf(b, matrix), rank)
	return x.RawMatrix().Data
}

// residuals are the norms of the columns of B − A·X.
func residuals[T qrlib.Float](a, b, x *qrlib.Batch[T]) []float64 {
	norms := make([]float64, b.Batch*b.N)
	for at, fitted := range times(a, x).Data {
		i := at/(b.M*b.N)*b.N + at%b.N
		norms[i] = math.Hypot(norms[i], float64(b.Data[at])-fitted)
	}
	return norms
}

func TestSolutionsAgreeWithTheSVD(t *testing.T) {
	inBothTypes(t, agreesWithSVD[float32], agreesWithSVD[float64])
}

func agreesWithSVD[T qrlib.Float](t *testing.T, p place) {
	type system struct{ m, n, rank, rhs int }
	cases := []system{
		{1, 1, 1, 1}, {5, 1, 1, 2}, {1, 5, 1, 2}, {64, 16, 16, 1}, {64, 16, 7, 1}, {32, 32, 8, 3}, {40, 32, 32, 3},
		{20, 3, 3, 70}, {150, 70, 70, 2}, {150, 70, 33, 20}, {9, 40, 9, 3}, {70, 150, 70, 1}, {70, 150, 20, 2},
	}
	if p.fast() {
		cases = append(cases, system{500, 8, 8, 1}, system{700, 200, 90, 1})
	}
	for _, c := range cases {
		parallel(t, fmt.Sprintf("%dx%d,rank=%d,rhs=%d", c.m, c.n, c.rank, c.rhs), func(t *testing.T) {
			shape := shapeOf(2, c.m, c.n)
			a, b := gaussian[T](t, shape, 1), gaussian[T](t, shapeOf(2, c.m, c.rhs), 9)
			if c.rank < shape.K() {
				a = ofRank[T](t, shape, c.rank)
			}
			want := slices.Concat(bySVD(t, a, b, 0, c.rank), bySVD(t, a, b, 1, c.rank))
			eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[T]) {
				near(t, "X", s.X.Data, want, 300*epsilon[T]())
				// With ‖b‖ beside them, since a residual can be zero.
				size := math.Sqrt(float64(c.m))
				near(t, "the residuals", append(slices.Concat(s.Residual...), size), append(residuals(a, b, s.X), size), 300*epsilon[T]())
				if warned := map[bool]int{true: 2}[c.rank < shape.K()]; !slices.Equal(s.Rank, []int{c.rank, c.rank}) || len(s.Warnings) != warned {
					t.Errorf("the ranks are %v, and the warnings %v", s.Rank, s.Warnings)
				}
			})
		})
	}
}

func TestEmptySystems(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, c := range [][4]int{{0, 3, 2, 1}, {2, 0, 2, 1}, {2, 4, 0, 1}, {2, 4, 2, 0}, {2, 0, 0, 0}} {
			a, b := gaussian[float32](t, shapeOf(c[0], c[1], c[2]), 1), gaussian[float32](t, shapeOf(c[0], c[1], c[3]), 2)
			eachSolver(t, p, a, b, func(t *testing.T, s *qrlib.Solution[float32]) {
				near(t, "X", s.X.Data, make([]float32, c[0]*c[2]*c[3]), 0)
				near(t, "the residuals", slices.Concat(s.Residual...), residuals(a, b, s.X), sixDigits)
				if !slices.Equal(s.Rank, slices.Repeat([]int{a.K()}, a.Batch)) || s.Warnings != nil {
					t.Errorf("%v: the ranks are %v, and the warnings %v", c, s.Rank, s.Warnings)
				}
			})
		}
	})
}

func TestSolvingAtAnyScale(t *testing.T) {
	inBothTypes(t, solvesAtAnyScale[float32], solvesAtAnyScale[float64])
}

func solvesAtAnyScale[T qrlib.Float](t *testing.T, p place) {
	scaled := func(a *qrlib.Batch[T], by float64) *qrlib.Batch[T] {
		return rearranged(a.Batch, a.M, a.N, func(matrix, i, j int) T { return a.At(matrix, i, j) * T(by) })
	}
	huge := math.Exp2(math.Floor(0.85 * math.Log2(float64(largest[T]()))))
	for _, rank := range []int{16, 7} {
		a, b := ofRank[T](t, shapeOf(1, 64, 16), rank), gaussian[T](t, shapeOf(1, 64, 1), 9)
		want := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t)
		for _, by := range []float64{huge, 1 / huge} {
			eachSolver(t, p, scaled(a, by), scaled(b, by), func(t *testing.T, s *qrlib.Solution[T]) {
				near(t, "X", s.X.Data, want.X.Data, 1e4*epsilon[T]())
				near(t, "the residual", s.Residual[0], []float64{want.Residual[0][0] * by}, 1e3*epsilon[T]())
			})
		}
		s, err := qrlib.LeastSquares(t.Context(), scaled(a, 1/huge), scaled(b, huge), p.with()...)
		if named, ok := errors.AsType[*qrlib.MatrixError](err); !ok || len(named.Overflow) != 1 || !math.IsNaN(float64(s.X.Data[0])) {
			t.Errorf("an X that overflows gives %v", err)
		}
	}
}

// The shortest solution leans on the long columns, and their rounding must not
// drown the short ones.
func TestMinimumNormIsInTheOriginalUnits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		const k = 1 << 40
		for name, c := range map[string]struct {
			a, b *qrlib.Batch[float32]
			want []float64
		}{
			"a repeated long column": {
				matrices[float32](3, 3, 1, 3*k, 3*k, 2, k, k, 5, -2*k, -2*k), matrices[float32](3, 1, 7, 4, 1), []float64{1, 1. / k, 1. / k},
			},
			"a long sum of short columns": {matrices[float32](2, 3, 1, 0, k, 0, 1, k), matrices[float32](2, 1, 3, 1), []float64{1, -1, 2. / k}},
			"one row":                     {matrices[float32](1, 2, 3, 400), matrices[float32](1, 1, 160009), []float64{3, 400}},
		} {
			eachSolver(t, p, c.a, c.b, func(t *testing.T, s *qrlib.Solution[float32]) {
				for j, want := range c.want {
					near(t, fmt.Sprintf("%s: x[%d]", name, j), s.X.Data[j:j+1], []float64{want}, 1e-5)
				}
			})
		}
	})
}

func TestConditionEstimate(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, s := range []size{{64, 16}, {150, 70}} {
			for _, decades := range []float64{0.5, 4, 10} {
				a := must(matgen.Generate[float64](shapeOf(1, s.m, s.n), matgen.Spec{Family: matgen.RandSVD, Cond: decades}))(t)
				columns := denseOf(a, 0)
				unit := rearranged(1, s.m, s.n, func(_, i, j int) float64 { return a.At(0, i, j) / mat.Norm(columns.ColView(j), 2) })
				want := mat.Cond(denseOf(unit, 0), 2)
				got := must(qrlib.LeastSquares(t.Context(), inUnits(a, 20), gaussian[float64](t, shapeOf(1, s.m, 1), 1), p.with()...))(t).Condition[0]
				if !(got <= 1.01*want && got >= want/3) {
					t.Errorf("%v: the estimate is %.3g for %.3g", s, got, want)
				}
			}
		}
	})
}

// An answer is either good or warned of, in every precision, and a good one of a
// benign matrix is not warned of.
func TestNoSilentGarbage(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, mode := range []qrlib.Precision{qrlib.Auto, qrlib.TF32} {
			for decades := 0.5; decades < 9; decades++ {
				exact := must(matgen.Generate[float64](shapeOf(2, 64, 16), matgen.Spec{Family: matgen.RandSVD, Cond: decades}))(t)
				b := times(exact, gaussian[float64](t, shapeOf(2, 16, 1), 1))
				copy(b.Matrix(1), gaussian[float64](t, shapeOf(1, 64, 1), 2).Data) // a large residual
				options := p.with(qrlib.WithPrecision(mode))
				if mode != qrlib.Auto {
					options = append(options, qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(4))
				}
				s := must(qrlib.LeastSquares(t.Context(), converted[float32](exact), converted[float32](b), options...))(t)
				for matrix := range 2 {
					warned := slices.ContainsFunc(s.Warnings, func(w qrlib.Warning) bool { return w.Matrix == matrix })
					off := distance(s.X.Matrix(matrix), bySVD(t, exact, b, matrix, 16))
					if off > 0.03 && !warned || warned && decades < 1 {
						t.Errorf("%s, 10^%g, matrix %d: the error is %.2g, and the warnings are %v", mode, decades, matrix, off, s.Warnings)
					}
				}
			}
		}
	})
}

func TestRankTolerance(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a, b := matrices[float64](3, 2, 1, 1, 1, 1, 1, 1.001), matrices[float64](3, 1, 1, 2, 3)
		for tolerance, want := range map[float64]int{0: 2, 1e-4: 2, 1e-2: 1} {
			s := must(qrlib.LeastSquares(t.Context(), a, b, p.with(qrlib.WithRankTolerance(tolerance))...))(t)
			if s.Rank[0] != want {
				t.Errorf("the rank at tolerance %g is %d, want %d", tolerance, s.Rank[0], want)
			}
			near(t, "the residual", s.Residual[0], residuals(a, b, s.X), 1e-10)
		}
	})
}
