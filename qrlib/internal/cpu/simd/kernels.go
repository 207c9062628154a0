// Package simd holds the innermost loops of the CPU executor: in portable Go,
// which is the reference, and in generated assembly for AVX2 and AVX-512.
//
// Every kernel works on row-major blocks given as a slice and a row stride. The
// assembly checks no bounds: its callers do.
package simd

import (
	"unsafe"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

//go:generate go run -C gen . -pkg simd -out ../kernels_amd64.s -stubs ../kernels_amd64.go

// Float is an element type.
type Float = element.Float

// MaxLanes is the most elements that a vector holds on any path.
const MaxLanes = 16

// LineBytes is the size of a cache line.
const LineBytes = 64

const (
	// ReflectRows is the number of rows that Kernels.Reflect takes at a time.
	ReflectRows = 8
	// FetchRows is the number of rows for which it prefetches a line.
	FetchRows = 4
)

// ShortRun is the most terms that a float32 projection VᵀC adds one after another. The reflectors
// of a structured matrix, such as a triangle of ones, have long stretches of equal entries. The
// roundings of their sum all go one way, so its error grows with the run, and not with its root.
const ShortRun = 32

// Line is the number of elements in a cache line.
func Line[T Float]() int { return LineBytes / int(unsafe.Sizeof(T(0))) }

// Kernels is one implementation of the inner loops. Every count must be positive.
type Kernels[T Float] struct {
	// Lanes is the number of elements in a vector.
	Lanes int
	// Strips[v−1] multiplies into a strip of C that is v vectors wide.
	Strips []Strip[T]

	// Copy copies a block.
	Copy func(dst, src []T, rows, cols, dstStride, srcStride int)
	// Transpose transposes squares of Lanes rows, each a step after the one before.
	Transpose func(dst, src []T, squares, dstStride, srcStride, dstStep, srcStep int)
	// Peaks raises peaks[j] to the largest magnitude in column j, with NaN above Inf.
	Peaks func(peaks, src []T, rows, cols, stride int)
	// Scale sets dst[i][j] = src[i][j]·first[j]·second[j].
	Scale func(dst, src, first, second []T, rows, cols, dstStride, srcStride int)
	// Prefetch starts to bring this many Lines into the cache. Portable Go has none.
	Prefetch func(src []T, lines int)
	// Sweep passes once over rows of one Line each. It adds row[pivot]·factors
	// to each row, and sets sums to the total of row[next]·row over the new rows.
	Sweep func(block, factors, sums []T, rows, pivot, next int)
	// Gather copies rows of one Line each into a panel without gaps, and divides
	// column j by units[j]. That is the power of two that brings the column's peak to
	// [top, 2·top), or else the smallest normal number, and Inf if the column is not
	// finite. The panel may be src itself.
	Gather func(panel, src, units []T, rows, stride int, top T)
	// Reflect applies a Line of reflectors, first to last, to a panel of at least a
	// Line of rows, a multiple of ReflectRows. Their block starts with a square that
	// has −tau on its diagonal and VᵀV above it. V follows, with its ones and zeros.
	// Weights is scratch for a square. For every FetchRows rows, the assembly prefetches
	// a line from each of first and second, and moves on by stride, past their ends if need be.
	Reflect func(panel, block, weights []T, rows int, first, second []T, stride int)
	// Scatter writes a factored panel to dst, which may be the panel itself, and its
	// vectors to v, with their ones and zeros. The rows are those above the diagonal,
	// those that it crosses and those below; any of the counts may be zero.
	// R is multiplied by units, and the rows below by scales.
	Scatter func(dst, v, panel, units, scales []T, above, crossed, below, stride int)
	// Interleaved scales, factors and unscales a matrix in each lane. Entry (i, j)
	// is the vector at block[i·stride + j·Lanes]. It scales each column's peak to
	// [1, 2), and negligible is in those units. Units is scratch, a vector for each
	// column. Peaks gets two vectors: the first is not finite where the input is not,
	// the second where R is not. Meanwhile the assembly prefetches about as much as
	// the block holds from the start of first and of second, past their ends if need be.
	Interleaved func(block, tau, units, peaks []T, rows, cols, stride int, negligible T, first, second []T)
	// Dot is the sum of x[i]·y[i] over the length of x.
	Dot func(x, y []T) T
	// AddMultiple is y += alpha·x over the length of x.
	AddMultiple func(y []T, alpha T, x []T)
	// ReflectEach multiplies a row of the block for each of the squares by I − tau·v·vᵀ, where
	// v = (1, tail). Squares gets the squared norm of each new row, without its first entry. Tail may be empty.
	ReflectEach func(block, tail, squares []T, stride int, tau T)
	// Round is Copy that rounds to a Format. It is for float32 only, as is Split.
	Round func(dst, src []T, rows, cols, dstStride, srcStride int, floor, shift T, sticky uint32)
	// Split is Round that also writes, gap elements further on in dst, each
	// rounded remainder plus keep times the rounded value.
	Split func(dst, src []T, rows, cols, dstStride, srcStride, gap int, keep, floor, shift T, sticky uint32)
}

// Strip computes C = alpha·A·B, or adds that to C. Entry (i, k) of A is
// a[i·aRow + k·aDepth]. The rows of B are read in whole vectors, past cols.
// It sums the terms in runs of the given length, and then the runs.
type Strip[T Float] func(c, a, b []T, rows, cols, depth, run, cStride, aRow, aDepth, bStride int, alpha T, add bool)

// Format describes a short floating-point format to Kernels.Round, which
// rounds x by adding and subtracting Shift times x's power of two.
type Format struct {
	Floor  float32 // the smallest normal number, under which the spacing stays fixed
	Shift  float32 // 1.5 times 2 to the number of bits dropped
	Sticky uint32  // 1 sets the last bit of x first, which sends ties away from zero
}

// The operand formats of tensor cores. Overflow is not modelled: scaled columns
// keep every operand in range.
var (
	TF32     = Format{Floor: 0x1p-126, Shift: 0x1.8p13, Sticky: 1}
	BFloat16 = Format{Floor: 0x1p-126, Shift: 0x1.8p16}
	Float16  = Format{Floor: 0x1p-14, Shift: 0x1.8p13}
)

// ScaledBy is the format of numbers that are multiplied by a power of two
// before they are rounded, and divided by it afterwards.
func (f Format) ScaledBy(power float32) Format {
	f.Floor /= power
	return f
}
