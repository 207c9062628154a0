package gpu_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// eachTeachingVariant runs a subtest for each variant that keeps its panel in global or shared memory.
func eachTeachingVariant(t *testing.T, test func(*testing.T, schedule.Options, schedule.Limits)) {
	t.Helper()
	limits := gpu.Limits(gputest.Require(t))
	for _, variant := range []schedule.Variant{
		schedule.Unblocked, schedule.WholeShared, schedule.GlobalPanel, schedule.SharedPanel,
		schedule.WY, schedule.TwoLevel, schedule.FusedUpdate, schedule.TSQR,
	} {
		t.Run(string(variant), func(t *testing.T) { test(t, schedule.Options{Variant: variant}, limits) })
	}
}

func TestTeachingVariantsOnEveryKindOfShape(t *testing.T) {
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		for _, size := range [][2]int{{1, 1}, {7, 1}, {1, 7}, {2, 2}, {32, 32}, {33, 150}, {65, 65}, {131, 70}, {257, 9}, {2100, 5}} {
			shape := qrlib.Shape{Batch: 2, M: size[0], N: size[1]}
			newTrial[float32](t, shape, matgen.Spec{Cond: 2}).run(t, options, limits).mustKeepPromise(t, options.Variant)
			newTrial[float64](t, shape, matgen.Spec{Cond: 2}).run(t, options, limits).mustKeepPromise(t, options.Variant)
		}
	})
}

func TestTeachingVariantsAtOtherWidths(t *testing.T) {
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		for _, c := range []struct{ m, n, width int }{{9, 5, 1}, {40, 45, 13}, {270, 131, schedule.MaxWidth}} {
			if options.Variant == schedule.WholeShared && c.m*c.n*4 > limits.SharedPerBlock {
				continue
			}
			options.Width = c.width
			newTrial[float32](t, qrlib.Shape{Batch: 1, M: c.m, N: c.n}, matgen.Spec{}).run(t, options, limits).mustKeepPromise(t, c)
		}
	})
}

func TestTeachingVariantsOnHardFamilies(t *testing.T) {
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		shape := qrlib.Shape{Batch: 1, M: 600, N: 512}
		if gputest.Simulated() || options.Variant == schedule.WholeShared {
			shape, options.Width = qrlib.Shape{Batch: 1, M: 260, N: 30}, 18
		}
		for _, family := range matgen.Families() {
			for _, scale := range []float64{1, 1e-30} {
				spec := matgen.Spec{Family: family, Cond: 6, Scale: scale}
				newTrial[float32](t, shape, spec).run(t, options, limits).mustKeepPromise(t, spec)
			}
		}
	})
}

// closeTo reports whether two factorizations agree entry by entry.
func (r trial[T]) closeTo(other trial[T]) bool {
	near := func(x, y T) bool { return math.Abs(float64(x-y)) < 1e-10 }
	return slices.EqualFunc(r.h.Data, other.h.Data, near) && slices.EqualFunc(r.tau.Data, other.tau.Data, near)
}

func TestTeachingVariantsHaveTheCPUsSigns(t *testing.T) {
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		options.Width = 20
		for _, rows := range []int{41, 300} {
			for _, family := range []matgen.Family{matgen.Dense, matgen.Upper, matgen.Identity, matgen.Zero, matgen.RankDef} {
				input := newTrial[float64](t, qrlib.Shape{Batch: 1, M: rows, N: 41}, matgen.Spec{Family: family})
				got, want := input.run(t, options, limits), input.run(t, schedule.Options{Variant: schedule.Unblocked}, cpu.Limits(1))
				if !got.closeTo(want) {
					t.Errorf("%s, %d rows: tau = %v, but the CPU's is %v", family, rows, got.tau.Data, want.tau.Data)
				}
			}
			zeroPivot := newTrial[float64](t, qrlib.Shape{Batch: 1, M: rows, N: 1}, matgen.Spec{Family: matgen.Zero})
			zeroPivot.a.Set(0, rows-1, 0, 1)
			if got := zeroPivot.run(t, options, limits); math.Abs(got.h.Data[0]+1)+math.Abs(got.tau.Data[0]-1) > 1e-14 {
				t.Errorf("a zero pivot over %d rows gives R = %v and tau = %v, not −1 and 1", rows, got.h.Data[0], got.tau.Data[0])
			}
		}
	})
}

