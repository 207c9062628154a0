package qrlib

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Side says on which side of a product Q stands.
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
	return f.apply(ctx, side, false, c)
}

// ApplyQT is [Factorization.ApplyQ] with Qᵀ in place of Q.
func (f *Factorization[T]) ApplyQT(ctx context.Context, side Side, c *Batch[T]) (*Batch[T], error) {
	return f.apply(ctx, side, true, c)
}

func (f *Factorization[T]) apply(ctx context.Context, side Side, transposed bool, c *Batch[T]) (*Batch[T], error) {
	options, err := f.prepare(ctx)
	if err == nil {
		err = f.checkOperand(side, c)
	}
	if err != nil {
		return nil, err
	}
	b := c
	if side == Right { // C·Q = (Qᵀ·Cᵀ)ᵀ
		b, transposed = transpose(c), !transposed
	}
	if f.config.Positive && !transposed {
		b = b.Clone()
		f.eachFlip(func(matrix, i int) { negate(b.row(matrix, i)) })
	}
	x := newLike[T](b.Shape)
	arrays := operand.Arrays{operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes(), operand.B: b.bytes(), operand.X: x.bytes()}
	work := schedule.Job{Op: schedule.ApplyQ, Columns: b.N, Transposed: transposed}
	if _, err := perform(ctx, options, work, f.H.Shape, arrays); err != nil {
		return nil, err
	}
	if transposed {
		f.eachFlip(func(matrix, i int) { negate(x.row(matrix, i)) })
	}
	if side == Right {
		x = transpose(x)
	}
	return x, f.productError(c, x)
}

func (f *Factorization[T]) checkOperand(side Side, c *Batch[T]) error {
	if err := c.Validate(); err != nil {
		return err
	}
	length, what := c.M, "rows"
	if side == Right {
		length, what = c.N, "columns"
	} else if side != Left {
		return fmt.Errorf("%w: side %d is neither Left nor Right", ErrOption, side)
	}
	if c.Batch != f.H.Batch || length != f.H.M {
		return fmt.Errorf("%w: A is %v and C is %v, but C must have as many matrices, each of %d %s", ErrShape, f.H.Shape, c.Shape, f.H.M, what)
	}
	return nil
}

// productError tells the products that overflowed from those of bad operands.
func (f *Factorization[T]) productError(c, product *Batch[T]) error {
	status := make([]schedule.Status, c.Batch)
	for i := range status {
		switch {
		case cpu.Finite(product.Matrix(i)):
		case cpu.Finite(c.Matrix(i)) && cpu.Finite(f.Tau.Matrix(i)):
			status[i] = schedule.Overflow
		default:
			status[i] = schedule.NotFinite
		}
	}
	return statusError(status)
}

func transpose[T Float](b *Batch[T]) *Batch[T] {
	const tile = 32 // rows read at once, so that each line written is used up
	t := newLike[T](b.with(b.N, b.M))
	if len(t.Data) == 0 {
		return t
	}
	for matrix := range b.Batch {
		from, to := b.Matrix(matrix), t.Matrix(matrix)
		for top := 0; top < b.M; top += tile {
			for j := range b.N {
				for i := top; i < min(top+tile, b.M); i++ {
					to[j*b.M+i] = from[i*b.N+j]
				}
			}
		}
	}
	return t
}
