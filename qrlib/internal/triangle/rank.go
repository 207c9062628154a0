package triangle

import (
	"context"
	"math"
	"slices"
)

const (
	// rankTie ties the pivots of a large matrix, whose equal columns rounding has moved further
	// apart than the noise. Any pivot this close to the largest reveals the rank as well.
	rankTie = 1.0 / 64
	// At most one column in fewShare is set aside. More cost as much as pivoting does.
	fewShare = 16
	// largestCoefficient bounds a column that is set aside in terms of those kept. A larger
	// coefficient shows that to keep this column in place of that one is better conditioned.
	largestCoefficient = 8
)

// findRank brings the columns that it keeps to the front, as a triangle U, and estimates
// U⁻¹. The loaded columns are a triangle if they are square. Reload must load them again.
func (w *Workspace) findRank(ctx context.Context, tolerance Tolerances, reload func()) (rank int, e inverse) {
	if r := &w.r; r.rows == r.n && r.n >= blockedOrder && !tolerance.Relative {
		if rank, e, done := w.setFewAside(ctx, tolerance); done {
			return rank, e
		}
		reload()
	}
	rank = w.revealRank(ctx, tolerance, 0)
	return rank, w.estimateInverse(rank, false)
}

// revealRank pivots the loaded columns, from step first until the rest are negligible, and returns how many it kept.
func (w *Workspace) revealRank(ctx context.Context, tolerance Tolerances, first int) int {
	p := pivoting{tolerance: tolerance.Rank, tie: tolerance.Noise, weighted: tolerance.Relative}
	if p.weighted {
		p.tolerance *= w.r.heaviest()
	}
	if w.r.steps() >= blockedOrder {
		p.tie, p.earliest = rankTie, true
	}
	rank := w.lazy.factor(ctx, &w.r.factors, p, first)
	for !tolerance.Relative && rank > 0 && ctx.Err() == nil && w.isRoundingError(rank-1, tolerance) {
		rank--
	}
	return rank
}

// columnError is the rounding error that is allowed for in each unit column.
func columnError(tolerance Tolerances) float64 { return min(tolerance.Rank/2, 8*tolerance.Noise) }

// isRoundingError reports whether pivot k, though above the tolerance, may come from rounding alone. A column
// that is a combination z of the earlier ones gathers their errors, ‖z‖₂ times that of one. So does the last of many
// dummy variables beside an intercept. Coefficients far over 1 show bad pivots instead, and count no further.
func (w *Workspace) isRoundingError(k int, tolerance Tolerances) bool {
	r := &w.r
	pivot, mostGathered := math.Abs(r.at(k)[k]), 2*math.Sqrt(float64(k))
	if pivot > mostGathered*columnError(tolerance) {
		return false
	}
	w.x = append(w.x[:0], r.at(k)[:k]...)
	r.substitute(asMatrix(w.x))
	return pivot <= r.norm(w.x)*columnError(tolerance)
}

// setFewAside finds the rank of a square triangle without pivoting, if it is clear which
// few columns depend on earlier ones. If it is not done, it has spoilt the columns.
func (w *Workspace) setFewAside(ctx context.Context, tolerance Tolerances) (rank int, e inverse, done bool) {
	r := &w.r
	rank, done = w.skipDependent(ctx, tolerance.Rank)
	if !done || rank == r.n {
		return 0, e, false
	}
	if e = w.estimateInverse(rank, false); !e.surelyIndependent(tolerance) {
		return 0, e, false
	}
	coefficients := w.vectors.Matrix(r.n-rank, rank)
	for j := range coefficients.Rows {
		copy(coefficients.Row(j), r.at(rank+j))
	}
	r.substitute(coefficients)
	for j := range coefficients.Rows {
		if slices.ContainsFunc(coefficients.Row(j), func(z float64) bool { return !(math.Abs(z) <= largestCoefficient) }) {
			return 0, e, false
		}
	}
	return rank, e, true
}

// skipDependent goes through the columns in order, and keeps each that is further than the tolerance
// from those kept before. After d columns are skipped, a column reaches d rows under
// the diagonal, so its reflector has only d + 1 entries. It gives up if too many are skipped.
func (w *Workspace) skipDependent(ctx context.Context, tolerance float64) (rank int, done bool) {
	r := &w.r
	w.reach = resize(w.reach, r.n)
	for lo := 0; lo < r.n; lo += reflectorBlock {
		hi, first := min(lo+reflectorBlock, r.n), rank
		for j := lo; j < hi; j++ {
			r.reflectShort(w.reach, first, rank, j, j+1)
			if rest := r.at(j)[rank : j+1]; math.Sqrt(r.dot(rest, rest)) > tolerance {
				r.swap(rank, j)
				r.tau[rank], w.reach[rank] = r.householder(r.at(rank)[rank:j+1]), j+1
				rank++
				// The columns that were skipped have met the earlier reflectors.
				r.reflectShort(w.reach, rank-1, rank, rank, j+1)
			}
		}
		if hi-rank > r.n/fewShare || ctx.Err() != nil {
			return 0, false
		}
		if end, later := rank, len(r.order)-hi; hi > rank {
			r.threads.Split(later, later*reflectorBlock*max(hi-rank, shortVector), func(_ *worker, from, to int) {
				r.reflectShort(w.reach, first, end, hi+from, hi+to)
			})
		}
	}
	return rank, true
}

// reflectShort applies the reflectors from first up to end to the places from lo up to hi.
// Reflector k acts on the rows from k up to reach[k].
func (c *columns) reflectShort(reach []int, first, end, lo, hi int) {
	const together = 16 // columns, which stay in the cache while their arithmetic overlaps
	for ; lo < hi; lo += together {
		for k := first; k < end; k++ {
			tau, tail := c.tau[k], c.at(k)[k+1:reach[k]]
			for j := lo; j < min(lo+together, hi) && tau != 0; j++ {
				c.applyReflector(tau, tail, c.at(j)[k:])
			}
		}
	}
}
