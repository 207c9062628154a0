package cpu

import "unsafe"

// byType picks the constant that belongs to the element type.
func byType[T Float](single, double float64) float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return single
	}
	return double
}

// safePeak is a magnitude that no matrix in memory can raise to an overflow in R.
func safePeak[T Float]() float64 { return byType[T](0x1p96, 0x1p992) }
