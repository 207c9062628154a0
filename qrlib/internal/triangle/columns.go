package triangle

import (
	"math"
	"slices"
)

// blockedOrder is the number of rows and columns from which blocks and threads pay.
// Smaller matrices take the plain recurrences, which allocate nothing.
const blockedOrder = 96

// columns is a matrix stored by columns of unit length. The first n can be pivoted;
// the rest are right-hand sides.
type columns struct {
	factors[float64]
	// Column j was lengths[j]·2^exponents[j] long before normalize. Kept apart, neither overflows.
	lengths   []float64
	exponents []int
	unit      int // the weights are the lengths in a common unit, 2^unit
}

// reset leaves the entries as it finds them.
func (c *columns) reset(rows, n, extra int) {
	c.factors.reset(rows, n, extra)
	c.lengths, c.exponents = resize(c.lengths, n+extra), resize(c.exponents, n+extra)
}

// tops views the first rows of the columns from a place on.
func (c *columns) tops(first, rows int) matrix {
	m := rowsOf(c.data, first, len(c.order))
	m.Cols = rows
	return m
}

// load copies the top rows of some matrices into c, side by side, as unit columns. Those
// of the first can be pivoted. It reports whether every entry is finite.
func load[T Float](c *columns, rows int, left, right Scaled[T]) bool {
	c.reset(rows, left.Columns, right.Columns)
	for side, s := range [...]*Scaled[T]{&left, &right} {
		first := side * left.Columns
		if rows < blockedOrder || s.Columns < blockedOrder {
			loadColumns(c, first, *s, 0, s.Columns)
		} else {
			shareLoading(c, first, *s)
		}
	}
	return c.weigh()
}

func shareLoading[T Float](c *columns, first int, s Scaled[T]) {
	c.threads.Split(s.Columns, c.rows*s.Columns, func(_ *worker, lo, hi int) { loadColumns(c, first, s, lo, hi) })
}

// loadColumns puts the columns of s from lo up to hi in the places that are first further on.
func loadColumns[T Float](c *columns, first int, s Scaled[T], lo, hi int) {
	const tile = 32 // rows and columns at once, so that each cache line is used up
	for ; lo < hi; lo += tile {
		end := min(lo+tile, hi)
		for top := 0; top < c.rows; top += tile {
			for j := lo; j < end; j++ {
				if bottom := min(top+tile, s.height(j, c.rows)); top < bottom {
					gather(c.at(first + j)[top:bottom], s.Data[top*s.Columns:], s.Columns, j)
				}
			}
		}
		for j := lo; j < end; j++ {
			height := s.height(j, c.rows)
			clear(c.at(first + j)[height:])
			length, exponent := c.makeUnit(c.at(first + j)[:height])
			c.lengths[first+j], c.exponents[first+j] = length, exponent-s.exponent(j)
		}
	}
}

// gather copies the top of one column of a row-major matrix.
func gather[T Float](to []float64, from []T, stride, column int) {
	for i := range to {
		to[i] = float64(from[i*stride+column])
	}
}

// normalize gives each nonzero column unit length, and sets the weights.
func (c *columns) normalize() {
	for j := range c.order {
		c.lengths[j], c.exponents[j] = c.makeUnit(c.at(j))
	}
	c.weigh()
}

// weigh sets the weights from the lengths. It reports whether those are finite.
func (c *columns) weigh() (finite bool) {
	least, most := math.MaxInt32, math.MinInt32
	for j := range c.n {
		if c.lengths[j] > 0 {
			least, most = min(least, c.exponents[j]), max(most, c.exponents[j])
		}
	}
	c.unit = (least + most) / 2 // which leaves the most room on both sides
	for j := range c.n {
		c.weights[j] = min(ldexp(c.lengths[j], c.exponents[j]-c.unit), math.MaxFloat64)
	}
	return !slices.ContainsFunc(c.lengths, notFinite)
}

// heaviest is the largest weight.
func (c *columns) heaviest() (weight float64) {
	for _, w := range c.weights {
		weight = max(weight, w)
	}
	return weight
}
