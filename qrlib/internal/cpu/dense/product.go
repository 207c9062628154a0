package dense

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/element"
)

// Product describes C = Alpha·A·B, or C += Alpha·A·B. C must not overlap A or B.
type Product[T Float] struct {
	C, A, B                Matrix[T]
	Alpha                  T
	Add                    bool
	TransposeA, TransposeB bool
	Rounding               Rounding
	// ShortRuns adds the terms in runs of simd.ShortRun, which is a little slower.
	// It is ignored in float64, which has digits to spare, and with a Rounding.
	ShortRuns bool
}

// Rounding makes a float32 product round its operands as a tensor core does.
// The zero value rounds nothing.
type Rounding struct {
	A, B simd.Format
	// Split takes each operand as high + low, and leaves out only low·low.
	Split bool
}

const (
	// segmentDepth is the longest sum that is kept in the element type, in blocks
	// of blockDepth terms. The segments of a longer one are added in float64.
	segmentDepth = 4096
	// waveElements bounds the partial products that are held at once.
	waveElements = 1 << 17
	// partWork is the fewest multiplications that pay for waking a thread.
	partWork = 1 << 20
)

func (p *Product[T]) depth() int {
	if p.TransposeA {
		return p.A.Rows
	}
	return p.A.Cols
}

func (p *Product[T]) rounds() bool { return p.Rounding.A.Shift != 0 }

// run is the number of terms that a kernel sums in registers.
func (p *Product[T]) run() int {
	if p.ShortRuns && element.Of[T]() == element.Float32 && !p.rounds() {
		return simd.ShortRun
	}
	return blockDepth
}

// sub is the product for a block of C, over a stretch of the inner dimension.
func (p *Product[T]) sub(i, j, k, rows, cols, depth int) Product[T] {
	q := *p
	q.C = p.C.Sub(i, j, rows, cols)
	q.A = subOf(p.A, p.TransposeA, i, k, rows, depth)
	q.B = subOf(p.B, p.TransposeB, k, j, depth, cols)
	return q
}

func subOf[T Float](m Matrix[T], transposed bool, i, j, rows, cols int) Matrix[T] {
	if transposed {
		return m.Sub(j, i, cols, rows)
	}
	return m.Sub(i, j, rows, cols)
}

func fits[T Float](m Matrix[T], transposed bool, rows, cols int) bool {
	if transposed {
		rows, cols = cols, rows
	}
	return m.Rows == rows && m.Cols == cols
}

// Multiply computes a product. Its bits do not depend on the number of threads.
// Shapes that do not match are the caller's bug, and panic.
func (w *Worker[T]) Multiply(p Product[T]) {
	rows, cols, depth := p.C.Rows, p.C.Cols, p.depth()
	if !fits(p.A, p.TransposeA, rows, depth) || !fits(p.B, p.TransposeB, depth, cols) {
		panic(fmt.Sprintf("dense: %d×%d is no product of %d×%d and %d×%d", rows, cols, p.A.Rows, p.A.Cols, p.B.Rows, p.B.Cols))
	}
	if p.C.Empty() || depth == 0 {
		if !p.C.Empty() && !p.Add {
			p.C.Clear()
		}
		return
	}
	p.A.check()
	p.B.check()
	p.C.check()
	if depth > segmentDepth {
		w.longProduct(&p)
	} else if tiles := w.parts(rows*cols*depth, partWork); tiles > 1 {
		w.product = productJob[T]{Product: p, tiles: tiles}
		w.Share(&w.product, tiles)
	} else {
		w.blockedProduct(&p)
	}
}

// longProduct computes waves of segments side by side, and adds them in order.
func (w *Worker[T]) longProduct(p *Product[T]) {
	rows, cols, depth := p.C.Rows, p.C.Cols, p.depth()
	size := rows * cols
	totals := w.totals.Slice(size)
	clear(totals)
	waveDepth := max(waveElements/size, 1) * segmentDepth
	for k := 0; k < depth; k += waveDepth {
		wave := p.sub(0, 0, k, rows, cols, min(waveDepth, depth-k))
		wave.Add = false
		segments := ceilDiv(wave.depth(), segmentDepth)
		partials := w.partials.Slice(segments * size)
		w.product = productJob[T]{Product: wave, tiles: ceilDiv(w.parts(size*wave.depth(), partWork), segments), partials: partials}
		w.Share(&w.product, segments*w.product.tiles)
		for segment := range segments {
			for i, x := range partials[segment*size:][:size] {
				totals[i] += float64(x)
			}
		}
	}
	for i := range rows {
		row := p.C.Row(i)
		for j, total := range totals[i*cols:][:cols] {
			if p.Add {
				total += float64(row[j])
			}
			row[j] = T(total)
		}
	}
}

// productJob cuts a product into segments, and each into tiles along the longer
// side of C. With partials, each segment has a C of its own there.
type productJob[T Float] struct {
	Product[T]
	tiles    int
	partials []T
}

// Do computes one tile of one segment.
func (job *productJob[T]) Do(w *Worker[T], part int) {
	p := job.Product
	rows, cols := p.C.Rows, p.C.Cols
	segment, tile := part/job.tiles, part%job.tiles
	if job.partials != nil {
		p.C = Wrap(job.partials[segment*rows*cols:], rows, cols)
	}
	k := segment * segmentDepth
	depth := min(segmentDepth, p.depth()-k)
	step := roundUp(ceilDiv(max(rows, cols), job.tiles), w.stripWidth())
	switch at := tile * step; {
	case at >= max(rows, cols):
		return
	case rows > cols:
		p = p.sub(at, 0, k, min(step, rows-at), cols, depth)
	default:
		p = p.sub(0, at, k, rows, min(step, cols-at), depth)
	}
	w.blockedProduct(&p)
}
