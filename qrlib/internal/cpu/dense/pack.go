package dense

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

// operandB packs a block of p's B into contiguous strips, unless it can be read
// in place. If it is split, high + low follows the size elements of high.
func (w *Worker[T]) operandB(b Matrix[T], p *Product[T]) (strips operand[T], size int) {
	if !p.TransposeB && p.Rounding.B.Shift == 0 && w.readable(&b) {
		return operand[T]{b.Data, w.stripWidth(), b.Stride}, 0
	}
	return w.packStrips(&w.packedB, &b, p)
}

// packStrips does the packing for operandB, into a buffer.
func (w *Worker[T]) packStrips(into *Buffer[T], b *Matrix[T], p *Product[T]) (strips operand[T], size int) {
	stripWidth, lanes := w.stripWidth(), w.Kernels.Lanes
	depth, cols := b.Rows, b.Cols
	if p.TransposeB {
		depth, cols = cols, depth
	}
	stride := min(stripWidth, roundUp(cols, lanes))
	stripSize := depth * stride
	size = ceilDiv(cols, stride) * stripSize
	packed := into.Slice(p.Rounding.parts() * size)
	for end := size; end <= len(packed) && cols%lanes != 0; end += size {
		clear(packed[end-stripSize : end]) // leftovers may be subnormal, which is slow
	}
	for k := 0; k < depth; k += streamRows {
		for j, at := 0, k*stride; j < cols; j, at = j+stride, at+stripSize {
			piece := Matrix[T]{packed[at:], min(streamRows, depth-k), min(stride, cols-j), stride}
			if p.TransposeB {
				w.Transpose(piece, b.Sub(j, k, piece.Cols, piece.Rows))
				w.pack(&piece, piece.Data, stride, &p.Rounding.B, p.Rounding.Split, size, 1)
			} else {
				w.pack(&piece, b.Data[k*b.Stride+j:], b.Stride, &p.Rounding.B, p.Rounding.Split, size, 1)
			}
		}
	}
	return operand[T]{packed, stripSize, stride}, size
}

// roundA returns a block of A rounded. If it is split, low follows the size elements of high.
func (w *Worker[T]) roundA(a Matrix[T], r Rounding) (high Matrix[T], size int) {
	stride := PaddedStride[T](a.Cols)
	size = a.Rows * stride
	high = Matrix[T]{w.packedA.Slice(r.parts() * size), a.Rows, a.Cols, stride}
	w.pack(&high, a.Data, a.Stride, &r.A, r.Split, size, 0)
	return high, size
}

// pack copies a block, rounding it on the way unless the format is zero. See
// simd.Kernels.Split for gap and keep.
func (w *Worker[T]) pack(dst *Matrix[T], src []T, srcStride int, f *simd.Format, split bool, gap int, keep T) {
	switch {
	case f.Shift == 0:
		w.Kernels.Copy(dst.Data, src, dst.Rows, dst.Cols, dst.Stride, srcStride)
	case split:
		w.Kernels.Split(dst.Data, src, dst.Rows, dst.Cols, dst.Stride, srcStride, gap, keep, T(f.Floor), T(f.Shift), f.Sticky)
	default:
		w.Kernels.Round(dst.Data, src, dst.Rows, dst.Cols, dst.Stride, srcStride, T(f.Floor), T(f.Shift), f.Sticky)
	}
}

// parts is the number of blocks that an operand is packed into.
func (r Rounding) parts() int {
	if r.Split {
		return 2
	}
	return 1
}

// Packed is a B of at most blockDepth rows that is packed once, for many products on any thread.
type Packed[T Float] struct {
	memory     Buffer[T]
	strips     operand[T]
	rows, cols int
}

// Pack copies b into p.
func (w *Worker[T]) Pack(p *Packed[T], b Matrix[T]) {
	b.check()
	p.strips, _ = w.packStrips(&p.memory, &b, &Product[T]{})
	p.rows, p.cols = b.Rows, b.Cols
}

// SubtractPacked is C −= A·B, on this thread alone. Shapes that do not match are the caller's bug, and panic.
func (w *Worker[T]) SubtractPacked(c, a Matrix[T], b *Packed[T]) {
	if !fits(a, false, c.Rows, b.rows) || c.Cols != b.cols {
		panic(fmt.Sprintf("dense: %d×%d is no product of %d×%d and %d×%d", c.Rows, c.Cols, a.Rows, a.Cols, b.rows, b.cols))
	}
	a.check()
	c.check()
	w.strips(&c, operandA(&a, false), b.strips, b.rows, blockDepth, -1, true)
}
