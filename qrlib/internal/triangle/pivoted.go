package triangle

import (
	"context"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// pivoting says how the pivots are chosen.
type pivoting struct {
	tolerance float64 // stop at a pivot that is no larger
	tie       float64 // take the first column within this fraction of the largest
	earliest  bool    // first by the columns' own numbers, and not by their places as in LAPACK
	weighted  bool    // compare norms in the units from before normalize, as the weights give them
	rows      bool    // also bring the pivot column's largest entry to the top
}

// steps is the most pivots that there can be.
func (c *columns) steps() int { return min(c.rows, c.n) }

// factor is Householder QR with column pivoting, one step at a time, from step first up
// to end. It returns the step at which it stopped. Norms are summed afresh at each step:
// updating them cancels badly just where the rank is decided.
func (c *columns) factor(ctx context.Context, p pivoting, first, end int) int {
	for j := first; j < c.n; j++ {
		rest := c.at(j)[first:]
		c.setKey(j, c.dot(rest, rest), p.weighted)
	}
	for k := first; k < end; k++ {
		best, found := c.choose(p, k)
		if !found || ctx.Err() != nil {
			return k
		}
		c.swap(k, best)
		if p.rows {
			c.raiseLargestRow(k)
		}
		c.makeReflector(k)
		if later := len(c.order) - k - 1; later < blockedOrder {
			c.update(k, k+1, len(c.order), p.weighted)
		} else {
			c.threads.Split(later, later*(c.rows-k), func(_ *worker, lo, hi int) { c.update(k, k+1+lo, k+1+hi, p.weighted) })
		}
	}
	return end
}

// choose finds the place of pivot k from the keys, unless none is above the tolerance.
func (c *columns) choose(p pivoting, k int) (best int, found bool) {
	var largest float64
	for _, key := range c.keys[k:] {
		if key > largest {
			largest = key
		}
	}
	return c.chooseNear(p, k, largest)
}

// chooseNear is choose, given the largest key.
func (c *columns) chooseNear(p pivoting, k int, largest float64) (best int, found bool) {
	if !(largest > p.tolerance) {
		return 0, false
	}
	least := largest * (1 - p.tie)
	for j, key := range c.keys[k:] {
		if key >= least && key > p.tolerance && (!found || c.order[k+j] < c.order[best]) {
			if best, found = k+j, true; !p.earliest {
				break
			}
		}
	}
	return best, found
}

func (c *columns) setKey(j int, square float64, weighted bool) {
	key := math.Sqrt(square)
	if weighted {
		key *= c.weight(j)
	}
	c.keys[j] = key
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

func (c *columns) makeReflector(k int) { c.tau[k] = c.householder(c.at(k)[k:]) }

// householder turns x into beta, followed by the tail of its reflector, and returns tau.
func (p *processor) householder(x []float64) (tau float64) {
	pivot, tail := x[0], x[1:]
	square := p.dot(tail, tail)
	if square <= schedule.NegligibleSquare64 {
		return 0
	}
	beta := -math.Copysign(math.Sqrt(pivot*pivot+square), pivot)
	scale(tail, 1/(pivot-beta))
	x[0] = beta
	return (beta - pivot) / beta
}

// applyReflector multiplies x by I − tau·v·vᵀ, where v = (1, tail).
func (p *processor) applyReflector(tau float64, tail, x []float64) {
	w := tau * (x[0] + p.dot(tail, x[1:]))
	x[0] -= w
	p.addMultiple(x[1:], -w, tail)
}

// reflect applies reflector k to x.
func (c *columns) reflect(k int, x []float64) { c.applyReflector(c.tau[k], c.at(k)[k+1:], x[k:]) }

// update applies reflector k to the places from lo up to hi, and sets their keys.
func (c *columns) update(k, lo, hi int, weighted bool) {
	c.reflectPlaces(k, lo, hi)
	for j := lo; j < min(hi, c.n); j++ {
		c.setKey(j, c.squares[j], weighted)
	}
}

// reflectPlaces applies reflector k to the places from lo up to hi, and sets their squares.
func (c *columns) reflectPlaces(k, lo, hi int) {
	if lo < hi {
		c.kernels.ReflectEach(c.data.Data[lo*c.data.Stride+k:], c.at(k)[k+1:], c.squares[lo:hi], c.data.Stride, c.tau[k])
	}
}
