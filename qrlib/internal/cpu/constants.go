package cpu

import (
	"unsafe"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// byType picks the constant that belongs to the element type.
func byType[T Float](single, double float64) float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return single
	}
	return double
}

// negligibleSquare is the squared norm up to which a scaled tail counts as zero.
func negligibleSquare[T Float]() float64 {
	return byType[T](schedule.NegligibleSquare32, schedule.NegligibleSquare64)
}

// safeUnit is the largest unit of a scaled column that cannot make its R overflow:
// the column's norm is under 2^NormExponent units, and a factor of two is to spare.
func safeUnit[T Float]() float64 { return byType[T](0x1p127, 0x1p1023) / (1 << schedule.NormExponent) }

// safePeak is a magnitude that no matrix in memory can raise to an overflow in R.
func safePeak[T Float]() float64 { return byType[T](0x1p96, 0x1p992) }
