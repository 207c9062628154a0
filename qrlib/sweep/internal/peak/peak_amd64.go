package peak

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func avx2Float32(sums unsafe.Pointer, one float32, rounds int)
func avx2Float64(sums unsafe.Pointer, one float64, rounds int)
func avx512Float32(sums unsafe.Pointer, one float32, rounds int)
func avx512Float64(sums unsafe.Pointer, one float64, rounds int)

func vectorLoop[T ~float32 | ~float64](sums []T, one T, rounds int) {
	switch {
	case cpu.X86.HasAVX512F:
		assembly[T](avx512Float32, avx512Float64)(sums, one, rounds)
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		assembly[T](avx2Float32, avx2Float64)(sums, one, rounds)
	default:
		scalarLoop(sums, one, rounds)
	}
}

// assembly picks the routine for the element type.
func assembly[T ~float32 | ~float64](single func(unsafe.Pointer, float32, int), double func(unsafe.Pointer, float64, int)) loop[T] {
	return func(sums []T, one T, rounds int) {
		if unsafe.Sizeof(one) == 4 {
			single(unsafe.Pointer(&sums[0]), float32(one), rounds)
		} else {
			double(unsafe.Pointer(&sums[0]), float64(one), rounds)
		}
	}
}
