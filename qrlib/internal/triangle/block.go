package triangle

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

// blockReflector collects the reflectors from first up to end, to apply them at once as I − V·T·Vᵀ.
type blockReflector[T Float] struct {
	of         *factors[T]
	first, end int
	acting     int             // those of them that are not the identity
	top        int             // the row at which V starts: that of a cache line, at or above the first
	transposed dense.Matrix[T] // Vᵀ, with its ones and zeros
	packed     dense.Packed[T] // the same, for the product
	v, t       dense.Matrix[T]
	projected  dense.Matrix[T] // Cᵀ·V, a row for each place
	weights    dense.Matrix[T] // Cᵀ·V·T, likewise
	memory     struct{ transposed, v, t, overlaps, projected, weights dense.Buffer[T] }
}

// start empties the block, which will hold at most so many reflectors from first on.
func (b *blockReflector[T]) start(of *factors[T], first, most int) {
	b.of, b.first, b.end, b.acting = of, first, first, 0
	b.top = first - first%simd.Line[T]()
	b.transposed = b.memory.transposed.Matrix(most, of.rows-b.top)
}

func (b *blockReflector[T]) width() int { return b.end - b.first }

// add takes in the next reflector.
func (b *blockReflector[T]) add() {
	vector, head := b.transposed.Row(b.width()), b.end-b.top
	clear(vector[:head])
	vector[head] = 1
	copy(vector[head+1:], b.of.at(b.end)[b.end+1:])
	if b.of.tau[b.end] != 0 {
		b.acting++
	}
	b.end++
}

// applyEach multiplies place j by the reflectors from first on, one at a time.
func (b *blockReflector[T]) applyEach(j, first int) {
	f := b.of
	column := f.at(j)[b.top:]
	for k := first; k < b.end; k++ {
		if tau := f.tau[k]; tau != 0 {
			vector := b.transposed.Data[(k-b.first)*b.transposed.Stride:][:len(column)]
			f.addMultiple(column, -tau*T(f.dot(vector, column)), vector)
		}
	}
}

// prepare forms V and T, for apply.
func (b *blockReflector[T]) prepare() {
	f, width, own := b.of, b.width(), b.of.threads.Own()
	b.transposed.Rows = width
	b.v, b.t = b.memory.v.Matrix(b.transposed.Cols, width), b.memory.t.Matrix(width, width)
	own.Transpose(b.v, b.transposed)
	own.Pack(&b.packed, b.transposed)
	overlaps := b.memory.overlaps.Matrix(width, width)
	own.Multiply(dense.Product[T]{C: overlaps, A: b.transposed, B: b.v, Alpha: 1})
	b.t.Clear()
	for j, tau := range f.tau[b.first:b.end] {
		for i := range j {
			b.t.Set(i, j, -tau*T(f.dot(b.t.Row(i)[i:j], overlaps.Row(j)[i:j])))
		}
		b.t.Set(j, j, tau)
	}
	b.projected, b.weights = b.memory.projected.Matrix(len(f.order), width), b.memory.weights.Matrix(len(f.order), width)
}

// apply multiplies the places from lo up to hi by the block. As their columns C are stored in
// rows, that is Cᵀ −= Cᵀ·V·T·Vᵀ. If met is given, place j has met the reflectors before met[j]
// already. Zeros in its row of Cᵀ·V leave those out, since the T of the others is a corner of T.
func (b *blockReflector[T]) apply(w *dense.Worker[T], lo, hi int, met []int) {
	c := b.of.data.Sub(lo, b.top, hi-lo, b.v.Rows)
	projected, weights := b.projected.Sub(lo, 0, hi-lo, b.width()), b.weights.Sub(lo, 0, hi-lo, b.width())
	w.Multiply(dense.Product[T]{C: projected, A: c, B: b.v, Alpha: 1})
	for j := lo; j < min(hi, len(met)); j++ {
		clear(b.projected.Row(j)[:met[j]-b.first])
	}
	w.Multiply(dense.Product[T]{C: weights, A: projected, B: b.t, Alpha: 1})
	w.SubtractPacked(c, weights, &b.packed)
}

// reflectorBlock is the number of reflectors that are applied at once, where there is no pivoting.
const reflectorBlock = 48

// triangularize is Householder QR without pivoting, in blocks.
func (b *blockReflector[T]) triangularize(ctx context.Context, f *factors[T]) {
	for lo := 0; lo < f.steps() && ctx.Err() == nil; lo += reflectorBlock {
		hi := min(lo+reflectorBlock, f.steps())
		b.start(f, lo, reflectorBlock)
		for k := lo; k < hi; k++ {
			f.makeReflector(k)
			f.reflectPlaces(k, k+1, hi)
			b.add()
		}
		b.prepare()
		later := len(f.order) - hi
		f.threads.Split(later, later*(f.rows-lo)*(hi-lo), func(w *dense.Worker[T], from, to int) { b.apply(w, hi+from, hi+to, nil) })
	}
}
