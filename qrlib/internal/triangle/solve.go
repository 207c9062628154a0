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
		rank = w.revealRank(ctx, tolerance)
		e = w.estimateInverse(rank, false)
	}
	if ctx.Err() != nil {
		return false
	}
	condition := w.condition(rank, e)
	record.setHead(rank, condition, r.tinyColumn(rank, tolerance), r.route(rank, condition, tolerance))
	r.writeOrder(s.Kept)

	// Each dependent column, and each right-hand side, becomes a combination of the kept columns.
	for j := rank; j < len(r.order); j++ {
		r.substitute(r.at(j)[:rank])
	}
	if rank < n {
		w.prepareShortest(ctx, rank, tolerance)
	}
	for p := range s.C.Columns {
		size := writeSolution(w, s, rank, p)
		record.setFit(p, residual(w, s, p, rank == n), size)
		if slices.ContainsFunc(w.x, notFinite) {
			return false
		}
	}
	return true
}

// writeSolution sets column p of X, and leaves it in w.x, by column and as rounded.
// It returns the solution's size.
func writeSolution[T Float](w *Workspace, s System[T], rank, p int) (size float64) {
	r, n := &w.r, s.R.Columns
	y, length, exponent := r.at(n + p)[:rank], r.lengths[n+p], r.exponents[n+p]
	if rank < n {
		y = w.shortest(y)
	}
	w.x = resize(w.x, n)
	for place, column := range r.order[:n] {
		var x T
		if rank < n { // shortest has worked in the weights' unit
			x = T(math.Ldexp(y[place]*length, exponent-r.unit))
		} else {
			x = T(math.Ldexp(y[place]*length/r.lengths[column], exponent-r.exponents[column]))
		}
		s.X[column*s.C.Columns+p], w.x[column] = x, float64(x)
		size = max(size, math.Ldexp(math.Abs(float64(x)), r.exponents[column])*r.lengths[column])
	}
	return size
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

// residual is ‖C − R·x‖₂ for column p, with x in w.x. At full rank the top rows cancel.
func residual[T Float](w *Workspace, s System[T], p int, fullRank bool) float64 {
	n := s.R.Columns
	w.z = resize(w.z, s.M)
	rest := w.z
	gather(rest, s.C.Data, s.C.Columns, p)
	if fullRank {
		return math.Ldexp(norm(rest[n:]), -s.C.exponent(p))
	}
	w.y = resize(w.y, n)
	for j, x := range w.x {
		w.y[j] = math.Ldexp(x, s.C.exponent(p)-s.R.exponent(j))
	}
	for i := range min(s.M, n) {
		first := 0
		if s.R.Upper {
			first = i
		}
		for j := first; j < n; j++ {
			rest[i] -= float64(s.R.Data[i*n+j]) * w.y[j]
		}
	}
	return math.Ldexp(norm(rest), -s.C.exponent(p))
}

// gather copies the top of one column of a row-major matrix.
func gather[T Float](to []float64, from []T, stride, column int) {
	for i := range to {
		to[i] = float64(from[i*stride+column])
	}
}
