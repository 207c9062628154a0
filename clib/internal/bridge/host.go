package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/qrlab/qrlab/qrlib"
)

// hostPlan works on host memory, through qrlib's calls on host data. Those keep
// their own workspaces from one call to the next.
type hostPlan[T qrlib.Float] struct {
	Problem
	rhs int

	mutex  sync.Mutex
	latest []qrlib.Status // nil before the first call
	report *qrlib.Report
}

func newHostPlan[T qrlib.Float](device *qrlib.Device, problem Problem, rhs int) (Plan, error) {
	if min(problem.Batch, problem.M, problem.N) < 0 {
		return nil, fmt.Errorf("%w: the shape %v has a negative size", ErrArgument, problem.Shape)
	}
	problem.Options = append(slices.Clip(problem.Options), qrlib.WithDevice(device))
	return &hostPlan[T]{Problem: problem, rhs: rhs}, nil
}

func (p *hostPlan[T]) operand(name string, view qrlib.View, rows, columns int) matrices[T] {
	return matrices[T]{name, view, qrlib.Shape{Batch: p.Batch, M: rows, N: columns}}
}

// call checks the operands, of which the first is A, and gives A to work. Work
// must return a *qrlib.MatrixError only after it has written its results.
func (p *hostPlan[T]) call(stream uintptr, operands []matrices[T], work func(a *qrlib.Batch[T]) error) error {
	if stream != 0 {
		return fmt.Errorf("%w: a stream was given, but the plan is for host memory; set QRLAB_DEVICE_MEMORY", ErrArgument)
	}
	for _, o := range operands {
		if err := o.check(); err != nil {
			return err
		}
	}
	a, err := operands[0].read()
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	err = work(a)
	p.latest, _ = outcomes(p.Batch, err) // none, after a failure of the whole call
	return err
}

// failed reports whether an error comes without results.
func failed(err error) bool { return err != nil && !errors.As(err, new(*qrlib.MatrixError)) }

func (p *hostPlan[T]) Factor(a, h, tau qrlib.View, stream uintptr) error {
	if p.rhs != noSystems {
		return errNotForFactors
	}
	toH, toTau := p.operand("h", h, p.M, p.N), p.operand("tau", tau, 1, p.K())
	return p.call(stream, []matrices[T]{p.operand("a", a, p.M, p.N), toH, toTau}, func(a *qrlib.Batch[T]) error {
		f, err := qrlib.Factor(context.Background(), a, p.Options...)
		if !failed(err) {
			toH.write(f.H)
			toTau.write(f.Tau)
		}
		return err
	})
}

func (p *hostPlan[T]) QR(a, q, r qrlib.View, stream uintptr) error {
	if p.rhs != noSystems {
		return errNotForFactors
	}
	inner, factors := p.K(), qrlib.QR[T]
	if p.FullQ && p.M > p.N {
		inner, factors = p.M, fullQR[T]
	}
	toQ, toR := p.operand("q", q, p.M, inner), p.operand("r", r, inner, p.N)
	return p.call(stream, []matrices[T]{p.operand("a", a, p.M, p.N), toQ, toR}, func(a *qrlib.Batch[T]) error {
		q, r, err := factors(context.Background(), a, p.Options...)
		if !failed(err) {
			toQ.write(q)
			toR.write(r)
		}
		return err
	})
}

func fullQR[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options ...qrlib.Option) (q, r *qrlib.Batch[T], err error) {
	f, badMatrices := qrlib.Factor(ctx, a, options...)
	if failed(badMatrices) {
		return nil, nil, badMatrices
	}
	q, err = f.FullQ(ctx)
	return q, f.FullR(), cmp.Or(err, badMatrices)
}

func (p *hostPlan[T]) LeastSquares(a, b, x qrlib.View, stream uintptr) error {
	if p.rhs == noSystems {
		return errNotForSystems
	}
	fromB, toX := p.operand("b", b, p.M, p.rhs), p.operand("x", x, p.N, p.rhs)
	return p.call(stream, []matrices[T]{p.operand("a", a, p.M, p.N), fromB, toX}, func(a *qrlib.Batch[T]) error {
		b, err := fromB.read()
		if err != nil {
			return err
		}
		solution, err := qrlib.LeastSquares(context.Background(), a, b, p.Options...)
		if !failed(err) {
			toX.write(solution.X)
			report := solution.Report // a copy, which does not keep X alive
			p.report = &report
		}
		return err
	})
}

func (p *hostPlan[T]) Pivot(a qrlib.View) (order [][]int, rank []int, err error) {
	if p.rhs != noSystems {
		return nil, nil, errNotForFactors
	}
	err = p.call(0, []matrices[T]{p.operand("a", a, p.M, p.N)}, func(a *qrlib.Batch[T]) error {
		f, err := qrlib.Factor(context.Background(), a, append(slices.Clip(p.Options), qrlib.WithPivoting())...)
		if !failed(err) {
			order, rank = f.Perm, f.Rank
		}
		return err
	})
	return order, rank, err
}

func (p *hostPlan[T]) Report() ([]qrlib.Status, *qrlib.Report, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.latest == nil {
		return nil, nil, fmt.Errorf("%w: the plan has no finished call to report on", ErrArgument)
	}
	return p.latest, p.report, nil
}

func (p *hostPlan[T]) Close() error { return nil }
