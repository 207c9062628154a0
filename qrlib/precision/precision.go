// Package precision rounds and splits float32 numbers exactly as qrlab's GPU
// kernels do before a tensor-core product.
//
// A tensor core multiplies short operands and adds in float32. One product of
// rounded operands is fast and rough. Writing each operand as a sum of two or
// three short terms, and multiplying those, wins the lost bits back.
package precision

import (
	"fmt"
	"math"
)

// Format is a binary floating-point format whose numbers all fit a float32.
// Use the variables of this package.
type Format struct {
	name                       string
	exponentBits, fractionBits int
	tiesAway                   bool
}

// The formats. Each has subnormal numbers, infinities and NaN.
var (
	// Float32 is the format of the matrices, for comparison. It rounds nothing.
	Float32 = Format{name: "float32", exponentBits: 8, fractionBits: 23}
	// TF32 has float32's range and float16's precision. Ties round away from zero.
	TF32 = Format{name: "tf32", exponentBits: 8, fractionBits: 10, tiesAway: true}
	// Float16 is IEEE 754's binary16. Ties round to even.
	Float16 = Format{name: "float16", exponentBits: 5, fractionBits: 10}
	// BFloat16 is the upper half of a float32. Ties round to even.
	BFloat16 = Format{name: "bfloat16", exponentBits: 8, fractionBits: 7}
)

// String is the format's name.
func (f Format) String() string { return f.name }

// ExponentBits is the width of the exponent field.
func (f Format) ExponentBits() int { return f.exponentBits }

// FractionBits is the width of the fraction field, without the implied leading 1.
func (f Format) FractionBits() int { return f.fractionBits }

// Epsilon is the distance from 1 to the next larger number.
func (f Format) Epsilon() float32 { return float32(math.Ldexp(1, -f.fractionBits)) }

// Max is the largest finite number.
func (f Format) Max() float32 { return float32(math.Ldexp(2-float64(f.Epsilon()), f.bias())) }

// SmallestNormal is the smallest positive number that has full precision.
func (f Format) SmallestNormal() float32 { return float32(math.Ldexp(1, 1-f.bias())) }

func (f Format) bias() int { return 1<<f.exponentBits/2 - 1 }

// binade is the exponent of x's leading bit, or the smallest normal one if that is larger.
func (f Format) binade(x float32) int {
	_, exponent := math.Frexp(max(math.Abs(float64(x)), float64(f.SmallestNormal())))
	return exponent - 1
}

// Round returns the number of the format that is nearest to x. What rounds
// beyond Max becomes an infinity, and NaN stays NaN.
func (f Format) Round(x float32) float32 {
	round := math.RoundToEven
	if f.tiesAway {
		round = math.Round
	}
	lastBit := f.binade(x) - f.fractionBits
	rounded := math.Ldexp(round(math.Ldexp(float64(x), -lastBit)), lastBit)
	if math.Abs(rounded) > float64(f.Max()) {
		rounded = math.Copysign(math.Inf(1), rounded)
	}
	return float32(rounded)
}

// Split returns x rounded, and what that lost, rounded too. The modes tf32x3,
// bf16x3 and fp16x3 multiply two such pairs and leave out only low·low.
func (f Format) Split(x float32) (high, low float32) {
	high = f.Round(x)
	return high, f.Round(x - high)
}

// Split3 is Split with a third term. Three BFloat16 terms add up to x exactly,
// for magnitudes from 2⁻¹¹⁰ to BFloat16.Max(); the mode bf16x9 multiplies all nine pairs.
func (f Format) Split3(x float32) (high, middle, low float32) {
	high = f.Round(x)
	middle, low = f.Split(x - high)
	return high, middle, low
}

// Bits writes out the sign, exponent and fraction fields of x rounded, in binary.
func (f Format) Bits(x float32) string {
	x = f.Round(x)
	var sign, exponent, fraction int
	if math.Signbit(float64(x)) {
		sign = 1
	}
	switch magnitude := math.Abs(float64(x)); {
	case math.IsNaN(magnitude):
		exponent, fraction = 1<<f.exponentBits-1, 1<<f.fractionBits-1
	case math.IsInf(magnitude, 0):
		exponent = 1<<f.exponentBits - 1
	default:
		fraction = int(math.Ldexp(magnitude, f.fractionBits-f.binade(x)))
		if leadingOne := 1 << f.fractionBits; fraction >= leadingOne {
			exponent, fraction = f.binade(x)+f.bias(), fraction-leadingOne
		}
	}
	return fmt.Sprintf("%b %0*b %0*b", sign, f.exponentBits, exponent, f.fractionBits, fraction)
}
