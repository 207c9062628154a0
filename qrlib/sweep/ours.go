package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// ourTrial plans a case of this library, and warms it up on every input.
func ourTrial[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, c Case) (trial, error) {
	plan, err := qrlib.NewPlan[T](b.Device, c.Shape(), c.options(b.Options)...)
	if scope.Keep(plan, err); err != nil {
		return trial{}, err
	}
	t := trial{inputs: 1}
	if b.gpu != nil {
		t.inputs = c.inputCount()
	}
	o, err := newOperands[T](ctx, b, scope, c, t.inputs)
	if err != nil {
		return t, err
	}
	warmUps := 1
	if t.pass = cpuPass(ctx, plan, o); b.gpu != nil {
		t.pass, warmUps = gpuPass(b.stopwatch, plan, o), cuda.RunsToGraph
	}
	t.check = func() (verify.Report, error) { return o.check(ctx) }
	t.describe = func(r *Record) (err error) {
		r.Chosen, r.WorkspaceBytes = string(plan.Schedule().Variant), plan.WorkspaceBytes()
		if b.Profile {
			err = profile(ctx, b, plan, c, r)
		}
		if err == nil && b.HostToHost {
			r.HostMS, err = hostToHost(ctx, b, o.a, c)
		}
		return err
	}
	for range warmUps {
		if _, err := t.pass(); err != nil {
			return t, err
		}
	}
	// What is checked must come from the timed passes.
	return t, harness.Poison(o.x, o.y)
}

// unlessMatrices drops an error about some matrices, which the check will show.
func unlessMatrices(err error) error {
	if errors.As(err, new(*qrlib.MatrixError)) {
		return nil
	}
	return err
}

func cpuPass[T qrlib.Float](ctx context.Context, plan *qrlib.Plan[T], o operands[T]) func() (time.Duration, error) {
	run := plan.Run
	if o.op == OpQR {
		run = plan.RunQR
	}
	return func() (time.Duration, error) {
		return wallTime(func() error { return unlessMatrices(run(ctx, o.a, o.x, o.y)) })
	}
}

func gpuPass[T qrlib.Float](stopwatch *cuda.Stopwatch, plan *qrlib.Plan[T], o operands[T]) func() (time.Duration, error) {
	enqueue := plan.Enqueue
	if o.op == OpQR {
		enqueue = plan.EnqueueQR
	}
	var calls [][3]qrlib.View
	for first := 0; first < o.a.Shape().Batch; first += plan.Shape().Batch {
		view := func(b *qrlib.Buffer[T]) qrlib.View { return qrlib.View{Pointer: uintptr(harness.Address(b, first))} }
		calls = append(calls, [3]qrlib.View{view(o.a), view(o.x), view(o.y)})
	}
	return func() (time.Duration, error) {
		return stopwatch.Time(func() error {
			for _, views := range calls {
				if err := enqueue(views[0], views[1], views[2], uintptr(stopwatch.Stream())); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func profile[T qrlib.Float](ctx context.Context, b *bench, plan *qrlib.Plan[T], c Case, r *Record) (err error) {
	var scope harness.Scope
	defer func() { err = cmp.Or(err, scope.Close()) }()
	o, err := newOperands[T](ctx, b, &scope, c, 1)
	if err != nil {
		return err
	}
	measure := plan.Profile
	if c.Op == OpQR {
		measure = plan.ProfileQR
	}
	p, err := measure(ctx, o.a)
	if err != nil {
		return err
	}
	r.Steps, r.Panels = stepTimes(p), p.Panels
	return nil
}

func stepTimes(p *qrlib.Profile) (steps []StepTime) {
	for _, s := range p.Steps {
		steps = append(steps, StepTime{
			Kind: string(s.Kind), Method: stepMethod(s.Step), Label: stepLabel(s.Step, p.Schedule.Shape.Batch), MS: milliseconds(s.Time),
			Flops: s.Flops, Bytes: s.Bytes, Lane: s.Lane, After: s.After,
		})
	}
	return steps
}

// stepMethod also names the target of a step that follows the factorization, as "for q".
func stepMethod(s qrlib.Step) string {
	if s.Target == "" {
		return s.Method
	}
	return strings.TrimSpace(s.Method + " for " + s.Target)
}

func stepLabel(s qrlib.Step, batch int) string {
	label := fmt.Sprintf("%s %s %v", s.Kind, stepMethod(s), s.Reflectors)
	if s.Next.Len() > 0 {
		label += fmt.Sprintf(" next %v", s.Next)
	}
	if s.Columns.Len() > 0 {
		label += fmt.Sprintf(" columns %v", s.Columns)
	}
	if s.Matrices.Len() < batch {
		label += fmt.Sprintf(" matrices %v", s.Matrices)
	}
	return strings.Join(strings.Fields(label), " ")
}

// hostToHost times the plain call on the first input, from ordinary Go memory
// to a newly allocated result.
func hostToHost[T qrlib.Float](ctx context.Context, b *bench, inputs *qrlib.Buffer[T], c Case) (float64, error) {
	a := qrlib.NewBatch[T](c.Batch, c.M, c.N)
	err := a.Validate()
	if err == nil && b.gpu != nil {
		err = b.gpu.Download(cuda.Bytes(a.Data), harness.Address(inputs, 0))
	} else if err == nil {
		err = inputs.DownloadTo(a)
	}
	if err != nil {
		return 0, err
	}
	options := append(c.options(b.Options), qrlib.WithDevice(b.Device))
	call := func() (time.Duration, error) {
		runtime.GC() // the previous result is not this call's to collect
		return wallTime(func() (err error) {
			if c.Op == OpQR {
				_, _, err = qrlib.QR(ctx, a, options...)
			} else {
				_, err = qrlib.Factor(ctx, a, options...)
			}
			return unlessMatrices(err)
		})
	}
	if _, err := call(); err != nil {
		return 0, err
	}
	times, err := repeat(ctx, b.Budget/2, nil, call)
	if err != nil {
		return 0, err
	}
	return milliseconds(median(times)), nil
}
