package qrlib

import (
	"cmp"
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Factor computes A = Q·R for each matrix of the batch. It takes any shape.
//
// If some matrices hold NaN or Inf, or have an R too large for T, it returns the
// factorization together with a [*MatrixError] that lists them.
func Factor[T Float](ctx context.Context, a *Batch[T], options ...Option) (*Factorization[T], error) {
	c, err := configureCall[T](ctx, options)
	if err != nil {
		return nil, err
	}
	return factor(ctx, c, a)
}

func factor[T Float](ctx context.Context, c config, a *Batch[T]) (*Factorization[T], error) {
	if err := checkInput(a); err != nil {
		return nil, err
	}
	f := &Factorization[T]{config: c, status: make([]schedule.Status, a.Batch)}
	f.H, f.Tau = newResult[T](c, a.Shape), newLike[T](a.with(1, a.K()))
	fill := f.factorInOrder
	if c.Pivot {
		fill = f.factorPivoted
	}
	if err := fill(ctx, a); err != nil {
		return nil, err
	}
	voidNotFinite(f.status, f.H, f.Tau)
	return f, statusError(f.status)
}

// factorInOrder fills H and Tau, taking the columns as they stand.
func (f *Factorization[T]) factorInOrder(ctx context.Context, a *Batch[T]) (err error) {
	f.schedule, err = perform(ctx, f.config, schedule.Job{Op: schedule.Factor}, a.Shape, f.arrays(a))
	return err
}

// arrays are the operands of a factorization of a into f.
func (f *Factorization[T]) arrays(a *Batch[T]) operand.Arrays {
	return operand.Arrays{operand.A: a.bytes(), operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes(), operand.Status: operand.Bytes(f.status)}
}

// QR returns the thin factors of each M×N matrix: Q is M×K with orthonormal
// columns and R is K×N and upper triangular, where K is min(M, N). On a GPU it
// is faster than [Factor] followed by [Factorization.Q], since H stays there.
//
// It does not take [WithPivoting], having no way to return the order.
func QR[T Float](ctx context.Context, a *Batch[T], options ...Option) (q, r *Batch[T], err error) {
	c, err := configureCall[T](ctx, options)
	if err != nil {
		return nil, nil, err
	}
	q, r, status, err := thinQR(ctx, c, a)
	if err != nil {
		return nil, nil, err
	}
	return q, r, statusError(status)
}

func thinQR[T Float](ctx context.Context, c config, a *Batch[T]) (q, r *Batch[T], status []schedule.Status, err error) {
	if err := cmp.Or(checkInput(a), refusePivoting(c, "QR")); err != nil {
		return nil, nil, nil, err
	}
	q, r, status = newResult[T](c, a.with(a.M, a.K())), newResult[T](c, a.with(a.K(), a.N)), make([]schedule.Status, a.Batch)
	arrays := operand.Arrays{operand.A: a.bytes(), operand.Q: q.bytes(), operand.R: r.bytes(), operand.Status: operand.Bytes(status)}
	if _, err := perform(ctx, c, c.Job(schedule.QR, schedule.Shape(a.Shape), 0), a.Shape, arrays); err != nil {
		return nil, nil, nil, err
	}
	voidNotFinite(status, q, r)
	return q, r, status, nil
}

// checkInput also makes sure that a status for each matrix fits in memory, which
// the data does not show when the matrices are empty.
func checkInput[T Float](a *Batch[T]) error {
	if err := a.Validate(); err != nil {
		return err
	}
	return checkHostSize[float32](a.with(1, 1))
}

// newLike makes a batch that is no larger than one that exists.
func newLike[T Float](shape Shape) *Batch[T] { return &Batch[T]{shape, make([]T, shape.elements())} }

// voidNotFinite fills with NaN the results of the matrices that held NaN or Inf,
// so that they cannot pass for valid.
func voidNotFinite[T Float](status []schedule.Status, results ...*Batch[T]) {
	for i, flags := range status {
		if statusOf(flags) != NotFinite {
			continue
		}
		for _, result := range results {
			fillWithNaN(result.Matrix(i))
		}
	}
}
