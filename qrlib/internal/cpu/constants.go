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

// safePeak is a magnitude that no matrix in memory can raise to an overflow in R.
func safePeak[T Float]() float64 { return byType[T](0x1p96, 0x1p992) }
