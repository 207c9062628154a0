package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Operation names something that a schedule does, for [DescribeOperation] and [ProfileOperation].
type Operation string

// The operations, with the inputs of each.
const (
	OpFactor        Operation = "factor"         // A: [Factor]
	OpQR            Operation = "qr"             // A: [QR]
	OpPivot         Operation = "pivot"          // A: the search for the order under [WithPivoting], which on a CPU mostly factors A·P too
	OpSolve         Operation = "solve"          // A, B: [LeastSquares]
	OpFormQ         Operation = "form-q"         // H, tau: [Factorization.Q]
	OpApplyQ        Operation = "apply-q"        // H, tau, B: [Factorization.ApplyQ] from the left
	OpApplyQT       Operation = "apply-qt"       // H, tau, B: [Factorization.ApplyQT] from the left
	OpSolveFactored Operation = "solve-factored" // H, tau, B: [Factorization.Solve]

	OpMultiply        Operation = "multiply"         // A, B: [Multiply] without transposes
	OpSolveTriangular Operation = "solve-triangular" // R, B: [SolveTriangular] from the left, without a transpose
)

// Operations lists every operation.
func Operations() []Operation {
	return []Operation{OpFactor, OpQR, OpPivot, OpSolve, OpFormQ, OpApplyQ, OpApplyQT, OpSolveFactored, OpMultiply, OpSolveTriangular}
}

func operationOf(job schedule.Job) Operation {
	if job.Op == schedule.ApplyQ && job.Transposed {
		return OpApplyQT
	}
	return Operation(job.Op.String())
}

// job checks the operation, and the columns of its Q or B.
func (o Operation) job(c config, shape Shape, columns int) (schedule.Job, error) {
	op, known := schedule.OpNamed(string(o))
	if o == OpApplyQT {
		op, known = schedule.ApplyQ, true
	}
	if !known {
		return schedule.Job{}, fmt.Errorf("%w: unknown operation %q; choose from %v", ErrOption, o, Operations())
	}
	if err := shape.with(shape.M, columns).check(); err != nil {
		return schedule.Job{}, err
	}
	if op == schedule.FormQ && (columns < shape.K() || columns > shape.M) {
		return schedule.Job{}, fmt.Errorf("%w: the Q of %v has from %d to %d columns, not %d", ErrShape, shape, shape.K(), shape.M, columns)
	}
	if op == schedule.SolveTriangular {
		return triangularJob(Left, NoTrans, shape, shape.with(shape.N, columns))
	}
	job := c.Job(op, schedule.Shape(shape), columns)
	job.Transposed = o == OpApplyQT
	return job, nil
}

// ProfileOperation runs an operation on the device of its inputs, into temporary
// buffers, and times each step. The inputs are those that the [Operation] lists, in
// that order. OpFormQ forms the thin Q.
func ProfileOperation[T Float](ctx context.Context, op Operation, inputs []*Buffer[T], options ...Option) (*Profile, error) {
	if len(inputs) == 0 || inputs[0] == nil {
		return nil, fmt.Errorf("%w: operation %s has no input", ErrShape, op)
	}
	var r resident[T]
	shape, columns := inputs[0].Shape(), inputs[len(inputs)-1].Shape().N // of B, or of tau
	if err := cmp.Or(checkContext(ctx), r.configure(inputs[0].Device(), shape, options)); err != nil {
		return nil, err
	}
	job, err := op.job(r.config, shape, columns)
	if err != nil {
		return nil, err
	}
	p, err := r.add(ctx, job)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var names []operand.Name
	for _, o := range p.arguments {
		if o.Role == operand.Input {
			names = append(names, o.Name)
		}
	}
	if len(inputs) != len(names) {
		return nil, fmt.Errorf("%w: operation %s takes the inputs %v, not %d of them", ErrShape, op, names, len(inputs))
	}
	return r.profile(ctx, p, slices.Clip(inputs)...)
}
