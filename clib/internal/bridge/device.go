package bridge

import (
	"errors"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

// devicePlan works on a GPU's memory. It has one of the two plans.
type devicePlan[T qrlib.Float] struct {
	batch   int
	factors *qrlib.Plan[T]
	systems *qrlib.SolvePlan[T]
}

func newDevicePlan[T qrlib.Float](device *qrlib.Device, problem Problem, rhs int) (Plan, error) {
	p := &devicePlan[T]{batch: problem.Batch}
	var err error
	switch {
	case rhs != noSystems:
		p.systems, err = qrlib.NewSolvePlan[T](device, problem.Shape, rhs, problem.Options...)
	case problem.FullQ && problem.M > problem.N:
		err = fmt.Errorf("%w: the full Q of a tall matrix in device memory; make the matrix square with columns of zeros", qrlib.ErrUnsupported)
	default:
		p.factors, err = qrlib.NewPlan[T](device, problem.Shape, problem.Options...)
	}
	return p, err
}

func (p *devicePlan[T]) Factor(a, h, tau qrlib.View, stream uintptr) error {
	if p.factors == nil {
		return errNotForFactors
	}
	return p.factors.Enqueue(a, h, tau, stream)
}

func (p *devicePlan[T]) QR(a, q, r qrlib.View, stream uintptr) error {
	if p.factors == nil {
		return errNotForFactors
	}
	return p.factors.EnqueueQR(a, q, r, stream)
}

func (p *devicePlan[T]) LeastSquares(a, b, x qrlib.View, stream uintptr) error {
	if p.systems == nil {
		return errNotForSystems
	}
	return p.systems.Enqueue(a, b, x, stream)
}

func (p *devicePlan[T]) Pivot(qrlib.View) ([][]int, []int, error) {
	return nil, nil, fmt.Errorf("%w: pivoting takes host memory, though a GPU may do the work", qrlib.ErrUnsupported)
}

func (p *devicePlan[T]) Report() ([]qrlib.Status, *qrlib.Report, error) {
	if p.factors != nil {
		status, err := p.factors.Status()
		return status, nil, err
	}
	report, err := p.systems.Report()
	status, err := outcomes(p.batch, err)
	return status, report, err
}

func (p *devicePlan[T]) Close() error { return errors.Join(p.factors.Close(), p.systems.Close()) }
