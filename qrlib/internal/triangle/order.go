package triangle

import (
	"context"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
)

// asLAPACK is the rule of geqp3. Noise is the relative error of the data.
func asLAPACK(noise float64) pivoting { return pivoting{tolerance: -1, tie: noise, weighted: true} }

// Pivot writes into order the columns of A as LAPACK's geqp3 takes them, and returns
// the rank. The first so many columns of kept are independent. R has k rows.
func Pivot[T Float](ctx context.Context, w *Workspace, r Scaled[T], k int, tolerance Tolerances, order, kept []int32) int32 {
	reload := func() { load(&w.r, k, r, Scaled[T]{}) }
	reload()
	rank, surely := k, w.estimateRows(k, tolerance.Relative).surelyIndependent(tolerance)
	if !surely {
		rank, _ = w.findRank(ctx, tolerance, reload)
	}
	w.r.writeOrder(kept)
	if !surely {
		reload()
	}
	w.lazy.factor(ctx, &w.r.factors, asLAPACK(tolerance.Noise), 0)
	w.r.writeOrder(order)
	return int32(rank)
}

// Direct is the memory of one thread for a pivoted factorization of A itself, in its own element type.
type Direct[T Float] struct {
	columns factors[T]
	lazy    lazyPivoting[T]
}

// Factor turns a matrix into the H of A·P, and writes tau and the order of LAPACK's geqp3. Column j
// of the matrix is that of A times 2^exponents[j], with a norm that is far from the ends of the range.
func (d *Direct[T]) Factor(ctx context.Context, w *dense.Worker[T], h dense.Matrix[T], exponents []int32, noise float64, tau []T, order []int32) {
	f := &d.columns
	f.processor = processorOn[T](w)
	f.reset(h.Rows, h.Cols, 0)
	middle := (slices.Min(exponents) + slices.Max(exponents)) / 2 // which leaves the most room on both sides
	for j, exponent := range exponents {
		f.weights[j] = min(ldexp(1, int(middle-exponent)), math.MaxFloat64)
	}
	transposeOn(w, f.data, h)
	d.lazy.factor(ctx, f, asLAPACK(noise), 0)
	transposeOn(w, h, f.data)
	copy(tau, f.tau)
	f.writeOrder(order)
}

// transposeOn shares a transposition among threads.
func transposeOn[T Float](w *dense.Worker[T], to, from dense.Matrix[T]) {
	const tile = 64
	w.Split(ceilDiv(to.Rows, tile), to.Rows*to.Cols, func(w *dense.Worker[T], lo, hi int) {
		for j := lo * tile; j < min(hi*tile, to.Rows); j += tile {
			w.Transpose(to.From(j, 0), from.Sub(0, j, from.Rows, min(tile, from.Cols-j)))
		}
	})
}

// evenLengths is the ratio of the columns' lengths up to which pivots in the original
// units reveal the rank about as well as those among unit columns.
const evenLengths = 2

// RankOfPivoted is Pivot for the R of A·P, whose order is known.
func RankOfPivoted[T Float](ctx context.Context, w *Workspace, r Scaled[T], k int, tolerance Tolerances, order, kept []int32) int32 {
	reload := func() { load(&w.r, k, r, Scaled[T]{}) }
	reload()
	rank := k
	switch {
	case tolerance.Relative || w.r.heaviest() <= evenLengths*w.r.lightest():
		rank = w.revealRank(ctx, tolerance, w.r.pivotsAbove(tolerance))
	case !w.estimateRows(k, false).surelyIndependent(tolerance):
		rank, _ = w.findRank(ctx, tolerance, reload)
	}
	for j := range kept {
		kept[j] = order[w.r.order[j]]
	}
	return int32(rank)
}

// lightest is the least weight of a column that is not zero.
func (c *columns) lightest() float64 {
	weight := math.Inf(1)
	for j, w := range c.weights {
		if c.lengths[j] > 0 {
			weight = min(weight, w)
		}
	}
	return weight
}

// pivotsAbove counts the leading entries of a triangle's diagonal that are above the tolerance.
func (c *columns) pivotsAbove(tolerance Tolerances) int {
	heaviest := c.heaviest()
	for k := range c.steps() {
		pivot := math.Abs(c.at(k)[k])
		if tolerance.Relative {
			pivot *= c.weight(k) / heaviest
		}
		if !(pivot > tolerance.Rank) {
			return k
		}
	}
	return c.steps()
}
