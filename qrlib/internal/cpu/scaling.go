package cpu

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// scales are the powers of two of a matrix's columns. Each comes in two halves,
// because a subnormal column's factor exceeds the range.
type scales[T Float] struct {
	buffer               dense.Buffer[T]
	peaks, first, second []T

	// For deflation: each column's unit relative to the largest, and ‖A‖² in those.
	units      dense.Buffer[float64]
	normSquare float64
}

// scale copies A into H with each column's peak brought to schedule.ScaleTarget.
func (f *frame[T]) scale(*schedule.Step) error {
	c, n := &f.scales, f.a.Cols
	all := c.buffer.Slice(3 * n)
	c.peaks, c.first, c.second = all[:n], all[n:2*n], all[2*n:]
	clear(c.peaks)
	f.Peaks(c.peaks, f.a)
	if !finite(c.peaks) {
		f.refuse()
		return nil
	}
	target := schedule.ScaleTarget(f.a.Rows)
	c.setFactors(target)
	f.Scale(f.h, f.a, c.first, c.second)
	if f.plan.schedule.Options.Deflation > 0 {
		f.measureForDeflation(target)
	}
	return nil
}

// setFactors sets the scales that bring the peaks to a target.
func (c *scales[T]) setFactors(target int) {
	for j, peak := range c.peaks {
		e := scaleExponent(peak, target)
		c.first[j], c.second[j] = powerOfTwo[T](e/2), powerOfTwo[T](e-e/2)
	}
}

// refuse marks the matrix as not finite, and makes its result unmistakable.
func (f *frame[T]) refuse() {
	f.batch.status[f.index] = schedule.NotFinite
	for _, result := range [][]T{f.h.Data, f.tau} {
		for i := range result {
			result[i] = T(math.NaN())
		}
	}
}

// unscale returns R to the input's units.
func (f *frame[T]) unscale(*schedule.Step) error {
	c := &f.scales
	// A column's norm is at most √m times its peak, so only these can overflow.
	risky := false
	for j, peak := range c.peaks {
		c.first[j], c.second[j] = 1/c.first[j], 1/c.second[j]
		risky = risky || float64(peak) > safePeak[T]()
	}
	for i := range f.tau {
		row := f.h.Row(i)[i:]
		f.Kernels.Scale(row, row, c.first[i:], c.second[i:], 1, len(row), 0, 0)
		if risky && !finite(row) {
			f.batch.status[f.index] = schedule.Overflow
		}
	}
	return nil
}

// scaleExponent is the e for which 2^e brings a peak into [2^(target−1), 2^target).
func scaleExponent[T Float](peak T, target int) int {
	if peak == 0 {
		return 0
	}
	_, exponent := math.Frexp(float64(peak))
	return target - exponent
}

// powerOfTwo is 2^e, for e within the normal range.
func powerOfTwo[T Float](e int) T {
	const bias, fractionBits = 1023, 52
	return T(math.Float64frombits(uint64(e+bias) << fractionBits))
}

func finite[T Float](values []T) bool {
	for _, x := range values {
		if !(math.Abs(float64(x)) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}
