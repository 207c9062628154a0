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
	negligible := T(math.Ldexp(dense.NegligibleSquare[T](), 2-2*schedule.ScaleTarget(m)))
	for first := lo; first < hi; first += lanes {
		g := interleaving[T]{f, lanes, min(lanes, hi-first)}
		held := first - f.batch.firstHeld
		a, h := f.input(first), f.batch.h[held*size:]
		for i := range size / run {
			g.gather(block[i*stride:], a[i*run:], run, size)
		}
		next := min(lanes*size, len(a)-1, len(h)-1)
		f.Kernels.Interleaved(block, taus, units, peaks, m, n, stride, negligible, a[next:], h[next:])
		for i := range size / run {
			g.scatter(h[i*run:], block[i*stride:], run, size)
		}
		g.scatter(f.batch.tau[held*k:], taus, k, k)
		if !finite(peaks) {
			g.report(first, peaks)
		}
	}
}

// whole is the number of a run's first entries that make full squares.
func (g interleaving[T]) whole(run int) int {
	if g.count < g.lanes {
		return 0
	}
	return run &^ (g.lanes - 1)
}

// gather transposes runs of entries, one from each matrix and stride apart, into
// vectors. Spare lanes get zeros.
func (g interleaving[T]) gather(vectors, runs []T, run, stride int) {
	lanes, whole := g.lanes, g.whole(run)
	if whole > 0 {
		g.Kernels.Transpose(vectors, runs, whole/lanes, lanes, stride, lanes*lanes, lanes)
	}
	for j := whole; j < run; j += lanes {
		square := g.third.Slice(lanes * lanes)
		if g.count < lanes {
			clear(square)
		}
		g.Kernels.Copy(square, runs[j:], g.count, min(lanes, run-j), lanes, stride)
		g.Kernels.Transpose(vectors[j*lanes:][:lanes*lanes], square, 1, lanes, lanes, 0, 0)
	}
}

// scatter undoes gather.
func (g interleaving[T]) scatter(runs, vectors []T, run, stride int) {
	lanes, whole := g.lanes, g.whole(run)
	if whole > 0 {
		g.Kernels.Transpose(runs, vectors, whole/lanes, stride, lanes, lanes, lanes*lanes)
	}
	for j := whole; j < run; j += lanes {
		square := g.third.Slice(lanes * lanes)
		g.Kernels.Transpose(square, vectors[j*lanes:][:lanes*lanes], 1, lanes, lanes, 0, 0)
		g.Kernels.Copy(runs[j:], square, g.count, min(lanes, run-j), stride, lanes)
	}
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
