package qrlib

import (
	"cmp"
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Plan factors batches of one shape that stay on one device. Planning,
// compiling and allocating happen once, so a run costs only its arithmetic. Runs
// of one plan share its workspace and take turns; use several plans to overlap.
// A plan must be closed.
type Plan[T Float] struct {
	resident resident[T]
	factor   *program
	qr       *program // made at its first use
}

// NewPlan plans for a shape on a device, and compiles the kernels that are not
// in the cache. It does not take [WithPivoting].
func NewPlan[T Float](device *Device, shape Shape, options ...Option) (*Plan[T], error) {
	p := new(Plan[T])
	err := p.resident.configure(device, shape, options)
	if err = cmp.Or(err, refusePivoting(p.resident.config, "a Plan")); err != nil {
		return nil, err
	}
	if p.factor, err = p.resident.add(context.Background(), schedule.Job{Op: schedule.Factor}); err != nil {
		return nil, err
	}
	return p, nil
}

// Run factors a into h, of the same shape, and tau, which is Batch×1×K, and
// waits for the result. It leaves a unchanged unless h is a itself. If some
// matrices fail, the error is a [*MatrixError] and the others are valid.
func (p *Plan[T]) Run(ctx context.Context, a, h, tau *Buffer[T]) error {
	return p.run(ctx, schedule.Factor, a, h, tau)
}

// RunQR is [Plan.Run] for the thin factors: q is Batch×M×K and r is Batch×K×N.
// Its first call compiles and allocates what it needs.
func (p *Plan[T]) RunQR(ctx context.Context, a, q, r *Buffer[T]) error {
	return p.run(ctx, schedule.QR, a, q, r)
}

// Enqueue is [Plan.Run] on any memory of the plan's GPU, in a CUDA stream (zero
// for the default one), without waiting. Tau has one row for each matrix. Views
// that keep coming back get a graph. The caller may be capturing the stream.
func (p *Plan[T]) Enqueue(a, h, tau View, stream uintptr) error {
	return p.enqueue(schedule.Factor, stream, a, h, tau)
}

// EnqueueQR is [Plan.RunQR] in the manner of [Plan.Enqueue].
func (p *Plan[T]) EnqueueQR(a, q, r View, stream uintptr) error {
	return p.enqueue(schedule.QR, stream, a, q, r)
}

func (p *Plan[T]) run(ctx context.Context, op schedule.Op, buffers ...*Buffer[T]) error {
	return p.with(ctx, op, func(job *program) error {
		if err := p.resident.run(ctx, job, buffers...); err != nil {
			return err
		}
		return statusError(job.status())
	})
}

func (p *Plan[T]) enqueue(op schedule.Op, stream uintptr, views ...View) error {
	return p.with(context.Background(), op, func(job *program) error { return p.resident.enqueue(job, stream, views...) })
}

// with calls work on the program of an operation, under the plan's lock.
func (p *Plan[T]) with(ctx context.Context, op schedule.Op, work func(*program) error) error {
	return p.locked(func() error {
		if err := checkContext(ctx); err != nil {
			return err
		}
		if op == schedule.Factor {
			return work(p.factor)
		}
		if p.qr == nil {
			qr, err := p.resident.add(ctx, p.resident.config.Job(op, p.factor.schedule.Shape, 0))
			if err != nil {
				return err
			}
			p.qr = qr
		}
		return work(p.qr)
	})
}

func (p *Plan[T]) locked(work func() error) error {
	if p == nil {
		return errNilPlan
	}
	return p.resident.locked(work)
}

// Status waits for the latest run and returns the outcome of each matrix.
func (p *Plan[T]) Status() (status []Status, err error) {
	err = p.locked(func() (err error) {
		status, err = p.resident.status()
		return err
	})
	return status, err
}

// Profile factors a into temporary buffers, and times each step.
func (p *Plan[T]) Profile(ctx context.Context, a *Buffer[T]) (*Profile, error) {
	return p.profile(ctx, schedule.Factor, a)
}

// ProfileQR is [Plan.Profile] for [Plan.RunQR]: the steps that form Q and R follow the factorization's.
func (p *Plan[T]) ProfileQR(ctx context.Context, a *Buffer[T]) (*Profile, error) {
	return p.profile(ctx, schedule.QR, a)
}

func (p *Plan[T]) profile(ctx context.Context, op schedule.Op, a *Buffer[T]) (profile *Profile, err error) {
	err = p.with(ctx, op, func(job *program) (err error) {
		profile, err = p.resident.profile(ctx, job, a)
		return err
	})
	return profile, err
}

// Shape is the shape that the plan takes.
func (p *Plan[T]) Shape() Shape {
	if p == nil {
		return Shape{}
	}
	return p.resident.shape
}

// Schedule describes the steps of the factorization. [DescribeOperation] has those of Q and R.
func (p *Plan[T]) Schedule() *Schedule {
	if p == nil || p.factor == nil {
		return &Schedule{}
	}
	return viewSchedule(p.factor.schedule)
}

// Steps are those of [Plan.Schedule].
func (p *Plan[T]) Steps() []Step { return p.Schedule().Steps }

// String prints the schedule.
func (p *Plan[T]) String() string { return p.Schedule().String() }

// WorkspaceBytes is the device memory that the plan uses beside its operands
// and cuBLAS's own workspaces. It grows at the first [Plan.RunQR].
func (p *Plan[T]) WorkspaceBytes() (bytes int64) {
	_ = p.locked(func() error { // a closed plan has none
		bytes = p.resident.engine.WorkspaceBytes()
		return nil
	})
	return bytes
}

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *Plan[T]) Close() error {
	if p == nil {
		return nil
	}
	return p.resident.close()
}
