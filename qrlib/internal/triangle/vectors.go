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
type processor[T Float] struct {
	threads dense.Threads[T]
	kernels *simd.Kernels[T]
}

func processorOn[T Float](threads dense.Threads[T]) processor[T] {
	return processor[T]{threads, threads.Own().Kernels}
}

const (
	// shortVector is the length under which a call to a kernel costs more than it saves.
	shortVector = 8
	// longestSum is the most terms that a kernel adds up in the element type.
	longestSum = 4096
)

// dot runs over the length of x.
func (p *processor[T]) dot(x, y []T) (sum float64) {
	for y = y[:len(x)]; len(x) > longestSum; x, y = x[longestSum:], y[longestSum:] {
		sum += float64(p.kernels.Dot(x[:longestSum], y))
	}
	if len(x) >= shortVector {
		return sum + float64(p.kernels.Dot(x, y))
	}
	for i, entry := range x {
		sum += float64(entry) * float64(y[i])
	}
	return sum
}

// addMultiple is y += alpha·x, over the length of x.
func (p *processor[T]) addMultiple(y []T, alpha T, x []T) {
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

func (c *columns) norm(x []float64) float64 {
	if square := c.dot(x, x); safeSquare(square) {
		return math.Sqrt(square)
	}
	peak, scaled := splitNorm(x)
	return peak * scaled
}

// makeUnit gives x unit length, unless it is zero. It was length·2^exponent long.
func (c *columns) makeUnit(x []float64) (length float64, exponent int) {
	if square := c.dot(x, x); safeSquare(square) {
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

func scale[T Float](x []T, alpha T) {
	for i := range x {
		x[i] *= alpha
	}
}

func exchange[T Float](x, y []T) {
	var held [128]T
	for len(x) > 0 {
		n := copy(held[:], x)
		copy(x[:n], y)
		copy(y, held[:n])
		x, y = x[n:], y[n:]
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
