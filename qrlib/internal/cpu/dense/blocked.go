package dense

import (
	"math/bits"
	"unsafe"
)

const (
	// blockDepth is the longest run of terms that a kernel sums in registers.
	// A strip of B that deep fits the first-level cache.
	blockDepth = 128
	// blockStrips strips of B are packed at once, and fit the second-level cache.
	blockStrips = 10
	// blockRows rows of C pass all the strips before the next rows start, so that
	// C is read along its rows.
	blockRows = 64
	// B is read in place if its rows are under farStride bytes apart, and the stride is
	// no multiple of crowdedStride bytes, which would fill only a few cache sets.
	farStride, crowdedStride = 3072, 1024
)

// stripWidth is the number of columns of the widest strip kernel.
func (w *Worker[T]) stripWidth() int { return len(w.Kernels.Strips) * w.Kernels.Lanes }

// operand is a block of A or B as the strip kernels read it.
type operand[T Float] struct {
	data        []T
	outer, deep int // steps to the next row of A or strip of B, and to the next term
}

// skip moves on to the second half of a split operand.
func (o operand[T]) skip(size int) operand[T] { return operand[T]{o.data[size:], o.outer, o.deep} }

// blockedProduct computes a product on this thread alone.
func (w *Worker[T]) blockedProduct(p *Product[T]) {
	rows, cols, depth := p.C.Rows, p.C.Cols, p.depth()
	blockCols := blockStrips * w.stripWidth()
	rounds, run := p.rounds(), p.run()
	// A single row uses each entry of B once, so packing cannot pay.
	if !rounds && !p.TransposeB && depth <= blockDepth && (w.readable(&p.B) || rows == 1 && w.hasLastVector(&p.B)) {
		w.strips(&p.C, operandA(&p.A, p.TransposeA), operand[T]{p.B.Data, w.stripWidth(), p.B.Stride}, depth, run, p.Alpha, p.Add)
		return
	}
	for j := 0; j < cols; j += blockCols {
		width := min(blockCols, cols-j)
		for k := 0; k < depth; k += blockDepth {
			terms := min(blockDepth, depth-k)
			b, bSize := w.operandB(subOf(p.B, p.TransposeB, k, j, terms, width), p)
			for i := 0; i < rows; i += blockRows {
				height := min(blockRows, rows-i)
				c, a := p.C.Sub(i, j, height, width), subOf(p.A, p.TransposeA, i, k, height, terms)
				aSize := 0
				if rounds {
					a, aSize = w.roundA(a, p.Rounding)
				}
				left := operandA(&a, p.TransposeA)
				if !p.Rounding.Split {
					w.strips(&c, left, b, terms, run, p.Alpha, p.Add || k > 0)
					continue
				}
				// aHigh·(bHigh + bLow) + aLow·bHigh holds all three terms, since the sum is exact.
				w.strips(&c, left, b.skip(bSize), terms, run, p.Alpha, p.Add || k > 0)
				w.strips(&c, left.skip(aSize), b, terms, run, p.Alpha, true)
			}
		}
	}
}

func (w *Worker[T]) strips(c *Matrix[T], a, b operand[T], depth, run int, alpha T, add bool) {
	stripWidth := w.stripWidth()
	kernel := w.Kernels.Strips[len(w.Kernels.Strips)-1]
	for j, at := 0, 0; j < c.Cols; j, at = j+stripWidth, at+b.outer {
		cols := min(stripWidth, c.Cols-j)
		if cols < stripWidth {
			kernel = w.Kernels.Strips[(cols-1)>>bits.TrailingZeros(uint(w.Kernels.Lanes))]
		}
		kernel(c.Data[j:], a.data, b.data[at:], c.Rows, cols, depth, run, c.Stride, a.outer, a.deep, b.deep, alpha, add)
		if len(w.expected[1]) > 0 {
			w.fetchExpected(c.Rows * depth)
		}
	}
}

// CombineRows sets dst to alpha times the sum of weights[k] times row first+k of
// m. It is a product of one row, without Multiply's fixed cost.
func (w *Worker[T]) CombineRows(dst []T, alpha T, weights []T, m *Matrix[T], first int) {
	depth, lanes := len(weights), w.Kernels.Lanes
	if depth == 0 || depth > blockDepth || m.Cols == 0 || m.Cols > w.stripWidth() || first+depth > m.Rows || !w.readable(m) {
		w.Multiply(Product[T]{C: Wrap(dst, 1, m.Cols), A: Wrap(weights, 1, depth), B: m.Sub(first, 0, depth, m.Cols), Alpha: alpha})
		return
	}
	kernel := w.Kernels.Strips[(m.Cols-1)>>bits.TrailingZeros(uint(lanes))]
	kernel(dst[:m.Cols], weights, m.Data[first*m.Stride:], 1, m.Cols, depth, depth, 0, 0, 1, m.Stride, alpha, false)
}

// operandA reads A in place: the kernels broadcast its entries one by one.
func operandA[T Float](a *Matrix[T], transposed bool) operand[T] {
	if transposed {
		return operand[T]{a.Data, 1, a.Stride}
	}
	return operand[T]{a.Data, a.Stride, 1}
}

// readable reports whether B suits the kernels as it lies.
func (w *Worker[T]) readable(b *Matrix[T]) bool {
	stride := b.Stride * int(unsafe.Sizeof(T(0)))
	return stride < farStride && stride%crowdedStride != 0 && w.hasLastVector(b)
}

// hasLastVector reports whether B has room for the last whole vector that the kernels read.
func (w *Worker[T]) hasLastVector(b *Matrix[T]) bool {
	return (b.Rows-1)*b.Stride+((b.Cols-1)|(w.Kernels.Lanes-1)) < len(b.Data)
}
