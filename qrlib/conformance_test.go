package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// TestConformance runs every variant in every precision on every device. Its
// subtests are device/variant/precision/size, as in
//
//	go test ./qrlib -run 'TestConformance$/cuda/two-level/tf32$/100x37'
func TestConformance(t *testing.T) {
	onEachPath(t, func(t *testing.T, p place) {
		eachVariant(t, p, func(t *testing.T, variant qrlib.VariantInfo) {
			for _, mode := range qrlib.Precisions() {
				parallel(t, string(mode.Name), func(t *testing.T) {
					conform[float32](t, trial{place: p, variant: variant, precision: mode.Name, sizes: conformanceSizes(p)})
				})
			}
			parallel(t, "float64", func(t *testing.T) {
				conform[float64](t, trial{place: p, variant: variant, precision: qrlib.Auto, sizes: conformanceSizes(p)})
			})
		})
	})
}

// TestConformanceOfOptions combines every variant with each other option. Its
// subtests are device/variant/option/size.
func TestConformanceOfOptions(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		sizes := optionSizes
		if !p.fast() {
			sizes = sizes[:len(sizes)-1]
		}
		eachVariant(t, p, func(t *testing.T, variant qrlib.VariantInfo) {
			for _, choice := range conformanceChoices() {
				parallel(t, choice.name, func(t *testing.T) {
					conform[float32](t, trial{p, variant, qrlib.Auto, sizes, choice})
				})
			}
		})
	})
}

// deflation is small enough to keep the bounds, and large enough to stop a matrix of ones.
const deflation = 5e-7

// eachVariant runs a subtest for each variant, which on the CPU is that those
// made for a GPU are refused.
func eachVariant(t *testing.T, p place, test func(t *testing.T, variant qrlib.VariantInfo)) {
	t.Helper()
	for _, variant := range qrlib.Variants() {
		parallel(t, string(variant.Name), func(t *testing.T) {
			if slices.Contains(cpuVariants, variant.Name) || p.device.IsGPU() {
				test(t, variant)
				return
			}
			_, err := qrlib.Factor(t.Context(), qrlib.NewBatch[float32](1, 4, 4), p.with(qrlib.WithVariant(variant.Name))...)
			if !errors.Is(err, qrlib.ErrUnsupported) || !strings.Contains(err.Error(), string(qrlib.CompactWY)) {
				t.Errorf("want a refusal that names a variant that works, got %v", err)
			}
		})
	}
}

// trial is one way to factor, and the sizes to try it on.
type trial struct {
	place
	variant   qrlib.VariantInfo
	precision qrlib.Precision
	sizes     []size
	choice    choice
}

func (c trial) options() []qrlib.Option {
	return append([]qrlib.Option{qrlib.WithVariant(c.variant.Name), qrlib.WithPrecision(c.precision)}, c.choice.options...)
}

func conform[T qrlib.Float](t *testing.T, c trial) {
	var sizes sync.WaitGroup
	for _, s := range c.sizes {
		run := func() { t.Run(s.String(), func(t *testing.T) { conformOnSize[T](t, c, s) }) }
		if c.fast() { // so that the sizes' kernels compile side by side
			sizes.Go(run)
		} else {
			run()
		}
	}
	sizes.Wait()
}

func conformOnSize[T qrlib.Float](t *testing.T, c trial, s size) {
	a := hardBatchFor[T](t, c.place, s)
	input, options := a.Clone(), c.options()
	f, err := qrlib.Factor(t.Context(), input, c.with(options...)...)
	if checkRefusal[T](t, c, hardwareOf(t, c.place), s, err) {
		return
	}
	a.checkFaults(t, c, err)
	if !sameBits(input.Data, a.Data) {
		t.Error("the input changed")
	}
	if c.variant.Name != qrlib.AutoVariant && f.Variant() != c.variant.Name || f.Precision() != c.precision {
		t.Errorf("it ran as %s in %s", f.Variant(), f.Precision())
	}
	checkErrors(t, c, a, f)
	checkSigns(t, c, a, f)
	checkPlanAgrees(t, c, a, f, options)
}

// checkFaults wants exactly the bad matrices named.
func (a *hardBatch[T]) checkFaults(t *testing.T, c trial, err error) {
	t.Helper()
	var got qrlib.MatrixError
	if named, ok := errors.AsType[*qrlib.MatrixError](err); ok {
		got = *named
	} else {
		succeed(t, err)
	}
	if c.choice.name == string(qrlib.Doubling) { // its errors on a large matrix of ones are unbounded
		got.Overflow = slices.DeleteFunc(got.Overflow, func(i int) bool { return i < len(a.specs) && !suitsDoubling(a.specs[i]) })
	}
	if !reflect.DeepEqual(got, a.faults) {
		t.Errorf("the failed matrices are %#v, want %#v", got, a.faults)
	}
}

// suitsDoubling reports whether a family's reflectors are far from parallel.
func suitsDoubling(spec matgen.Spec) bool {
	return !slices.Contains([]matgen.Family{matgen.Ones, matgen.Repeated, matgen.Hilbert, matgen.Vandermonde, matgen.LowerOnes, matgen.MinIJ}, spec.Family)
}

// bound is what a trial promises.
func bound[T qrlib.Float](c trial, m, n int) verify.Errors {
	limit := verify.Gate[T](m, n)
	switch c.precision {
	case qrlib.Auto:
		limit = verify.Promise[T](m, n)
	case qrlib.Fast:
	case qrlib.TF32, qrlib.FP16:
		limit.Residual, limit.ColumnResidual = 3e-3, 3e-3
	case qrlib.BF16x3:
		limit.Residual, limit.ColumnResidual = 6e-5, 6e-5
	default: // float32-grade, with whatever order of summation the arithmetic has
		limit.ColumnResidual = 4 * verify.Promise[T](m, n).ColumnResidual
	}
	if c.choice.name == string(qrlib.Doubling) { // it loses digits whenever reflectors are far from orthogonal
		return verify.Gate[T](m, n)
	}
	if c.choice.name == "deflation" { // it drops what is small beside the matrix, not beside its column
		limit.ColumnResidual = math.Inf(1)
	}
	return limit
}

// boundOn is the bound for one family. The rough modes promise nothing, and their bounds are for
// roundings that are independent. On equal entries those add up, and on sparse columns the 1-norm magnifies them.
func boundOn[T qrlib.Float](c trial, family matgen.Family, m, n int) verify.Errors {
	limit := bound[T](c, m, n)
	rough := slices.Contains([]qrlib.Precision{qrlib.TF32, qrlib.FP16, qrlib.BF16x3}, c.precision)
	if rough && slices.Contains([]matgen.Family{matgen.LowerOnes, matgen.MinIJ, matgen.SecondDifference}, family) {
		limit.Residual, limit.ColumnResidual = 3*limit.Residual, 3*limit.ColumnResidual
	}
	return limit
}

func checkErrors[T qrlib.Float](t *testing.T, c trial, a *hardBatch[T], f *qrlib.Factorization[T]) {
	t.Helper()
	good := len(a.specs)
	report := must(verify.Check(t.Context(), first(a.Batch, good), first(f.H, good), first(f.Tau, good)))(t)
	for i, errs := range report.Matrices {
		limit := boundOn[T](c, a.specs[i].Family, a.M, a.N)
		if !errs.Within(limit) && (c.choice.name != string(qrlib.Doubling) || suitsDoubling(a.specs[i])) {
			t.Errorf("%v: %v; the bounds are %v", a.specs[i], errs, limit)
		}
	}
}

// checkSigns compares with LAPACK: entry by entry on a Gaussian matrix, and by
// its rule that a triangular one is left as it is.
func checkSigns[T qrlib.Float](t *testing.T, c trial, a *hardBatch[T], f *qrlib.Factorization[T]) {
	t.Helper()
	if limit := bound[T](c, a.M, a.N).ColumnResidual; limit < 5e-5 && len(a.Data) > 0 {
		tolerance := 10 * float64(a.K()+1) * math.Sqrt(float64(a.M)) * epsilon[T]()
		near(t, "H beside gonum's", f.H.Matrix(0), a.h, tolerance)
		near(t, "tau beside gonum's", f.Tau.Matrix(0), a.tau, tolerance)
	}
	for i, spec := range a.specs {
		switch spec.Family {
		case matgen.Zero, matgen.Identity, matgen.Upper, matgen.Diagonal, matgen.Kahan:
			near(t, fmt.Sprint("tau of ", spec), f.Tau.Matrix(i), make([]T, a.K()), 0)
			near(t, fmt.Sprint("H of ", spec), f.H.Matrix(i), a.Matrix(i), 16*epsilon[T]())
		}
	}
}

// checkPlanAgrees wants the same bits from a plan, whose H is apart from A and
// starts as junk.
func checkPlanAgrees[T qrlib.Float](t *testing.T, c trial, a *hardBatch[T], f *qrlib.Factorization[T], options []qrlib.Option) {
	t.Helper()
	plan, input := newPlan[T](t, c.place, a.Shape, options...), upload(t, c.place, a.Batch)
	h, tau := junk[T](t, c.place, a.Batch.Batch, a.M, a.N), junk[T](t, c.place, a.Batch.Batch, 1, a.K())
	a.checkFaults(t, c, plan.Run(t.Context(), input, h, tau))
	good := len(a.specs)
	if !sameBits(first(must(h.Download())(t), good).Data, first(f.H, good).Data) ||
		!sameBits(first(must(tau.Download())(t), good).Data, first(f.Tau, good).Data) {
		t.Error("a plan gives other bits than Factor")
	}
	if !sameBits(must(input.Download())(t).Data, a.Data) {
		t.Error("the plan changed its input")
	}
}
