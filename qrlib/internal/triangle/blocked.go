package triangle

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	// gramAspect is the most columns for each row at which a Gram matrix pays. It also
	// bounds that matrix's memory.
	gramAspect = 4
	// firstPlainSteps follow the first round, and twice as many each later one. Where rounds
	// are short, the plain recurrence thus takes over after a few of them.
	firstPlainSteps = 4
	// reflectorBlock is the number of reflectors that are applied at once.
	reflectorBlock = 48
)

// goal is what is wanted of a pivoted factorization.
type goal bool

const (
	orderAlone   goal = false
	orderAndRest goal = true // R, and the right-hand sides times Qᵀ
)

// factorInRounds is columns.factor without a pass over the matrix for each pivot. A round
// takes as many pivots from the Gram matrix of what is left as its rounding allows, and then
// applies their reflectors in blocks. Noise is the relative error that the data have already.
func (w *Workspace) factorInRounds(ctx context.Context, p pivoting, noise float64, wanted goal) int {
	r, k := &w.r, 0
	for plainSteps := firstPlainSteps; r.suitsGram(k); plainSteps *= 2 {
		reached := w.gram.choosePivots(ctx, r, p, k, noise)
		if wanted == orderAlone && reached >= min(r.rows, r.n-1) {
			return r.steps()
		}
		w.gram.moveColumns(r, k)
		w.block.triangularize(ctx, r, k, reached)
		end := min(reached+plainSteps, r.steps())
		if k = r.factor(ctx, p, reached, end); k < end || wanted == orderAlone && r.isExhausted(k) {
			return k
		}
	}
	return r.factor(ctx, p, k, r.steps())
}

// suitsGram reports whether a round pays from step k on.
func (c *columns) suitsGram(k int) bool {
	return c.steps()-k >= blockedOrder && c.n-k <= gramAspect*(c.rows-k)
}

// isExhausted reports whether nothing is left from step k on that a reflector would act on.
func (c *columns) isExhausted(k int) bool {
	for j := k; j < c.n; j++ {
		if rest := c.at(j)[k:]; c.dot(rest, rest) > schedule.NegligibleSquare64 {
			return false
		}
	}
	return true
}

// triangularize takes the steps from first up to end with the columns as they stand.
func (b *blockReflector) triangularize(ctx context.Context, r *columns, first, end int) {
	for lo := first; lo < end && ctx.Err() == nil; lo += reflectorBlock {
		hi := min(lo+reflectorBlock, end)
		for k := lo; k < hi; k++ {
			r.makeReflector(k)
			r.reflectPlaces(k, k+1, hi)
		}
		b.apply(r, lo, hi)
	}
}

// blockReflector is the memory for a product of reflectors, I − V·T·Vᵀ.
type blockReflector struct{ transposed, v, t, overlaps, projected, weights buffer }

// apply multiplies the places from hi on by the reflectors from lo up to hi. As the
// columns C are stored in rows, that is Cᵀ −= Cᵀ·V·T·Vᵀ.
func (b *blockReflector) apply(c *columns, lo, hi int) {
	later := c.data.From(hi, lo)
	if later.Empty() {
		return
	}
	width, own := hi-lo, c.threads.Wide()
	transposed, v := b.transposed.Matrix(width, later.Cols), b.v.Matrix(later.Cols, width)
	for i := range width {
		row := transposed.Row(i)
		copy(row, c.at(lo + i)[lo:])
		clear(row[:i])
		row[i] = 1
	}
	own.Transpose(v, transposed)
	overlaps, t := b.overlaps.Matrix(width, width), b.t.Matrix(width, width)
	own.Multiply(product{C: overlaps, A: transposed, B: v, Alpha: 1})
	t.Clear()
	for j, tau := range c.tau[lo:hi] {
		for i := range j {
			t.Set(i, j, -tau*c.dot(t.Row(i)[i:j], overlaps.Row(j)[i:j]))
		}
		t.Set(j, j, tau)
	}
	projected, weights := b.projected.Matrix(later.Rows, width), b.weights.Matrix(later.Rows, width)
	c.threads.Split(later.Rows, later.Rows*later.Cols*width, func(w *worker, first, end int) {
		part, projected, weights := rowsOf(later, first, end), rowsOf(projected, first, end), rowsOf(weights, first, end)
		w.Multiply(product{C: projected, A: part, B: v, Alpha: 1})
		w.Multiply(product{C: weights, A: projected, B: t, Alpha: 1})
		w.Multiply(product{C: part, A: weights, B: transposed, Alpha: -1, Add: true})
	})
}

// depth is the number of rows under which the places from lo up to hi hold only zeros.
func (c *columns) depth(lo, hi int) (rows int) {
	for j := hi - 1; j >= lo; j-- {
		column, end := c.at(j), c.rows
		for end > rows && column[end-1] == 0 {
			end--
		}
		rows = end
	}
	return rows
}
