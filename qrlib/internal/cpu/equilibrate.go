package cpu

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// exponents is the present matrix's ScalesOfA or ScalesOfB: the power of two by which
// each column was multiplied. It is nil if the job has none.
func (f *frame[T]) exponents(name operand.Name) []int32 {
	columns := f.plan.operands[name].Columns
	if columns == 0 {
		return nil
	}
	return f.groupExponents[name][(f.index-f.firstOfGroup)*columns:][:columns]
}

func (f *frame[T]) equilibrate(s *schedule.Step) error {
	a := f.matrix(operand.A)
	if s.Transposed {
		f.Transpose(f.h, a)
		a = f.h
	}
	f.scaleNearOne(f.h, a, f.exponents(operand.ScalesOfA))
	return nil
}

// scaleNearOne copies a matrix with the largest entry of each column brought into
// [1/2, 1). A column that is zero or not finite is copied as it is.
func (f *frame[T]) scaleNearOne(to, from dense.Matrix[T], exponents []int32) {
	first, second := f.first.Slice(from.Cols), f.second.Slice(from.Cols)
	peaks := first
	clear(peaks)
	f.Peaks(peaks, from)
	for j, peak := range peaks {
		_, exponent := math.Frexp(float64(peak))
		// Two factors, since that of a subnormal column exceeds the range.
		exponents[j], first[j], second[j] = int32(-exponent), powerOfTwo[T](-exponent/2), powerOfTwo[T](exponent/2-exponent)
	}
	f.Scale(to, from, first, second)
}
