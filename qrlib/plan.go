package qrlib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Plan factors batches of one shape that stay on one device. Planning,
// compiling and allocating happen once, so a run costs only its arithmetic. Runs
// of one plan share its workspace and take turns; use several plans to overlap.
// A plan must be closed.
type Plan[T Float] struct {
	config   config
	schedule *schedule.Schedule

	mutex   sync.Mutex
	factor  resident[T] // nil once closed
	qr      resident[T] // made at its first use
	latest  resident[T] // nil before the first run
	results job.Arrays[T]
}

// NewPlan plans for a shape on a device, and compiles the kernels that are not
// in the cache. It does not take [WithPivoting].
func NewPlan[T Float](device *Device, shape Shape, options ...Option) (*Plan[T], error) {
	c, s, err := planResident[T](device, shape, options)
	if err = cmp.Or(err, c.refusePivoting("a Plan")); err != nil {
		return nil, err
	}
	p := &Plan[T]{config: c, schedule: s, results: job.Arrays[T]{Status: make([]schedule.Status, shape.Batch)}}
	if p.factor, err = newResident[T](context.Background(), c, job.Job{Op: job.Factor}, s); err != nil {
		return nil, err
	}
	return p, nil
}

// Run factors a into h, of the same shape, and tau, which is Batch×1×K, and
// waits for the result. It leaves a unchanged unless h is a itself. If some
// matrices fail, the error is a [*MatrixError] and the others are valid.
func (p *Plan[T]) Run(ctx context.Context, a, h, tau *Buffer[T]) error {
	return p.run(ctx, job.Factor, [3]*Buffer[T]{a, h, tau})
}

// RunQR is [Plan.Run] for the thin factors: q is Batch×M×K and r is Batch×K×N.
// Its first call compiles and allocates what it needs.
func (p *Plan[T]) RunQR(ctx context.Context, a, q, r *Buffer[T]) error {
	return p.run(ctx, job.QR, [3]*Buffer[T]{a, q, r})
}

// Enqueue is [Plan.Run] on any memory of the plan's GPU, in a CUDA stream (zero
// for the default one), without waiting. Tau has one row for each matrix. The
// first call with a set of views records a graph, and later ones replay it.
func (p *Plan[T]) Enqueue(a, h, tau View, stream uintptr) error {
	return p.enqueue(job.Factor, stream, [3]View{a, h, tau})
}

// EnqueueQR is [Plan.RunQR] in the manner of [Plan.Enqueue].
func (p *Plan[T]) EnqueueQR(a, q, r View, stream uintptr) error {
	return p.enqueue(job.QR, stream, [3]View{a, q, r})
}

func (p *Plan[T]) run(ctx context.Context, op job.Op, buffers [3]*Buffer[T]) error {
	return p.locked(func() error {
		r, err := p.resident(ctx, op)
		if err != nil {
			return err
		}
		if err := runResident(ctx, r, p.config.device, p.operands(op), buffers, p.results); err != nil {
			return err
		}
		p.latest = r
		return statusError(p.results.Status)
	})
}

func (p *Plan[T]) enqueue(op job.Op, stream uintptr, views [3]View) error {
	return p.locked(func() error {
		r, err := p.resident(context.Background(), op)
		if err == nil {
			err = enqueueResident(r, p.operands(op), views, stream)
		}
		if err == nil {
			p.latest = r
		}
		return err
	})
}

func (p *Plan[T]) operands(op job.Op) [3]operand {
	s := p.Shape()
	if op == job.QR {
		return [3]operand{{"a", s}, {"q", s.with(s.M, s.K())}, {"r", s.with(s.K(), s.N)}}
	}
	return [3]operand{{"a", s}, {"h", s}, {"tau", s.with(1, s.K())}}
}

