package cpu

import (
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// measureForDeflation records ‖A‖² from the scaled copy. Units are relative to
// the largest column's, so that no square overflows.
func (f *frame[T]) measureForDeflation(target int) {
	c := &f.scales
	units := c.units.Slice(len(c.peaks))
	largest := scaleExponent(slices.Max(c.peaks), target)
	for j, peak := range c.peaks {
		units[j] = math.Ldexp(1, min(largest-scaleExponent(peak, target), 0))
	}
	c.normSquare = f.remainingSquare(0)
}

// remainingSquare is the squared Frobenius norm of H from row and column k on.
func (f *frame[T]) remainingSquare(k int) (sum float64) {
	units := f.scales.units.Slice(f.h.Cols)[k:]
	rest := f.h.From(k, k)
	for i := range rest.Rows {
		for j, x := range rest.Row(i) {
			y := float64(x) * units[j]
			sum += y * y
		}
	}
	return sum
}

// deflate ends the factorization if all that is left is negligible.
func (f *frame[T]) deflate(s *schedule.Step) error {
	k := s.Columns.Lo
	if math.Sqrt(f.remainingSquare(k)) <= f.plan.schedule.Options.Deflation*math.Sqrt(f.scales.normSquare) {
		f.h.From(k, k).Clear()
		clear(f.tau[k:])
		f.deflated = true
	}
	return nil
}
