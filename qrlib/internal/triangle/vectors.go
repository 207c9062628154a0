package triangle

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

// The matrices of this package hold a column, or another vector, in each of their rows.
type (
	matrix  = dense.Matrix[float64]
	buffer  = dense.Buffer[float64]
	worker  = dense.Worker[float64]
	product = dense.Product[float64]
)

// processor is what the arithmetic runs on.
type processor struct {
	threads dense.Threads
	kernels *simd.Kernels[float64]
}

// shortVector is the length under which a call to a kernel costs more than it saves.
const shortVector = 8

// dot runs over the length of x.
func (p *processor) dot(x, y []float64) (sum float64) {
	if y = y[:len(x)]; len(x) >= shortVector {
		return p.kernels.Dot(x, y)
	}
	for i, entry := range x {
		sum += entry * y[i]
	}
	return sum
}

// addMultiple is y += alpha·x, over the length of x.
func (p *processor) addMultiple(y []float64, alpha float64, x []float64) {
	if y = y[:len(x)]; len(x) >= shortVector {
		p.kernels.AddMultiple(y, alpha, x)
		return
	}
	for i, entry := range x {
		y[i] += alpha * entry
	}
}

// safeSquare reports whether a sum of squares has lost nothing to the ends of the range.
func safeSquare(square float64) bool { return 0x1p-600 < square && square < 0x1p600 }

func (p *processor) norm(x []float64) float64 {
	if square := p.dot(x, x); safeSquare(square) {
		return math.Sqrt(square)
	}
	peak, scaled := splitNorm(x)
	return peak * scaled
}

// makeUnit gives x unit length, unless it is zero. It was length·2^exponent long.
func (p *processor) makeUnit(x []float64) (length float64, exponent int) {
	if square := p.dot(x, x); safeSquare(square) {
		length = math.Sqrt(square)
		scale(x, 1/length)
		return math.Frexp(length)
	}
	peak, scaled := splitNorm(x)
	if peak > 0 {
		for i := range x {
			x[i] = x[i] / peak / scaled
		}
	}
	fraction, exponent := math.Frexp(peak)
	return fraction * scaled, exponent
}

// splitNorm gives ‖x‖₂ as peak·scaled, without overflow or underflow.
func splitNorm(x []float64) (peak, scaled float64) {
	for _, value := range x {
		if value = math.Abs(value); value > peak || math.IsNaN(value) {
			peak = value
		}
	}
	if peak == 0 {
		return 0, 0
	}
	for _, value := range x {
		value /= peak
		scaled += value * value
	}
	return peak, math.Sqrt(scaled)
}

func scale(x []float64, alpha float64) {
	for i := range x {
		x[i] *= alpha
	}
}

func exchange(x, y []float64) {
	y = y[:len(x)]
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// ldexp is math.Ldexp, by one multiplication where the power is a normal number.
func ldexp(x float64, exponent int) float64 {
	const bias, fractionBits = 1023, 52
	if exponent <= -bias || exponent > bias {
		return math.Ldexp(x, exponent)
	}
	return x * math.Float64frombits(uint64(exponent+bias)<<fractionBits)
}

// asMatrix views one vector as a matrix.
func asMatrix(x []float64) matrix { return matrix{Data: x, Rows: 1, Cols: len(x), Stride: len(x)} }

// rowsOf views the vectors from lo up to hi, which may be empty ones.
func rowsOf(m matrix, lo, hi int) matrix {
	return matrix{Data: m.Data[lo*m.Stride:], Rows: hi - lo, Cols: m.Cols, Stride: m.Stride}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
