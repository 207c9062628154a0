package triangle

import (
	"context"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
)

// factor is the plain recurrence: each step passes over all that is left of the matrix.
func (f *factors[T]) factor(ctx context.Context, p pivoting, first int) int {
	for j := first; j < f.n; j++ {
		f.measure(j, first, p.weighted)
	}
	for k := first; k < f.steps(); k++ {
		best, found := f.chooseNear(p, k, f.keys[f.largestKey(k)])
		if !found || ctx.Err() != nil {
			return k
		}
		f.swap(k, best)
		if p.rows {
			f.raiseLargestRow(k)
		}
		f.makeReflector(k)
		if later := len(f.order) - k - 1; later < blockedOrder {
			f.update(k, k+1, len(f.order), p.weighted)
		} else {
			f.threads.Split(later, later*(f.rows-k), func(_ *dense.Worker[T], lo, hi int) { f.update(k, k+1+lo, k+1+hi, p.weighted) })
		}
	}
	return f.steps()
}

func (f *factors[T]) raiseLargestRow(k int) {
	column, best := f.at(k), k
	for i := k + 1; i < f.rows; i++ {
		if math.Abs(float64(column[i])) > math.Abs(float64(column[best])) {
			best = i
		}
	}
	f.rowOrder[k], f.rowOrder[best] = f.rowOrder[best], f.rowOrder[k]
	for j := range f.order {
		column := f.at(j)
		column[k], column[best] = column[best], column[k]
	}
}

// applyReflector multiplies x by I − tau·v·vᵀ, where v = (1, tail).
func (f *factors[T]) applyReflector(tau T, tail, x []T) {
	w := tau * (x[0] + T(f.dot(tail, x[1:])))
	x[0] -= w
	f.addMultiple(x[1:], -w, tail)
}

// reflect applies reflector k to x.
func (f *factors[T]) reflect(k int, x []T) { f.applyReflector(f.tau[k], f.at(k)[k+1:], x[k:]) }

// update applies reflector k to the places from lo up to hi, and sets their keys.
func (f *factors[T]) update(k, lo, hi int, weighted bool) {
	f.reflectPlaces(k, lo, hi)
	for j := lo; j < min(hi, f.n); j++ {
		f.setKey(j, float64(f.squares[j]), weighted)
	}
}

// reflectPlaces applies reflector k to the places from lo up to hi, and sets their squares.
func (f *factors[T]) reflectPlaces(k, lo, hi int) {
	if lo < hi {
		f.kernels.ReflectEach(f.data.Data[lo*f.data.Stride+k:], f.at(k)[k+1:], f.squares[lo:hi], f.data.Stride, f.tau[k])
	}
}
