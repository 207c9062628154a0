package qrlib

import (
	"context"
	"errors"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// SolvePlan is [LeastSquares] for systems of one shape that stay on one device,
// as [Plan] is for [Factor]. It must be closed.
type SolvePlan[T Float] struct {
	config   config
	schedule *schedule.Schedule
	rhs      int
	operands [3]operand

	mutex   sync.Mutex
	solver  resident[T] // nil once closed
	hasRun  bool
	results job.Arrays[T]
}

// NewSolvePlan plans for matrices A of a shape, each with rhs right-hand sides.
func NewSolvePlan[T Float](device *Device, shape Shape, rhs int, options ...Option) (*SolvePlan[T], error) {
	c, s, err := planResident[T](device, shape, options)
	if err != nil {
		return nil, err
	}
	b, x := shape.with(shape.M, rhs), shape.with(shape.N, rhs)
	if err := errors.Join(b.check(), x.check()); err != nil {
		return nil, err
	}
	p := &SolvePlan[T]{config: c, schedule: s, rhs: rhs, operands: [3]operand{{"a", shape}, {"b", b}, {"x", x}}}
	if p.results.Records, err = allocateRecords(shape, rhs); err != nil {
		return nil, err
	}
	if p.solver, err = newResident[T](context.Background(), c, c.solveJob(job.Solve, shape, rhs), s); err != nil {
		return nil, err
	}
	return p, nil
}

// Run solves for x, which is Batch×N×rhs, given a and b, which is Batch×M×rhs.
// It waits for the result, and returns its report. If some systems fail, the
// report comes with a [*MatrixError].
func (p *SolvePlan[T]) Run(ctx context.Context, a, b, x *Buffer[T]) (*Report, error) {
	return p.reportAfter(func() error {
		err := runResident(ctx, p.solver, p.config.device, p.operands, [3]*Buffer[T]{a, b, x}, p.results)
		p.hasRun = p.hasRun || err == nil
		return err
	})
}

// Enqueue is [SolvePlan.Run] in the manner of [Plan.Enqueue]: it does not wait.
func (p *SolvePlan[T]) Enqueue(a, b, x View, stream uintptr) error {
	return p.locked(func() error {
		err := enqueueResident(p.solver, p.operands, [3]View{a, b, x}, stream)
		p.hasRun = p.hasRun || err == nil
		return err
	})
}

// Report waits for the latest run, and returns what [SolvePlan.Run] would have.
func (p *SolvePlan[T]) Report() (*Report, error) {
	return p.reportAfter(func() error {
		if !p.hasRun {
			return errNoRun
		}
		return p.solver.Read(p.results)
	})
}

func (p *SolvePlan[T]) reportAfter(work func() error) (report *Report, err error) {
	err = p.locked(func() error {
		if err := work(); err != nil {
			return err
		}
		report, err = p.config.report(Shape(p.schedule.Shape), p.rhs, p.schedule, p.results.Records)
		return err
	})
	return report, err
}

func (p *SolvePlan[T]) locked(work func() error) error {
	if p == nil {
		return errNilPlan
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.solver == nil {
		return errClosedPlan
	}
	return work()
}

// Close waits for the latest run and frees the workspace. A second Close does nothing.
func (p *SolvePlan[T]) Close() (err error) {
	_ = p.locked(func() error {
		err, p.solver = p.solver.Close(), nil
		return nil
	})
	return err
}
