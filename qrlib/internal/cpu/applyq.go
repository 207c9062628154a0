package cpu

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// factors is a batch in the form of geqrf, and what may work on it.
type factors[T Float] struct {
	shape   schedule.Shape
	h, tau  []T
	threads int
	path    string
}

// applyQ sets X to Q·B or Qᵀ·B.
func (q factors[T]) applyQ(ctx context.Context, j job.Job, arrays job.Arrays[T]) error {
	return q.each(ctx, j.Columns, func(a *applier[T], matrix int) error {
		c := q.matrix(arrays.X, matrix, j.Columns)
		copy(c.Data, q.matrix(arrays.B, matrix, j.Columns).Data)
		return a.apply(c, j.Transposed, false)
	})
}

// formQR writes the first columns of each Q and, for job.QR, the R that goes with them.
func (q factors[T]) formQR(ctx context.Context, j job.Job, arrays job.Arrays[T]) error {
	return q.each(ctx, j.Columns, func(a *applier[T], matrix int) error {
		c := q.matrix(arrays.Q, matrix, j.Columns)
		clear(c.Data)
		for i := range j.Columns {
			c.Set(i, i, 1)
		}
		if j.Op == job.QR {
			r := dense.Wrap(arrays.R[matrix*j.Columns*a.h.Cols:], j.Columns, a.h.Cols)
			for i := range r.Rows {
				row := r.Row(i)
				clear(row[:i])
				copy(row[i:], a.h.Row(i)[i:])
				if j.Positive && row[i] < 0 {
					c.Set(i, i, -1)
					for at := i; at < len(row); at++ {
						row[at] = -row[at]
					}
				}
			}
		}
		return a.apply(c, false, true)
	})
}

func (q factors[T]) matrix(batch []T, matrix, columns int) dense.Matrix[T] {
	return dense.Wrap(batch[matrix*q.shape.M*columns:], q.shape.M, columns)
}

// applier is a frame whose h and tau are finished, with more scratch.
type applier[T Float] struct {
	*frame[T]
	rhs      dense.Buffer[T]
	triangle triangle.Workspace
}

// apply goes through the reflectors in blocks. If c starts as a diagonal matrix, a
// block leaves the columns before its own as they are.
func (a *applier[T]) apply(c dense.Matrix[T], transposed, fromIdentity bool) error {
	width := applyWidth(c.Rows, c.Cols)
	blocks := ceilDiv(len(a.tau), width)
	for b := range blocks {
		if !transposed {
			b = blocks - 1 - b
		}
		lo, first := b*width, 0
		if fromIdentity {
			first = lo
		}
		if width == 1 {
			a.applyReflector(lo, c.From(lo, first))
			continue
		}
		a.applyBlock(lo, min(width, len(a.tau)-lo), c.From(lo, first), transposed)
		if err := a.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// applyWidth is the number of reflectors applied at once. A wider block costs
// more to gather and passes over C less often; a tiny C is best left to loops.
func applyWidth(rows, columns int) int {
	switch {
	case rows*columns <= 128:
		return 1
	case columns <= 64:
		return 16
	case columns <= 512:
		return 32
	}
	return 64
}

func (a *applier[T]) applyReflector(k int, c dense.Matrix[T]) {
	if a.tau[k] == 0 {
		return
	}
	v := a.h.Data[k*a.h.Stride+k:]
	for j := range c.Cols {
		sum := float64(c.Data[j])
		for i := 1; i < c.Rows; i++ {
			sum += float64(v[i*a.h.Stride]) * float64(c.At(i, j))
		}
		w := T(float64(a.tau[k]) * sum)
		c.Data[j] -= w
		for i := 1; i < c.Rows; i++ {
			c.Data[i*c.Stride+j] -= w * v[i*a.h.Stride]
		}
	}
}

// applyBlock computes C −= V·T·VᵀC, with Tᵀ for Qᵀ.
func (a *applier[T]) applyBlock(lo, width int, c dense.Matrix[T], transposed bool) {
	v, t := a.vBuffer.Matrix(c.Rows, width), a.tBuffer.Matrix(width, width)
	a.Copy(v, a.h.Sub(lo, lo, c.Rows, width))
	unitLower(v)
	a.formT(t, v, a.tau[lo:lo+width])

	projected, w := a.first.Matrix(width, c.Cols), a.second.Matrix(width, c.Cols)
	a.project(projected, v, c)
	a.Multiply(dense.Product[T]{C: w, A: t, B: projected, Alpha: 1, TransposeA: transposed})
	a.subtract(c, v, w)
}
