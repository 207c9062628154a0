// Package dense gives the CPU executor its matrix views, its packed and
// cache-blocked matrix product, and the threads that share them.
package dense

import (
	"unsafe"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

// Float is an element type.
type Float = simd.Float

// Matrix is a view of row-major memory. Entry (i, j) is Data[i·Stride+j].
type Matrix[T Float] struct {
	Data               []T
	Rows, Cols, Stride int
}

// Wrap views data as a rows×cols matrix without gaps.
func Wrap[T Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{data[:rows*cols], rows, cols, cols}
}

// Empty reports whether the matrix has no entry.
func (m Matrix[T]) Empty() bool { return m.Rows == 0 || m.Cols == 0 }

// Row returns row i.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// At returns entry (i, j).
func (m Matrix[T]) At(i, j int) T { return m.Data[i*m.Stride+j] }

// Set changes entry (i, j).
func (m Matrix[T]) Set(i, j int, x T) { m.Data[i*m.Stride+j] = x }

// Sub views the rows×cols block that starts at (i, j).
func (m Matrix[T]) Sub(i, j, rows, cols int) Matrix[T] {
	if rows == 0 || cols == 0 {
		return Matrix[T]{Rows: rows, Cols: cols}
	}
	return Matrix[T]{m.Data[i*m.Stride+j:], rows, cols, m.Stride}
}

// From views what lies from (i, j) on.
func (m Matrix[T]) From(i, j int) Matrix[T] { return m.Sub(i, j, m.Rows-i, m.Cols-j) }

// Clear sets every entry to zero.
func (m Matrix[T]) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// check panics unless the view lies within its slice, as indexing would. It
// stands before the assembly kernels, which check nothing.
func (m Matrix[T]) check() { _ = m.Row(m.Rows - 1)[m.Cols-1] }

// Buffer is scratch memory that grows on demand. What it returns starts on a
// cache line, holds leftovers, and is valid until the next call.
type Buffer[T Float] struct{ data []T }

// Slice returns n elements.
func (b *Buffer[T]) Slice(n int) []T {
	if n > len(b.data) {
		raw := make([]T, n+simd.Line[T]())
		skip := -uintptr(unsafe.Pointer(&raw[0])) % simd.LineBytes / unsafe.Sizeof(raw[0])
		b.data = raw[skip:][:n]
	}
	return b.data[:n]
}

// Matrix returns a rows×cols matrix with PaddedStride, and a spare vector after
// it so that a product can read it without packing.
func (b *Buffer[T]) Matrix(rows, cols int) Matrix[T] {
	stride := PaddedStride[T](cols)
	return Matrix[T]{b.Slice(rows*stride + simd.MaxLanes), rows, cols, stride}
}

// PaddedStride is an odd number of cache lines, so that the rows of a column
// spread over all the sets of a cache. Rows of up to half a line stay as they are.
func PaddedStride[T Float](cols int) int {
	line := simd.Line[T]()
	if 2*cols <= line {
		return cols
	}
	return (ceilDiv(cols, line) | 1) * line
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }
