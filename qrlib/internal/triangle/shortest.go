package triangle

import (
	"context"
	"math"
	"slices"
)

// With the dependent unit columns written as combinations Z of the kept ones, and D the
// weights, the solutions are the x for which [I Z]·D·x = y. The shortest lies in the
// span of those constraints' rows, and is orthogonal to their null space. This file
// factors a basis of whichever has fewer dimensions. Its rows can differ in size
// without limit, and are then pivoted too. Vectors are in the order of R's places.

// byNullSpace reports which basis is the smaller.
func byNullSpace(n, rank int) bool { return n-rank < rank }

// prepareShortest factors the basis.
func (w *Workspace) prepareShortest(ctx context.Context, rank int, tolerance Tolerances) {
	r, g := &w.r, &w.basis
	for j := rank; j < r.n; j++ {
		for i, z := range r.at(j)[:rank] {
			// Left in, the noise of a long column would stand in for a short one.
			if math.Abs(z) <= tolerance.Noise {
				r.at(j)[i] = 0
			}
		}
	}
	if byNullSpace(r.n, rank) {
		g.reset(r.n, r.n-rank, 0)
		g.data.Clear()
		for j := rank; j < r.n; j++ {
			null := g.at(j - rank)
			null[j] = 1
			for i, z := range r.at(j)[:rank] {
				if z != 0 {
					null[i] = -z * r.weight(j) / r.weight(i)
				}
			}
		}
	} else {
		g.reset(r.n, rank, 0)
		g.data.Clear()
		for i := range rank {
			row := g.at(i)
			row[i] = r.weight(i)
			for j := rank; j < r.n; j++ {
				row[j] = r.at(j)[i] * r.weight(j)
			}
		}
	}
	g.normalize()
	if g.steps() >= blockedOrder && r.hasEvenWeights(tolerance.Noise) {
		w.lazy.block.triangularize(ctx, &g.factors)
	} else {
		g.factor(ctx, pivoting{tolerance: -1, weighted: true, rows: true}, 0)
	}
}

// hasEvenWeights reports whether the basis can do without pivoting. The rounding of its heaviest
// row then falls on the lightest, and must stay near the noise that the data have already.
func (c *columns) hasEvenWeights(noise float64) bool {
	const rounding, allowance = 0x1p-53, 4
	return c.heaviest()*rounding < allowance*noise*slices.Min(c.weights)
}

// shortest returns the x of least norm for each y.
func (w *Workspace) shortest(y matrix) matrix {
	n := w.r.n
	x, steps := w.vectors.Matrix(y.Rows, n), w.steps.Matrix(y.Rows, 2*n)
	if n < blockedOrder {
		w.shortenEach(x, y, steps, 0, y.Rows)
	} else {
		w.r.threads.Split(y.Rows, y.Rows*n*w.basis.n, func(_ *worker, lo, hi int) { w.shortenEach(x, y, steps, lo, hi) })
	}
	return x
}

func (w *Workspace) shortenEach(x, y, scratch matrix, lo, hi int) {
	for p := lo; p < hi; p++ {
		clear(x.Row(p))
		clear(scratch.Row(p))
		w.shorten(x.Row(p), y.Row(p), scratch.Row(p)[:x.Cols], scratch.Row(p)[x.Cols:][:y.Cols])
	}
}

// shorten finds one x, from zero. Step and unmet are scratch. The step's entries are in
// the order of the basis's rows.
func (w *Workspace) shorten(x, y, step, unmet []float64) {
	r, g := &w.r, &w.basis
	if !byNullSpace(r.n, len(y)) {
		for i, constraint := range g.order {
			step[i] = ldexp(y[constraint]/g.lengths[constraint], -g.exponents[constraint])
		}
		g.substituteTransposedPlainly(asMatrix(step[:g.n]), 0, g.n)
		g.addProduct(x, step)
		return
	}
	// Solve with the kept columns alone, and take out the part in the null space. That can
	// cancel most of the digits, so a second round solves for what the first has missed.
	for range 2 {
		r.findUnmet(unmet, x, y)
		for i, place := range g.rowOrder {
			if step[i] = 0; place < len(y) {
				step[i] = unmet[place] / r.weight(place)
			}
		}
		for k := range g.n {
			g.reflect(k, step)
		}
		clear(step[:g.n])
		g.addProduct(x, step)
	}
}

// findUnmet computes y − [I Z]·D·x.
func (c *columns) findUnmet(unmet, x, y []float64) {
	for i := range y {
		unmet[i] = y[i] - c.weight(i)*x[i]
	}
	for j := len(y); j < c.n; j++ {
		c.addMultiple(unmet, -c.weight(j)*x[j], c.at(j)[:len(y)])
	}
}

// addProduct is x += Q·step, with the rows put back in their first order. It destroys step.
func (c *columns) addProduct(x, step []float64) {
	for k := c.n - 1; k >= 0; k-- {
		c.reflect(k, step)
	}
	for i, row := range c.rowOrder {
		x[row] += step[i]
	}
}
