package triangle

import (
	"math"
	"slices"
)

// largestRefinedCondition keeps κ·ε, by which a step of refinement multiplies the
// error of A·x, far under one.
const largestRefinedCondition = 1e12

// Refine improves a solution from Solve by one step: x += (RᵀR)⁻¹Aᵀ(b − A·x),
// with both products by A in twice the precision. The factorization's rounding
// is relative to the largest term of A·x, and this gives the small terms their own
// digits back. It leaves alone a system that is nearly or wholly rank-deficient.
func Refine[T Float](w *Workspace, s System[T], a, b []T, record Record) {
	if record.Status() != 0 || record.Rank() < s.N || !(record.Condition() <= largestRefinedCondition) {
		return
	}
	load(&w.r, s.R, s.N, s.N, 1)
	for p := range s.P {
		w.x = resize(w.x, s.N)
		gather(w.x, s.X, s.P, p)
		// Residuals in units of the solution keep Aᵀr within range.
		unit, step := record.Size(p)+record.Residual(p), w.r.at(s.N)
		w.sums = resize(w.sums, s.N)
		for i := range s.M {
			row, residual := a[i*s.N:][:s.N], exactSum{sum: float64(b[i*s.P+p])}
			for j, entry := range row {
				residual.addProduct(float64(entry), -w.x[j])
			}
			rest := residual.value() / unit
			for j, entry := range row {
				w.sums[j].addProduct(float64(entry), rest)
			}
		}
		for j := range step {
			step[j] = w.sums[j].value()
		}
		divide(step, w.r.lengths)
		w.r.substituteTransposed(step)
		w.r.substitute(step)
		scale(step, unit)
		divide(step, w.r.lengths)
		addMultiple(step, 1, w.x)
		if !slices.ContainsFunc(step, notFinite) {
			for j, x := range step {
				s.X[j*s.P+p] = T(x)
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

func divide(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }
