package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// inputCopies is how many times the input's size a cell may need in memory: A,
// two of H, a workspace for each of two precisions, and the checker's scratch.
const inputCopies = 6

func runGrid[T qrlib.Float](ctx context.Context, g Grid) ([]Result, error) {
	gpu, err := harness.GPU(g.Device)
	maxBytes := maxBytesOnGPU
	if gpu != nil {
		var free int
		free, _, err = gpu.Memory()
		maxBytes = min(maxBytes, free/(inputCopies+max(len(g.Precisions)-2, 0)))
	}
	if err != nil {
		return nil, err
	}
	cells, kernels, err := prepare[T](ctx, g, g.Device.String(), maxBytes)
	if err != nil {
		return nil, err
	}
	// A kernel that does not compile here fails each case that needs it.
	_ = harness.Compile(ctx, g.Device.String(), kernels, g.Progress)
	total := 0
	for _, c := range cells {
		total += len(c.specs) * len(g.Precisions)
	}
	var results []Result
	keep := func(more []Result) {
		results = append(results, more...)
		g.Progress("verifying", len(results), total)
	}
	keep(nil)
	for _, c := range cells {
		err := cmp.Or(runCell[T](ctx, g, c, keep), ctx.Err())
		if err == nil && gpu != nil {
			err = gpu.Synchronize() // a kernel's fault leaves the GPU unusable
		}
		if err != nil {
			return results, fmt.Errorf("%v: %w", c.shape, err)
		}
	}
	return results, nil
}

// rig holds the buffers of one shape, and what checks them.
type rig[T qrlib.Float] struct {
	a, h, tau, secondH, secondTau *qrlib.Buffer[T]

	checker  *bufferChecker[T]
	comparer *comparer[T]

	// These are nil unless the shape formsQ.
	q, r       *qrlib.Buffer[T]
	checkerOfQ *bufferChecker[T]
}

func newRig[T qrlib.Float](ctx context.Context, scope *harness.Scope, device *qrlib.Device, s qrlib.Shape) (*rig[T], error) {
	buffer := func(m, n int) *qrlib.Buffer[T] { return harness.NewBuffer[T](scope, device, s.Batch, m, n) }
	r := &rig[T]{a: buffer(s.M, s.N), h: buffer(s.M, s.N), tau: buffer(1, s.K()), secondH: buffer(s.M, s.N), secondTau: buffer(1, s.K())}
	if formsQ(s) {
		r.q, r.r = buffer(s.M, s.K()), buffer(s.K(), s.N)
	}
	if scope.Err != nil {
		return nil, scope.Err
	}
	var err error
	r.checker, err = newBufferChecker(ctx, compactForm, r.a, r.h, r.tau)
	scope.Keep(r.checker, err)
	r.comparer, err = newComparer(ctx, [2]*qrlib.Buffer[T]{r.h, r.secondH}, [2]*qrlib.Buffer[T]{r.tau, r.secondTau})
	scope.Keep(r.comparer, err)
	if formsQ(s) {
		r.checkerOfQ, err = newBufferChecker(ctx, explicitForm, r.a, r.q, r.r)
		scope.Keep(r.checkerOfQ, err)
	}
	return r, scope.Err
}

// runCell runs the inputs of one shape. A large batch holds several at a time,
// which also shows that neighbours leave each other alone.
func runCell[T qrlib.Float](ctx context.Context, g Grid, c cell, keep func([]Result)) (err error) {
	if err := affordCell[T](g, c.shape); err != nil {
		return err
	}
	var scope harness.Scope
	defer func() { err = cmp.Or(err, scope.Close()) }()
	r, err := newRig[T](ctx, &scope, g.Device, c.shape)
	if err != nil {
		return err
	}
	plans, planErrors := make([]*qrlib.Plan[T], len(g.Precisions)), make([]error, len(g.Precisions))
	for i, precision := range g.Precisions {
		plans[i], planErrors[i] = qrlib.NewPlan[T](g.Device, c.shape, g.options(precision)...)
		scope.Keep(plans[i], planErrors[i])
	}
	each := matricesPerInput(c.shape, g.Device.IsGPU())
	for specs := range slices.Chunk(c.specs, max(1, c.shape.Batch/each)) {
		if slices.Contains(planErrors, nil) {
			if err := matgen.Fill(ctx, r.a, specs[0], specs[1:]...); err != nil {
				return err
			}
		}
		for i, precision := range g.Precisions {
			results := r.try(ctx, plans[i], planErrors[i], precision, specs)
			if err := ctx.Err(); err != nil {
				return err
			}
			keep(results)
		}
	}
	return nil
}

