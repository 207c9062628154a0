package qrlib

import (
	"cmp"
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// MultiplyPlan is [Multiply] for operands of fixed shapes that stay on one device,
// as [Plan] is for [Factor]. It must be closed.
type MultiplyPlan[T Float] jobPlan[T]

// NewMultiplyPlan plans op(A)·op(B) for batches of these shapes, as they are stored.
func NewMultiplyPlan[T Float](device *Device, transA, transB Transpose, a, b Shape, options ...Option) (*MultiplyPlan[T], error) {
	job, err := multiplyJob(transA, transB, a, b)
	if err != nil {
		return nil, err
	}
	p, err := newJobPlan[T](device, job, a, options)
	return (*MultiplyPlan[T])(p), err
}

// Run sets x to the product, and waits for it. The inputs may be one buffer, but x
// must be another. If some matrices fail, the error is a [*MatrixError].
func (p *MultiplyPlan[T]) Run(ctx context.Context, a, b, x *Buffer[T]) error {
	return (*jobPlan[T])(p).run(ctx, a, b, x)
}

// Enqueue is [MultiplyPlan.Run] in the manner of [Plan.Enqueue]: it does not wait.
func (p *MultiplyPlan[T]) Enqueue(a, b, x View, stream uintptr) error {
	return (*jobPlan[T])(p).enqueue(stream, a, b, x)
}

// Status waits for the latest run and returns the outcome of each matrix.
func (p *MultiplyPlan[T]) Status() ([]Status, error) { return (*jobPlan[T])(p).status() }

// Schedule describes the steps of a run.
func (p *MultiplyPlan[T]) Schedule() *Schedule { return (*jobPlan[T])(p).schedule() }

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *MultiplyPlan[T]) Close() error { return (*jobPlan[T])(p).close() }

// TriangularPlan is [SolveTriangular] for operands of fixed shapes that stay on one
// device. It must be closed.
type TriangularPlan[T Float] jobPlan[T]

// NewTriangularPlan plans for batches R and B of these shapes.
func NewTriangularPlan[T Float](device *Device, side Side, trans Transpose, r, b Shape, options ...Option) (*TriangularPlan[T], error) {
	job, err := triangularJob(side, trans, r, b)
	if err != nil {
		return nil, err
	}
	p, err := newJobPlan[T](device, job, r, options)
	return (*TriangularPlan[T])(p), err
}

// Run solves for x, which has the shape of b and may be b itself, and waits for it.
// If some matrices fail, the error is a [*MatrixError].
func (p *TriangularPlan[T]) Run(ctx context.Context, r, b, x *Buffer[T]) error {
	return (*jobPlan[T])(p).run(ctx, r, b, x)
}

// Enqueue is [TriangularPlan.Run] in the manner of [Plan.Enqueue]: it does not wait.
func (p *TriangularPlan[T]) Enqueue(r, b, x View, stream uintptr) error {
	return (*jobPlan[T])(p).enqueue(stream, r, b, x)
}

// Status waits for the latest run and returns the outcome of each matrix.
func (p *TriangularPlan[T]) Status() ([]Status, error) { return (*jobPlan[T])(p).status() }

// Schedule describes the steps of a run.
func (p *TriangularPlan[T]) Schedule() *Schedule { return (*jobPlan[T])(p).schedule() }

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *TriangularPlan[T]) Close() error { return (*jobPlan[T])(p).close() }

// ApplyQPlan is [Factorization.ApplyQ] or [Factorization.ApplyQT] for the H and tau
// that a [Plan] leaves on a device. Like them, its Q has LAPACK's signs, even under
// [WithPositiveDiagonal]. It must be closed.
type ApplyQPlan[T Float] jobPlan[T]

// NewApplyQPlan plans op(Q)·C or C·op(Q) for batches H and C of these shapes.
func NewApplyQPlan[T Float](device *Device, side Side, trans Transpose, h, c Shape, options ...Option) (*ApplyQPlan[T], error) {
	job, err := applyQJob(side, trans, h, c)
	if err != nil {
		return nil, err
	}
	p, err := newJobPlan[T](device, job, h, options)
	return (*ApplyQPlan[T])(p), err
}

// Run sets x, which has the shape of c and may be c itself, to the product, and waits
// for it. If some matrices fail, the error is a [*MatrixError].
func (p *ApplyQPlan[T]) Run(ctx context.Context, h, tau, c, x *Buffer[T]) error {
	return (*jobPlan[T])(p).run(ctx, h, tau, c, x)
}

// Enqueue is [ApplyQPlan.Run] in the manner of [Plan.Enqueue]: it does not wait.
func (p *ApplyQPlan[T]) Enqueue(h, tau, c, x View, stream uintptr) error {
	return (*jobPlan[T])(p).enqueue(stream, h, tau, c, x)
}

// Status waits for the latest run and returns the outcome of each matrix.
func (p *ApplyQPlan[T]) Status() ([]Status, error) { return (*jobPlan[T])(p).status() }

// Schedule describes the steps of a run.
func (p *ApplyQPlan[T]) Schedule() *Schedule { return (*jobPlan[T])(p).schedule() }

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *ApplyQPlan[T]) Close() error { return (*jobPlan[T])(p).close() }

// jobPlan is a plan for one job, in the arithmetic of T, that reports a status for
// each matrix. Its methods take a nil plan.
type jobPlan[T Float] struct {
	resident resident[T]
	program  *program
}

func newJobPlan[T Float](device *Device, job schedule.Job, shape Shape, options []Option) (p *jobPlan[T], err error) {
	p = new(jobPlan[T])
	if err := p.resident.configure(device, shape, options); err != nil {
		return nil, err
	}
	p.resident.config = p.resident.config.Automatic()
	if p.program, err = p.resident.add(context.Background(), job); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *jobPlan[T]) locked(work func() error) error {
	if p == nil {
		return errNilPlan
	}
	return p.resident.locked(work)
}

func (p *jobPlan[T]) run(ctx context.Context, buffers ...*Buffer[T]) error {
	return p.locked(func() error {
		return cmp.Or(p.resident.run(ctx, p.program, buffers...), statusError(p.program.status()))
	})
}

func (p *jobPlan[T]) enqueue(stream uintptr, views ...View) error {
	return p.locked(func() error { return p.resident.enqueue(p.program, stream, views...) })
}

func (p *jobPlan[T]) status() (status []Status, err error) {
	err = p.locked(func() (err error) {
		status, err = p.resident.status()
		return err
	})
	return status, err
}

func (p *jobPlan[T]) schedule() *Schedule {
	if p == nil || p.program == nil {
		return &Schedule{}
	}
	return viewSchedule(p.program.schedule)
}

func (p *jobPlan[T]) close() error {
	if p == nil {
		return nil
	}
	return p.resident.close()
}