func TestTeachingVariantsReportBadMatrices(t *testing.T) {
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		options.Width = 16
		input := newTrial[float32](t, qrlib.Shape{Batch: 3, M: 50, N: 20}, matgen.Spec{})
		clean := input.run(t, options, limits)
		input.a.Set(0, 5, 18, float32(math.NaN()))
		input.a.Set(2, 0, 0, 3e38)
		input.a.Set(2, 1, 0, 3e38)
		got := input.run(t, options, limits)
		if want := []schedule.Status{schedule.NotFinite, schedule.OK, schedule.Overflow}; !slices.Equal(got.status, want) {
			t.Errorf("status %v, want %v", got.status, want)
		}
		if !slices.Equal(got.h.Matrix(1), clean.h.Matrix(1)) {
			t.Error("the good matrix changed")
		}
	})
}

// Matrix 0 has rank 5 up to noise, matrix 1 full rank, and matrix 2 is matrix 0 but for its very last entry.
func TestDeflationStopsOnlyNegligibleMatrices(t *testing.T) {
	const m, n, rank, width = 70, 45, 5, 8
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		options.Width, options.Deflation = width, 1e-5
		input := newTrial[float32](t, qrlib.Shape{Batch: 3, M: m, N: n}, matgen.Spec{Scale: 1e25})
		for i := range m {
			for j := rank; j < n; j++ {
				input.a.Set(0, i, j, input.a.At(0, i, j)*1e-7)
			}
		}
		copy(input.a.Matrix(2), input.a.Matrix(0))
		input.a.Set(2, m-1, n-1, 1e25)
		got := input.run(t, options, limits)
		for matrix, want := range []int{width, n, n} {
			tau := got.tau.Matrix(matrix)
			if slices.Contains(tau[:want], 0) || slices.ContainsFunc(tau[want:], func(x float32) bool { return x != 0 }) {
				t.Errorf("matrix %d should have %d reflectors, but tau = %v", matrix, want, tau)
			}
		}
		if report := got.report(t); !report.Within(verify.Errors{Residual: 1e-5, ColumnResidual: 1, Orthogonality: 1e-5}) {
			t.Error(report)
		}
	})
}

func TestFusedUpdateInEveryMode(t *testing.T) {
	limits := gpu.Limits(gputest.Require(t))
	input := newTrial[float32](t, qrlib.Shape{Batch: 1, M: 140, N: 135}, matgen.Spec{})
	for mode, band := range map[schedule.Precision][2]float64{
		schedule.FP32: {0, 1e-6}, schedule.TF32x3: {0, 2e-6}, schedule.BF16x9: {0, 2e-6}, schedule.FP16x3: {0, 2e-6},
		schedule.BF16x3: {2e-6, 2e-5}, schedule.TF32: {1e-4, 1.4e-3}, schedule.FP16: {1e-4, 1.4e-3},
	} {
		report := input.run(t, schedule.Options{Variant: schedule.FusedUpdate, Precision: mode}, limits).report(t)
		if residual := report.Residual; !(residual > band[0] && residual < band[1]) {
			t.Errorf("%s: the residual %.2g is outside %v", mode, residual, band)
		}
	}
}

// Equal terms are the worst case of a running sum, and many rows make a deep tree.
func TestTeachingVariantsOnVeryTallMatrices(t *testing.T) {
	rows := 1_000_001
	if gputest.Simulated() {
		rows = 20_001
	}
	eachTeachingVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		shape := qrlib.Shape{Batch: 1, M: rows, N: 7}
		options.Width = 4
		if options.Variant == schedule.WholeShared || options.Variant == schedule.SharedPanel {
			if _, err := schedule.Plan(schedule.Shape(shape), options, limits); err == nil || !strings.Contains(err.Error(), "shared memory") {
				t.Errorf("want an error about shared memory, got %v", err)
			}
			return
		}
		for _, spec := range []matgen.Spec{{}, {Family: matgen.Ones, Scale: 0.7}} {
			newTrial[float32](t, shape, spec).run(t, options, limits).mustKeepPromise(t, spec)
		}
	})
}
