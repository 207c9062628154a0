package qrlib

import (
	"cmp"
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// Side says on which side of a product Q, or a triangle, stands.
type Side int

// The sides.
const (
	Left  Side = iota // Q·C
	Right             // C·Q
)

// ApplyQ returns Q·C or C·Q for each matrix of c, where Q is the full M×M factor,
// without forming Q. From the left C must have M rows, and from the right M
// columns. A product that is not finite is listed in a [*MatrixError].
func (f *Factorization[T]) ApplyQ(ctx context.Context, side Side, c *Batch[T]) (*Batch[T], error) {
	return f.apply(ctx, side, NoTrans, c)
}

// ApplyQT is [Factorization.ApplyQ] with Qᵀ in place of Q.
func (f *Factorization[T]) ApplyQT(ctx context.Context, side Side, c *Batch[T]) (*Batch[T], error) {
	return f.apply(ctx, side, Trans, c)
}

func (f *Factorization[T]) apply(ctx context.Context, side Side, trans Transpose, c *Batch[T]) (*Batch[T], error) {
	options, err := f.prepare(ctx)
	if err = cmp.Or(err, c.Validate()); err != nil {
		return nil, err
	}
	job, err := applyQJob(side, trans, f.H.Shape, c.Shape)
	if err != nil {
		return nil, err
	}
	// With a positive diagonal Q is H's times a diagonal of signs, which meets C
	// first in Q·C and C·Qᵀ, and last in the other two.
	signsFirst := (side == Left) == (trans == NoTrans)
	if f.config.Positive && signsFirst {
		c = c.Clone()
		f.flipSigns(side, c)
	}
	inputs := operand.Arrays{operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes(), operand.B: c.bytes()}
	x, err := compute[T](ctx, options, job, f.H.Shape, inputs, c.Shape)
	if x != nil && !signsFirst {
		f.flipSigns(side, x)
	}
	return x, err
}

// flipSigns negates the rows of c, from the left, or its columns, where Q's columns
// differ in sign from H's.
func (f *Factorization[T]) flipSigns(side Side, c *Batch[T]) {
	f.eachFlip(func(matrix, k int) {
		if side == Left {
			negate(c.row(matrix, k))
			return
		}
		for i := range c.M {
			negate(c.row(matrix, i)[k : k+1])
		}
	})
}