// outcome is what two runs of a plan on one batch showed.
type outcome struct {
	Report
	explicit []Errors // of Q and R, if they were formed
	flagged  []int    // the matrices for which the plan reported an error
	differs  []int32  // not zero where the runs gave different bits
}

func (r *rig[T]) run(ctx context.Context, plan *qrlib.Plan[T]) (o outcome, err error) {
	for _, out := range [][2]*qrlib.Buffer[T]{{r.h, r.tau}, {r.secondH, r.secondTau}} {
		if err := harness.Poison(out[0], out[1]); err != nil {
			return o, err
		}
		var some *qrlib.MatrixError
		if err := plan.Run(ctx, r.a, out[0], out[1]); errors.As(err, &some) {
			o.flagged = slices.Concat(o.flagged, some.NotFinite, some.Overflow)
		} else if err != nil {
			return o, err
		}
	}
	if o.Report, err = r.checker.check(ctx); err != nil {
		return o, err
	}
	if o.differs, err = r.comparer.compare(ctx); err == nil && r.q != nil {
		o.explicit, err = r.runQR(ctx, plan)
	}
	return o, err
}

// runQR forms Q and R, and measures them.
func (r *rig[T]) runQR(ctx context.Context, plan *qrlib.Plan[T]) ([]Errors, error) {
	if err := harness.Poison(r.q, r.r); err != nil {
		return nil, err
	}
	if err := plan.RunQR(ctx, r.a, r.q, r.r); err != nil && !errors.As(err, new(*qrlib.MatrixError)) {
		return nil, err
	}
	report, err := r.checkerOfQ.check(ctx)
	return report.Matrices, err
}

// try runs a plan, unless making it gave an error, and judges each input.
func (r *rig[T]) try(ctx context.Context, plan *qrlib.Plan[T], err error, precision qrlib.Precision, specs []matgen.Spec) []Result {
	shape := r.a.Shape()
	common := Result{Shape: shape, Precision: precision, Errors: notFinite(), Bound: Bound[T](precision, shape.M, shape.N)}
	var o outcome
	if err == nil {
		common.Variant = plan.Schedule().Variant
		o, err = r.run(ctx, plan)
	}
	results := make([]Result, len(specs))
	for i, spec := range specs {
		result := common
		result.Spec = spec
		switch {
		case errors.Is(err, qrlib.ErrUnsupported):
			result.Skipped = err.Error()
		case err != nil:
			result.Failure = err.Error()
		default:
			first, end := harness.Share(shape.Batch, i, len(specs))
			result.judge(o, first, end)
		}
		results[i] = result
	}
	return results
}

// judge fills in the outcome of the matrices from first up to end.
func (r *Result) judge(o outcome, first, end int) {
	r.Matrices, r.Errors = end-first, worstOf(o.Matrices[first:end])
	faults := r.Errors.excesses(r.Bound)
	if o.explicit != nil && faults == nil {
		r.Errors = r.Errors.worse(worstOf(o.explicit[first:end]))
		for _, fault := range r.Errors.excesses(r.Bound) {
			faults = append(faults, "with Q formed, "+fault)
		}
	}
	if slices.ContainsFunc(o.flagged, func(i int) bool { return i >= first && i < end }) {
		faults = append(faults, "a sound matrix was reported as not finite or overflowing")
	}
	if slices.Max(o.differs[first:end]) != 0 {
		faults = append(faults, "a second run gave different bits")
	}
	r.Failure = strings.Join(faults, "; ")
}

func worstOf(matrices []Errors) (worst Errors) {
	for _, e := range matrices {
		worst = worst.worse(e)
	}
	return worst
}

// excesses describes each error that is not within its bound.
func (e Errors) excesses(bound Errors) []string {
	if !e.Within(e) {
		return []string{"the factors hold NaN or Inf"}
	}
	var faults []string
	note := func(name string, value, bound float64) {
		if value > bound {
			faults = append(faults, fmt.Sprintf("%s %.3g is over %.3g", name, value, bound))
		}
	}
	note("residual", e.Residual, bound.Residual)
	note("column residual", e.ColumnResidual, bound.ColumnResidual)
	note("orthogonality", e.Orthogonality, bound.Orthogonality)
	return faults
}
