package triangle

import (
	"math"
	"slices"
)

// largestRefinedCondition keeps κ²·ε, by which a step of refinement multiplies
// the error at worst, far under one.
const largestRefinedCondition = 1e6

// Refine improves a solution from Solve by one step: x += (RᵀR)⁻¹Aᵀ(b − A·x),
// with the residual in twice the precision. The factorization's rounding is
// relative to the largest term of A·x, and this gives the small terms their own
// digits back. It leaves alone a system that is ill-conditioned or lacks full rank.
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
		clear(step)
		for i := range s.M {
			row := a[i*s.N:][:s.N]
			rest := exactResidual(row, w.x, float64(b[i*s.P+p])) / unit
			for j, entry := range row {
				step[j] += rest * float64(entry)
			}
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

// exactResidual is b − row·x, with the rounding error of each product and each
// subtraction recovered and added back at the end.
func exactResidual[T Float](row []T, x []float64, b float64) float64 {
	var lost float64
	for j, entry := range row {
		product := float64(float64(entry) * x[j]) // the conversion forbids fusing
		difference := b - product
		taken := b - difference
		lost += (b - (difference + taken)) + (taken - product) - math.FMA(float64(entry), x[j], -product)
		b = difference
	}
	return b + lost
}

func divide(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}

func notFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }
