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
		transposeInto(f.h, a)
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
	for i := range from.Rows {
		for j, entry := range from.Row(i) {
			if size := T(math.Abs(float64(entry))); size > peaks[j] {
				peaks[j] = size
			}
		}
	}
	for j, peak := range peaks {
		_, exponent := math.Frexp(float64(peak))
		// Two factors, since that of a subnormal column exceeds the range.
		exponents[j], first[j], second[j] = int32(-exponent), T(math.Ldexp(1, -exponent/2)), T(math.Ldexp(1, exponent/2-exponent))
	}
	for i := range from.Rows {
		row := to.Row(i)
		for j, entry := range from.Row(i) {
			row[j] = entry * first[j] * second[j]
		}
	}
}

func transposeInto[T Float](to, from dense.Matrix[T]) {
	const tile = 32 // rows read at once, so that each line written is used up
	for top := 0; top < from.Rows; top += tile {
		for j := range from.Cols {
			for i := top; i < min(top+tile, from.Rows); i++ {
				to.Set(j, i, from.At(i, j))
			}
		}
	}
}
