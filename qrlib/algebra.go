package qrlib

import (
	"cmp"
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Transpose says whether a matrix enters an operation as it is, or transposed.
type Transpose bool

// The two ways in which a matrix X can enter, written op(X).
const (
	NoTrans Transpose = false // X
	Trans   Transpose = true  // Xᵀ
)

// of is the shape of op(X).
func (t Transpose) of(x Shape) Shape {
	if t == Trans {
		return x.with(x.N, x.M)
	}
	return x
}

// Multiply returns op(A)·op(B) for each matrix of a and the one of b beside it. It
// has the accuracy of T at any length of the sums; the options that choose an
// algorithm or a precision do not apply. A product that is not finite is listed
// in a [*MatrixError].
func Multiply[T Float](ctx context.Context, transA, transB Transpose, a, b *Batch[T], options ...Option) (*Batch[T], error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, checkNamed("A", a), checkNamed("B", b)); err != nil {
		return nil, err
	}
	job, err := multiplyJob(transA, transB, a.Shape, b.Shape)
	if err != nil {
		return nil, err
	}
	arrays := operand.Arrays{operand.A: a.bytes(), operand.B: b.bytes()}
	return compute[T](ctx, c, job, a.Shape, arrays, a.with(transA.of(a.Shape).M, job.Columns))
}

// SolveTriangular returns the X of op(R)·X = B, from the left, or of X·op(R) = B, from
// the right, for each matrix of r and the one of b beside it. R is the upper
// triangle of a square or tall matrix. The rest is ignored, so r may be the H of a
// factorization. The options are as for [Multiply].
//
// An R with a zero on its diagonal, and an X that is not finite, are listed in a
// [*MatrixError]. There is no warning of an R that is nearly singular: for that,
// use [Factorization.Solve].
func SolveTriangular[T Float](ctx context.Context, side Side, trans Transpose, r, b *Batch[T], options ...Option) (*Batch[T], error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, checkNamed("R", r), checkNamed("B", b)); err != nil {
		return nil, err
	}
	job, err := triangularJob(side, trans, r.Shape, b.Shape)
	if err != nil {
		return nil, err
	}
	return compute[T](ctx, c, job, r.Shape, operand.Arrays{operand.R: r.bytes(), operand.B: b.bytes()}, b.Shape)
}

// compute does a job on host data whose one result is X, in the arithmetic of T.
func compute[T Float](ctx context.Context, c config, job schedule.Job, shape Shape, inputs operand.Arrays, result Shape) (*Batch[T], error) {
	x, err := allocate[T](result)
	if err != nil {
		return nil, err
	}
	status := make([]schedule.Status, shape.Batch)
	inputs[operand.X], inputs[operand.Status] = x.bytes(), operand.Bytes(status)
	automatic := c.Automatic()
	automatic.Progress = c.Progress
	if _, err := perform(ctx, automatic, job, shape, inputs); err != nil {
		return nil, err
	}
	return x, statusError(status)
}

// checkNamed is checkInput for one of several arguments.
func checkNamed[T Float](name string, b *Batch[T]) error {
	if err := checkInput(b); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func multiplyJob(transA, transB Transpose, a, b Shape) (schedule.Job, error) {
	left, right := transA.of(a), transB.of(b)
	job := schedule.Job{Op: schedule.Multiply, Columns: right.N, Transposed: bool(transA), TransposedB: bool(transB)}
	mark := map[Transpose]string{Trans: "ᵀ"}
	switch {
	case a.Batch != b.Batch:
		return job, fmt.Errorf("%w: A is %v and B is %v, but they must have as many matrices", ErrShape, a, b)
	case left.N != right.M:
		return job, fmt.Errorf("%w: A is %v and B is %v, so A%s has %d columns and B%s has %d rows, but a product needs as many of each",
			ErrShape, a, b, mark[transA], left.N, mark[transB], right.M)
	}
	return job, b.check()
}

func triangularJob(side Side, trans Transpose, r, b Shape) (schedule.Job, error) {
	if r.M < r.N {
		return schedule.Job{}, fmt.Errorf("%w: R is %v, but it must be square or tall; LeastSquares solves a wide system", ErrShape, r)
	}
	job, err := sidedJob(schedule.SolveTriangular, side, trans, r.with(r.N, r.N), b)
	if err != nil {
		return job, fmt.Errorf("R is %v and B is %v: %w", r, b, err)
	}
	return job, nil
}

func applyQJob(side Side, trans Transpose, h, c Shape) (schedule.Job, error) {
	job, err := sidedJob(schedule.ApplyQ, side, trans, h.with(h.M, h.M), c)
	if err != nil {
		return job, fmt.Errorf("A is %v and C is %v: %w", h, c, err) //nolint:staticcheck // it is a name
	}
	return job, nil
}

// sidedJob is an operation that puts square matrices on one side of others.
func sidedJob(op schedule.Op, side Side, trans Transpose, square, other Shape) (schedule.Job, error) {
	job := schedule.Job{Op: op, Columns: other.N, Transposed: bool(trans), Right: side == Right}
	length, what := other.M, "rows"
	if side == Right {
		job.Columns, length, what = other.M, other.N, "columns"
	} else if side != Left {
		return job, fmt.Errorf("%w: side %d is neither Left nor Right", ErrOption, side)
	}
	if other.Batch != square.Batch || length != square.M {
		return job, fmt.Errorf("%w: the second must have as many matrices, each of %d %s", ErrShape, square.M, what)
	}
	return job, other.check()
}
