package qrlib

import (
	"cmp"
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// SolvePlan is [LeastSquares] for systems of one shape that stay on one device,
// as [Plan] is for [Factor]. It must be closed.
type SolvePlan[T Float] struct {
	resident resident[T]
	solve    *program
}

// NewSolvePlan plans for matrices A of a shape, each with rhs right-hand sides.
func NewSolvePlan[T Float](device *Device, shape Shape, rhs int, options ...Option) (*SolvePlan[T], error) {
	p := new(SolvePlan[T])
	err := p.resident.configure(device, shape, options)
	if err = cmp.Or(err, shape.with(shape.M, rhs).check(), shape.with(shape.N, rhs).check()); err == nil {
		err = checkReportSize(shape, rhs)
	}
	if err != nil {
		return nil, err
	}
	if p.solve, err = p.resident.add(context.Background(), p.resident.config.Job(schedule.Solve, schedule.Shape(shape), rhs)); err != nil {
		return nil, err
	}
	return p, nil
}

// Run solves for x, which is Batch×N×rhs, given a and b, which is Batch×M×rhs.
// It waits for the result, and returns its report. If some systems fail, the
// report comes with a [*MatrixError].
func (p *SolvePlan[T]) Run(ctx context.Context, a, b, x *Buffer[T]) (*Report, error) {
	return p.reportAfter(func() error { return p.resident.run(ctx, p.solve, a, b, x) })
}

// Enqueue is [SolvePlan.Run] in the manner of [Plan.Enqueue]: it does not wait.
func (p *SolvePlan[T]) Enqueue(a, b, x View, stream uintptr) error {
	return p.locked(func() error { return p.resident.enqueue(p.solve, stream, a, b, x) })
}

// Report waits for the latest run, and returns what [SolvePlan.Run] would have.
func (p *SolvePlan[T]) Report() (*Report, error) {
	return p.reportAfter(func() error { return p.resident.read() })
}

func (p *SolvePlan[T]) reportAfter(work func() error) (report *Report, err error) {
	err = p.locked(func() error {
		if err := work(); err != nil {
			return err
		}
		s := p.solve.schedule
		found := findings{operand.Entries[float64](p.solve.reports[operand.Records]), operand.Entries[int32](p.solve.reports[operand.Kept]), s.Job.Columns}
		report, err = newReport(p.resident.config, p.resident.shape, s, found)
		return err
	})
	return report, err
}

// Schedule describes the steps of a run.
func (p *SolvePlan[T]) Schedule() *Schedule {
	if p == nil || p.solve == nil {
		return &Schedule{}
	}
	return viewSchedule(p.solve.schedule)
}

// Profile solves into a temporary buffer, and times each step.
func (p *SolvePlan[T]) Profile(ctx context.Context, a, b *Buffer[T]) (profile *Profile, err error) {
	err = p.locked(func() (err error) {
		profile, err = p.resident.profile(ctx, p.solve, a, b)
		return err
	})
	return profile, err
}

func (p *SolvePlan[T]) locked(work func() error) error {
	if p == nil {
		return errNilPlan
	}
	return p.resident.locked(work)
}

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *SolvePlan[T]) Close() error {
	if p == nil {
		return nil
	}
	return p.resident.close()
}
