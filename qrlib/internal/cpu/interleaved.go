package cpu

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// interleaving factors tiny matrices a vector's worth at a time, one in each
// lane, so that no lane idles however short the rows are.
type interleaving[T Float] struct {
	*frame[T]
	lanes, count int // count of the lanes hold a matrix
}

// interleavedGroup factors the matrices from lo up to hi.
func (f *frame[T]) interleavedGroup(lo, hi int) {
	shape, lanes := f.plan.schedule.Shape, f.Kernels.Lanes
	m, n, k := shape.M, shape.N, shape.K()
	size, run := m*n, m*n
	stride := n * lanes
	if n%lanes == 0 {
		run, stride = n, stride+lanes // an odd stride spreads a column over the cache
	}
	block, taus := f.panelBuffer.Slice(m*stride+lanes*lanes), f.tBuffer.Slice((k+lanes)*lanes)
	units, peaks := f.first.Slice(n*lanes), f.second.Slice(2*lanes)
	negligible := T(math.Ldexp(negligibleSquare[T](), 2-2*schedule.ScaleTarget(m)))
	for first := lo; first < hi; first += lanes {
		g := interleaving[T]{f, lanes, min(lanes, hi-first)}
		a, h := dense.Wrap(f.batch.a[first*size:], g.count, size), dense.Wrap(f.batch.h[first*size:], g.count, size)
		for i := range size / run {
			g.gather(block[i*stride:], a.Sub(0, i*run, g.count, run))
		}
		f.Kernels.Interleaved(block, taus, units, peaks, m, n, stride, negligible)
		for i := range size / run {
			g.scatter(h.Sub(0, i*run, g.count, run), block[i*stride:])
		}
		g.scatter(dense.Wrap(f.batch.tau[first*k:], g.count, k), taus)
		if !finite(peaks) {
			g.report(first, peaks)
		}
	}
}

// gather transposes rows, one from each matrix, into vectors. Spare lanes get zeros.
func (g interleaving[T]) gather(vectors []T, rows dense.Matrix[T]) {
	for j := 0; j < rows.Cols; j += g.lanes {
		square := rows.Sub(0, j, g.count, min(g.lanes, rows.Cols-j))
		if g.count < g.lanes || square.Cols < g.lanes {
			whole := g.spareSquare()
			if g.count < g.lanes {
				clear(whole.Data)
			}
			g.Copy(whole, square)
			square = whole
		}
		g.Kernels.Transpose(vectors[j*g.lanes:][:g.lanes*g.lanes], square.Data, g.lanes, square.Stride)
	}
}

// scatter undoes gather.
func (g interleaving[T]) scatter(rows dense.Matrix[T], vectors []T) {
	for j := 0; j < rows.Cols; j += g.lanes {
		square, source := rows.Sub(0, j, g.count, min(g.lanes, rows.Cols-j)), vectors[j*g.lanes:][:g.lanes*g.lanes]
		if g.count == g.lanes && square.Cols == g.lanes {
			g.Kernels.Transpose(square.Data, source, square.Stride, g.lanes)
			continue
		}
		whole := g.spareSquare()
		g.Kernels.Transpose(whole.Data, source, g.lanes, g.lanes)
		g.Copy(square, whole.Sub(0, 0, square.Rows, square.Cols))
	}
}

func (g interleaving[T]) spareSquare() dense.Matrix[T] {
	return dense.Wrap(g.third.Slice(g.lanes*g.lanes), g.lanes, g.lanes)
}

// report sets the status of each matrix whose input or R is not finite.
func (g interleaving[T]) report(first int, peaks []T) {
	for lane := range g.count {
		if !finite(peaks[lane:][:1]) {
			g.point(first + lane)
			g.refuse()
		} else if !finite(peaks[g.lanes+lane:][:1]) {
			g.batch.status[first+lane] = schedule.Overflow
		}
	}
}
