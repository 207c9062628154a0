package qrlib_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// The inputs in this file stand for faults that users have met in other libraries.

const sixDigits = 1e-6

func TestSquaresDoNotUnderflow(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		f := must(qrlib.Factor(t.Context(), matrices[float32](2, 2, 1e-20, 2e-20, 3e-20, 4e-20), p.with()...))(t)
		near(t, "R", f.R().Data, []float64{-3.162278e-20, -4.427189e-20, 0, -0.632456e-20}, sixDigits)
		near(t, "tau", f.Tau.Data, []float64{1.316228, 0}, sixDigits)
	})
}

func TestTinyAndZeroStatisticsGiveAnOrthogonalQ(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, scale := range []float64{1e-23, 1e-42} {
			a := must(matgen.Generate[float32](shapeOf(3, 24, 24), matgen.Spec{Family: matgen.Gram, Scale: scale}))(t)
			clear(a.Matrix(1))
			f := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
			q := must(f.Q(t.Context()))(t)
			report := must(verify.CheckQR(t.Context(), a, q, f.R()))(t)
			if !(report.Orthogonality <= verify.Promise[float32](24, 24).Orthogonality) {
				t.Errorf("at scale %g: %v", scale, report)
			}
			near(t, "tau of zero", f.Tau.Matrix(1), make([]float32, 24), 0)
			near(t, "Q of zero", q.Matrix(1), identity[float32](1, 24).Data, 0)
		}
	})
}

func identity[T qrlib.Float](batch, n int) *qrlib.Batch[T] {
	return rearranged(batch, n, n, func(_, i, j int) T { return map[bool]T{true: 1}[i == j] })
}

func TestZeroPivot(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		f := must(qrlib.Factor(t.Context(), matrices[float32](3, 1, 0, 0, 1), p.with()...))(t)
		near(t, "H", f.H.Data, []float64{-1, 0, 1}, sixDigits)
		near(t, "tau", f.Tau.Data, []float64{1}, sixDigits)
	})
}

func TestOneBadMatrixSparesTheOthers(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := identity[float32](3, 3)
		copy(a.Matrix(1), slices.Repeat([]float32{float32(math.Inf(1)), float32(math.NaN()), 5}, 3))
		check := func(call string, result *qrlib.Batch[float32], err error) {
			named, ok := errors.AsType[*qrlib.MatrixError](err)
			if !ok || !slices.Equal(named.NotFinite, []int{1}) || named.Overflow != nil || !strings.Contains(err.Error(), "matrix 1") {
				t.Fatalf("%s: the error is %v", call, err)
			}
			near(t, call+", matrix 0", result.Matrix(0), a.Matrix(0), sixDigits)
			near(t, call+", matrix 2", result.Matrix(2), a.Matrix(2), sixDigits)
			if !slices.ContainsFunc(result.Matrix(1), func(x float32) bool { return x != x }) {
				t.Errorf("%s: matrix 1 looks valid: %v", call, result.Matrix(1))
			}
		}
		pivoted, err := qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...)
		check("pivoted Factor", pivoted.R(), err)
		f, err := qrlib.Factor(t.Context(), a, p.with()...)
		check("Factor", f.R(), err)
		q, _, err := qrlib.QR(t.Context(), a, p.with()...)
		check("QR", q, err)
		eye := identity[float32](3, 3)
		product, err := f.ApplyQ(t.Context(), qrlib.Right, eye)
		check("ApplyQ", product, err)
		solution, err := f.Solve(t.Context(), eye)
		check("Solve", solution.X, err)
		for _, variant := range []qrlib.Variant{qrlib.AutoVariant, qrlib.CompactWY} {
			solution, err = qrlib.LeastSquares(t.Context(), a, eye, p.with(qrlib.WithVariant(variant))...)
			check("a bad A", solution.X, err)
			solution, err = qrlib.LeastSquares(t.Context(), eye, a, p.with(qrlib.WithVariant(variant))...)
			check("a bad B", solution.X, err)
		}
	})
}

func TestRunsGiveTheSameBits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		shape, runs := shapeOf(1, 2048, 1024), 50
		if p.slow() {
			shape, runs = shapeOf(1, 300, 100), 3
		} else if testing.Short() {
			runs = 3
		}
		a := gaussian[float32](t, shape, 1)
		want := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
		for run := 1; run < runs; run++ {
			got := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
			if !slices.Equal(got.H.Data, want.H.Data) || !slices.Equal(got.Tau.Data, want.Tau.Data) {
				t.Fatalf("run %d differs from the first", run)
			}
		}
	})
}

func TestMoreMatricesThanAGridHasRows(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		const count = 70_000
		a := matrices(2, 2, slices.Repeat([]float32{3, 1, 4, 2}, count)...)
		want := slices.Repeat([]float64{-5, -2.2, 0, 0.4}, count)
		f := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
		near(t, "R", f.R().Data, want, sixDigits)
		_, r, err := qrlib.QR(t.Context(), a, p.with()...)
		succeed(t, err)
		near(t, "the R of QR", r.Data, want, sixDigits)
		if p.slow() {
			return
		}
		near(t, "QᵀA", must(f.ApplyQT(t.Context(), qrlib.Left, a))(t).Data, want, sixDigits)
		near(t, "A⁻¹A", must(qrlib.LeastSquares(t.Context(), a, a, p.with()...))(t).X.Data, identity[float32](count, 2).Data, 1e-5)
		near(t, "R⁻¹QᵀA", must(f.Solve(t.Context(), a))(t).X.Data, identity[float32](count, 2).Data, 1e-5)
	})
}

