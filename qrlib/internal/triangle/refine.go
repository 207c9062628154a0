package triangle

import (
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Refine improves a solution from Solve by one step: x += (RᵀR)⁻¹Aᵀ(b − A·x),
// with both products by A in twice the precision. The factorization's rounding
// is relative to the largest term of A·x, and this gives the small terms their own
// digits back. The residual r stays in twice the precision between the two products:
// rounding it would move x by u·‖A⁺‖·‖r‖, however good x was.
// It leaves alone a system that is not Refinable.
func Refine[T Float](w *Workspace, s System[T], a, b []T, record Record) {
	if record.Status() != schedule.OK || record.Route() != Refinable {
		return
	}
	n, rhs := s.R.Columns, s.C.Columns
	load(&w.r, n, s.R, Scaled[T]{})
	w.y, w.z = resize(w.y, n), resize(w.z, n)
	step, lengths := w.y, w.z
	for j := range lengths {
		lengths[j] = ldexp(w.r.lengths[j], w.r.exponents[j])
	}
	for p := range rhs {
		w.x = resize(w.x, n)
		gather(w.x, s.X, rhs, p)
		// Residuals in units of the solution keep Aᵀr within range. A power of two rounds nothing.
		_, exponent := math.Frexp(record.Size(p) + record.Residual(p))
		unit := ldexp(0.5, exponent)
		w.sums = resize(w.sums, n)
		for i := range s.M {
			row, residual := a[i*n:][:n], exactSum{sum: float64(b[i*rhs+p])}
			for j, entry := range row {
				residual.addProduct(float64(entry), -w.x[j])
			}
			high, low := residual.parts()
			high, low = high/unit, low/unit
			for j, entry := range row {
				w.sums[j].addProduct(float64(entry), high)
				w.sums[j].lost += float64(entry) * low
			}
		}
		for j := range step {
			step[j] = w.sums[j].value()
		}
		divide(step, lengths)
		w.r.substituteTransposed(asMatrix(step))
		w.r.substitute(asMatrix(step))
		scale(step, unit)
		divide(step, lengths)
		w.r.addMultiple(step, 1, w.x)
		if !slices.ContainsFunc(step, notFinite) {
			for j, x := range step {
				s.X[j*rhs+p] = T(x)
			}
		}
	}
}

// exactSum adds products in twice the precision: the rounding error of each
// multiplication and each addition is recovered, and added back at the end.
type exactSum struct{ sum, lost float64 }

func (e *exactSum) addProduct(a, b float64) {
	product := float64(a * b) // the conversion forbids fusing
	sum := e.sum + product
	added := sum - e.sum
	e.lost += (e.sum - (sum - added)) + (product - added) + math.FMA(a, b, -product)
	e.sum = sum
}

func (e *exactSum) value() float64 { return e.sum + e.lost }

// parts gives the value, and what its rounding leaves out.
func (e *exactSum) parts() (high, low float64) {
	again := exactSum{sum: e.sum}
	again.addProduct(e.lost, 1)
	return again.sum, again.lost
}

func divide(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }
