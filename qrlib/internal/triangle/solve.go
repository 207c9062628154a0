package triangle

import (
	"context"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// System is one least-squares problem, R·X ≈ C. Usually R is the factor of A and C is
// Qᵀ·B. A wide system has nothing to gain from that, and may give A and B themselves.
type System[T Float] struct {
	M      int // the rows of C; R has no more rows than columns
	R, C   Scaled[T]
	X      []T // the solution, row-major, in the original units
	Kept   []int32
	Status schedule.Status
}

// Solve writes the least-squares solution of smallest norm, and its record. A
// system that fails, or has failed already, gets NaN.
func Solve[T Float](ctx context.Context, w *Workspace, s System[T], tolerance Tolerances, record Record) {
	if s.Status == schedule.OK && !solve(ctx, w, s, tolerance, record) {
		s.Status = schedule.Overflow
	}
	s.finish(record)
}

func (s System[T]) finish(record Record) {
	if s.Status != schedule.OK {
		for i := range s.X {
			s.X[i] = T(math.NaN())
		}
	}
	record[RecordStatus] = float64(s.Status)
}

// solve reports whether everything stayed within range.
func solve[T Float](ctx context.Context, w *Workspace, s System[T], tolerance Tolerances, record Record) bool {
	r, n := &w.r, s.R.Columns
	if !load(r, min(s.M, n), s.R, s.C) {
		return false
	}
	rank, e := n, inverse{longestRow: math.Inf(1)}
	if r.rows == n {
		e = w.estimateInverse(n, tolerance.Relative)
	}
	if !e.surelyIndependent(tolerance) {
		rank, e = w.findRank(ctx, tolerance, func() { load(r, r.rows, s.R, s.C) })
	}
	if ctx.Err() != nil {
		return false
	}
	condition := w.condition(rank, e)
	record.setHead(rank, condition, r.tinyColumn(rank, tolerance), r.route(rank, condition, tolerance))
	r.writeOrder(s.Kept)

	// Each dependent column, and each right-hand side, becomes a combination of the kept columns.
	r.substitute(r.tops(rank, rank))
	y := r.tops(n, rank)
	if rank < n {
		w.prepareShortest(ctx, rank, tolerance)
		y = w.shortest(y)
	}
	for p := range s.C.Columns {
		size, finite := writeSolution(r, s, y.Row(p), rank, p)
		if !finite {
			return false
		}
		record.setSize(p, size)
	}
	setResiduals(w, s, rank, record)
	return true
}

// writeSolution sets column p of X from y, which is in the order of the places.
// It returns the solution's size.
func writeSolution[T Float](r *columns, s System[T], y []float64, rank, p int) (size float64, finite bool) {
	length, exponent := r.lengths[r.n+p], r.exponents[r.n+p]
	for place, column := range r.order[:r.n] {
		var x T
		if rank < r.n { // shortest has worked in the weights' unit
			x = T(ldexp(y[place]*length, exponent-r.unit))
		} else {
			x = T(ldexp(y[place]*length/r.lengths[column], exponent-r.exponents[column]))
		}
		if notFinite(float64(x)) {
			return 0, false
		}
		s.X[column*s.C.Columns+p] = x
		size = max(size, ldexp(math.Abs(float64(x)), r.exponents[column])*r.lengths[column])
	}
	return size, true
}

// tinyColumn is Record.TinyColumn. The relative rule has dropped any such column.
func (c *columns) tinyColumn(rank int, tolerance Tolerances) int {
	column, least := -1, c.heaviest()*tolerance.Noise*tinyNoises
	for _, kept := range c.order[:rank] {
		if c.weights[kept] < least {
			column, least = kept, c.weights[kept]
		}
	}
	return column
}

// tinyNoises is how many times the noise in the longest column a column must exceed.
const tinyNoises = 8

// Refinement multiplies the error of A·x by κ·ε, which must be far under one. Its
// products are in the original units, and must stay far from the ends of the range.
const largestRefinedCondition, largestRefinedExponent = 1e12, 400

// fragileError is the estimated relative error of a shortest solution from which it is Fragile.
const fragileError = 1e-2

func (c *columns) route(rank int, condition float64, tolerance Tolerances) Route {
	if rank < c.n {
		// A long column's noise, in the direction of a short one, is multiplied by their ratio.
		heaviest := c.heaviest()
		for place := range rank {
			if !(condition*tolerance.Noise*heaviest < fragileError*c.weight(place)) {
				return Fragile
			}
		}
		return ByColumns
	}
	extreme := func(exponent int) bool { return max(exponent, -exponent) > largestRefinedExponent }
	if condition <= largestRefinedCondition && !slices.ContainsFunc(c.exponents, extreme) {
		return Refinable
	}
	return ByColumns
}