func TestApplyingQNeedsNoWorkspaceOfTheFactorization(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		f := must(qrlib.Factor(t.Context(), gaussian[float32](t, shapeOf(1, 64, 8), 1), p.with()...))(t)
		c := gaussian[float32](t, shapeOf(1, 64, 4096), 2)
		there := must(f.ApplyQT(t.Context(), qrlib.Left, c))(t)
		if distance(there.Data, c.Data) < 0.1 {
			t.Error("Qᵀ changed nothing")
		}
		near(t, "Q·QᵀC", must(f.ApplyQ(t.Context(), qrlib.Left, there))(t).Data, c.Data, 2e-6)
	})
}

func TestTextbookSigns(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a := matrices[float32](4, 3, 4, 2, 1, 2, 0, 1, 2, 0, -1, 1, 2, 1)
		r := must(qrlib.Factor(t.Context(), a, p.with()...))(t).R()
		near(t, "the diagonal", []float32{r.At(0, 0, 0), r.At(0, 1, 1), r.At(0, 2, 2)}, []float64{-5, 2, 1.414214}, sixDigits)
		r = must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPositiveDiagonal())...))(t).R()
		near(t, "the positive R", r.Data, []float64{5, 2, 1, 0, 2, 1, 0, 0, 1.414214}, sixDigits)

		zeroFirst := matrices[float32](2, 2, float32(math.Copysign(0, -1)), -3, 0, -2)
		q, r, err := qrlib.QR(t.Context(), zeroFirst, p.with(qrlib.WithPositiveDiagonal())...)
		succeed(t, err)
		near(t, "R, where a zero counts as positive", r.Data, []float64{0, -3, 0, 2}, 0)
		near(t, "its Q", q.Data, []float64{1, 0, 0, -1}, 0)
	})
}

func TestWideInput(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		f := must(qrlib.Factor(t.Context(), matrices[float32](2, 3, 1, 2, 3, 4, 5, 6), p.with()...))(t)
		near(t, "R", f.R().Data, []float64{-4.123106, -5.335784, -6.548462, 0, -0.727607, -1.455214}, sixDigits)
	})
}

// It is not parallel, so that the allocations counted are its own.
func TestTallSolveTakesMemoryOfOrderMN(t *testing.T) {
	test := func(t *testing.T, p place) {
		a, x := gaussian[float32](t, shapeOf(1, 200_000, 3), 1), matrices[float32](3, 1, 1, -2, 3)
		b, input := converted[float32](times(a, x)), uint64(4*len(a.Data))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		solution := must(qrlib.LeastSquares(t.Context(), a, b, p.with(qrlib.WithMemoryLimit(int64(16*input)))...))(t)
		runtime.ReadMemStats(&after)
		near(t, "x", solution.X.Data, x.Data, 1e-5)
		if used := after.TotalAlloc - before.TotalAlloc; used > 32*input {
			t.Errorf("it allocated %d bytes for an input of %d", used, input)
		}
	}
	t.Run("cpu", func(t *testing.T) { test(t, place{device: qrlib.CPU()}) })
	t.Run("cuda", func(t *testing.T) { test(t, requireGPU(t)) })
}

func TestPivotingGivesTheRank(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		f := must(qrlib.Factor(t.Context(), matrices[float32](3, 3, 1, 2, 0, 2, 4, 0, 0, 0, 1), p.with(qrlib.WithPivoting(), qrlib.WithPositiveDiagonal())...))(t)
		if !slices.Equal(f.Perm[0], []int{1, 2, 0}) || f.Rank[0] != 2 {
			t.Errorf("the order is %v and the rank %d", f.Perm[0], f.Rank[0])
		}
		r := f.R()
		near(t, "the diagonal", []float32{r.At(0, 0, 0), r.At(0, 1, 1), r.At(0, 2, 2)}, []float64{4.472136, 1, 0}, sixDigits)
	})
}

func TestRankDeficientSolve(t *testing.T) {
	inBothTypes(t, rankDeficientSolve[float32], rankDeficientSolve[float64])
}

func rankDeficientSolve[T qrlib.Float](t *testing.T, p place) {
	a := matrices[T](3, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	eachSolver(t, p, a, a, func(t *testing.T, s *qrlib.Solution[T]) {
		near(t, "X", s.X.Data, []float64{5. / 6, 2. / 6, -1. / 6, 2. / 6, 2. / 6, 2. / 6, -1. / 6, 2. / 6, 5. / 6}, 100*epsilon[T]())
		if s.Rank[0] != 2 || len(s.Warnings) != 1 || s.Warnings[0].Kind != qrlib.RankDeficient {
			t.Errorf("the rank is %d, and the warnings are %v", s.Rank[0], s.Warnings)
		}
	})
}
