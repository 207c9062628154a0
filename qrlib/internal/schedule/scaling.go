package schedule

import "math/bits"

// NormExponent bounds the scaled columns: each 2-norm is under 2^NormExponent.
// No entry of W then exceeds 2^15, so float16 operands stay in range.
const NormExponent = 14

// ScaleTarget is the exponent t for matrices of m rows: each column is
// multiplied by the power of two that brings its largest magnitude into
// [2^(t−1), 2^t). The largest magnitude serves in place of the 2-norm because
// it cannot overflow and does not depend on the order of a reduction.
func ScaleTarget(m int) int {
	log2 := bits.Len(uint(max(m, 1) - 1))
	return NormExponent - (log2+1)/2
}

// A column's tail is negligible when its squared norm, in scaled units, is at
// most these: it becomes zero, with tau = 0, before its squares can underflow.
const (
	NegligibleSquare32 = 0x1p-80
	NegligibleSquare64 = 0x1p-800
)
