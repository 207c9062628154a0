package triangle

import (
	"context"
	"math"
)

// With the dependent unit columns written as combinations Z of the kept ones, and D the
// weights, the solutions are the x for which [I Z]·D·x = y. The shortest lies in the
// span of those constraints' rows, and is orthogonal to their null space. This file
// factors a basis of whichever has fewer dimensions. Its rows can differ in size
// without limit, so they are pivoted too. Vectors are in the order of R's places.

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
		for i := range rank {
			row := g.at(i)
			row[i] = r.weight(i)
			for j := rank; j < r.n; j++ {
				row[j] = r.at(j)[i] * r.weight(j)
			}
		}
	}
	g.normalize()
	g.factor(ctx, pivoting{tolerance: -1, weighted: true, rows: true})
}

// shortest returns the x of least norm for one y.
func (w *Workspace) shortest(y []float64) []float64 {
	r, g := &w.r, &w.basis
	w.y, w.z = resize(w.y, r.n), resize(w.z, r.n)
	x, step := w.y, w.z // the step's entries are in the order of the basis's rows
	if !byNullSpace(r.n, len(y)) {
		for i, constraint := range g.order {
			step[i] = math.Ldexp(y[constraint]/g.lengths[constraint], -g.exponents[constraint])
		}
		g.substituteTransposed(step[:g.n])
		g.addProduct(x, step)
		return x
	}
	// Solve with the kept columns alone, and take out the part in the null space. That can
	// cancel most of the digits, so a second round solves for what the first has missed.
	for range 2 {
		for i, place := range g.rowOrder {
			if step[i] = 0; place < len(y) {
				step[i] = r.unmet(place, x, y) / r.weight(place)
			}
		}
		for k := range g.n {
			g.reflect(k, step)
		}
		clear(step[:g.n])
		g.addProduct(x, step)
	}
	return x
}

// unmet is entry i of y − [I Z]·D·x.
func (c *columns) unmet(i int, x, y []float64) float64 {
	rest := y[i] - c.weight(i)*x[i]
	for j := len(y); j < c.n; j++ {
		rest -= c.at(j)[i] * c.weight(j) * x[j]
	}
	return rest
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