func (p *Plan[T]) resident(ctx context.Context, op job.Op) (resident[T], error) {
	if err := checkContext(ctx); err != nil || op == job.Factor {
		return p.factor, err
	}
	if p.qr == nil {
		qr, err := p.furtherResident(ctx, job.Job{Op: op, Columns: p.Shape().K(), Positive: p.config.positive})
		if err != nil {
			return nil, err
		}
		p.qr = qr
	}
	return p.qr, nil
}

func (p *Plan[T]) furtherResident(ctx context.Context, j job.Job) (resident[T], error) {
	if first, onGPU := p.factor.(gpuResident[T]); onGPU {
		return first.lend(ctx, j)
	}
	return newResident[T](ctx, p.config, j, p.schedule)
}

// locked calls work while no other call uses the plan, unless it is closed.
func (p *Plan[T]) locked(work func() error) error {
	if p == nil {
		return errNilPlan
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.factor == nil {
		return errClosedPlan
	}
	return work()
}

// Status waits for the latest run and returns the outcome of each matrix.
func (p *Plan[T]) Status() (status []Status, err error) {
	err = p.locked(func() error {
		if p.latest == nil {
			return errNoRun
		}
		if err := p.latest.Read(p.results); err != nil {
			return err
		}
		status = make([]Status, len(p.results.Status))
		for i, flags := range p.results.Status {
			status[i] = statusOf(flags)
		}
		return nil
	})
	return status, err
}

// Profile factors a into temporary buffers, and times each step.
func (p *Plan[T]) Profile(ctx context.Context, a *Buffer[T]) (profile *Profile, err error) {
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	err = p.locked(func() error {
		operands := p.operands(job.Factor)
		buffers := [3]*Buffer[T]{a}
		for i := 1; i < len(buffers); i++ {
			output, err := NewBuffer[T](p.config.device, operands[i].shape)
			if err != nil {
				return err
			}
			defer output.Close()
			buffers[i] = output
		}
		release, err := acquireAll(p.config.device, operands, buffers)
		if err != nil {
			return err
		}
		defer release()
		p.latest = p.factor
		times, err := p.factor.Profile(ctx, buffers, p.results)
		if err != nil {
			return err
		}
		profile = &Profile{Schedule: p.Schedule()}
		for i, step := range profile.Schedule.Steps {
			profile.Steps = append(profile.Steps, StepTime{step, times[i]})
		}
		return nil
	})
	return profile, err
}

// Shape is the shape that the plan takes.
func (p *Plan[T]) Shape() Shape {
	if p == nil || p.schedule == nil {
		return Shape{}
	}
	return Shape(p.schedule.Shape)
}

// Schedule describes the steps of the factorization.
func (p *Plan[T]) Schedule() *Schedule {
	if p == nil || p.schedule == nil {
		return &Schedule{}
	}
	return viewSchedule(p.schedule)
}

// Steps are those of [Plan.Schedule].
func (p *Plan[T]) Steps() []Step { return p.Schedule().Steps }

// String prints the schedule.
func (p *Plan[T]) String() string { return p.Schedule().String() }

// WorkspaceBytes is the device memory that the plan uses beside its operands
// and cuBLAS's own workspaces. It grows at the first [Plan.RunQR].
func (p *Plan[T]) WorkspaceBytes() (bytes int64) {
	_ = p.locked(func() error { // a closed plan has none
		bytes = p.factor.WorkspaceBytes()
		if p.qr != nil {
			bytes += p.qr.WorkspaceBytes()
		}
		return nil
	})
	return bytes
}

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *Plan[T]) Close() (err error) {
	_ = p.locked(func() error {
		err = p.factor.Close()
		if p.qr != nil {
			err = errors.Join(err, p.qr.Close())
		}
		p.factor, p.qr, p.latest = nil, nil, nil
		return nil
	})
	return err
}

var (
	errNilPlan    = errors.New("the plan is nil")
	errClosedPlan = fmt.Errorf("the plan is %w", ErrClosed)
	errNoRun      = errors.New("the plan has not run yet")
)
