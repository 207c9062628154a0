package triangle

import (
	"context"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// pivoting says how factor chooses its pivots.
type pivoting struct {
	tolerance float64 // stop at a pivot that is no larger
	tie       float64 // take the first column within this fraction of the largest
	weighted  bool    // compare norms in the units from before normalize, as the weights give them
	rows      bool    // also bring the pivot column's largest entry to the top
}

// factor is Householder QR with column pivoting. It returns the number of
// steps taken. Norms are summed afresh at each step: updating them cancels
// badly just where the rank is decided.
func (c *columns) factor(ctx context.Context, p pivoting) int {
	for j := range c.n {
		c.setKey(j, dot(c.at(j), c.at(j)), p.weighted)
	}
	steps := min(c.rows, c.n)
	for k := range steps {
		largest := slices.Max(c.keys[k:])
		if !(largest > p.tolerance) || ctx.Err() != nil {
			return k
		}
		best := k + slices.IndexFunc(c.keys[k:], func(key float64) bool { return key >= largest*(1-p.tie) })
		c.order[k], c.order[best] = c.order[best], c.order[k]
		if p.rows {
			c.raiseLargestRow(k)
		}
		c.makeReflector(k)
		for j := k + 1; j < len(c.order); j++ {
			if square := c.reflect(k, c.at(j)); j < c.n {
				c.setKey(j, square, p.weighted)
			}
		}
	}
	return steps
}

func (c *columns) setKey(j int, square float64, weighted bool) {
	c.keys[j] = math.Sqrt(square)
	if weighted {
		c.keys[j] *= c.weight(j)
	}
}

func (c *columns) raiseLargestRow(k int) {
	column, best := c.at(k), k
	for i := k + 1; i < c.rows; i++ {
		if math.Abs(column[i]) > math.Abs(column[best]) {
			best = i
		}
	}
	c.rowOrder[k], c.rowOrder[best] = c.rowOrder[best], c.rowOrder[k]
	for j := range c.order {
		column := c.at(j)
		column[k], column[best] = column[best], column[k]
	}
}

func (c *columns) makeReflector(k int) {
	column := c.at(k)
	pivot, tail := column[k], column[k+1:]
	square := dot(tail, tail)
	if square <= schedule.NegligibleSquare64 {
		return
	}
	beta := -math.Copysign(math.Sqrt(pivot*pivot+square), pivot)
	scale(tail, 1/(pivot-beta))
	column[k], c.tau[k] = beta, (beta-pivot)/beta
}

// reflect applies reflector k to x, and returns the squared norm of x below row k.
func (c *columns) reflect(k int, x []float64) float64 {
	v, rest := c.at(k)[k+1:], x[k+1:]
	w := c.tau[k] * (x[k] + dot(v, rest))
	x[k] -= w
	var first, second float64
	for ; len(v) >= 4 && len(rest) >= 4; v, rest = v[4:], rest[4:] {
		x0, x1, x2, x3 := rest[0]-w*v[0], rest[1]-w*v[1], rest[2]-w*v[2], rest[3]-w*v[3]
		rest[0], rest[1], rest[2], rest[3] = x0, x1, x2, x3
		first, second = first+(x0*x0+x1*x1), second+(x2*x2+x3*x3)
	}
	addMultiple(rest, -w, v)
	return first + second + dot(rest, rest)
}
