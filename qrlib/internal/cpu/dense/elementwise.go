package dense

import "github.com/qrlab/qrlab/qrlib/internal/cpu/simd"

const (
	// partEntries is the fewest entries whose copying pays for waking a thread.
	partEntries = 1 << 16
	// callEntries keeps each call into assembly short, since Go cannot interrupt one.
	callEntries = 1 << 20
	// streamRows rows at a time are few enough for the processor to prefetch each.
	streamRows = 16
)

// Copy copies src into the block of its shape at the start of dst.
func (w *Worker[T]) Copy(dst, src Matrix[T]) { w.Scale(dst, src, nil, nil) }

// Scale is Copy that multiplies column j by first[j] and then by second[j].
func (w *Worker[T]) Scale(dst, src Matrix[T], first, second []T) {
	if src.Empty() {
		return
	}
	dst.Rows, dst.Cols = src.Rows, src.Cols
	src.check()
	dst.check()
	entries := src.Rows * src.Cols
	w.copying = copyJob[T]{dst, src, first, second, max(w.parts(entries, partEntries), entries/callEntries)}
	w.Share(&w.copying, w.copying.parts)
}

// copyJob cuts a Copy or a Scale into runs of rows.
type copyJob[T Float] struct {
	dst, src      Matrix[T]
	first, second []T
	parts         int
}

// Do moves one run.
func (job *copyJob[T]) Do(w *Worker[T], part int) {
	lo, hi := job.src.Rows*part/job.parts, job.src.Rows*(part+1)/job.parts
	if lo == hi {
		return
	}
	dst, src, cols := job.dst.Data[lo*job.dst.Stride:], job.src.Data[lo*job.src.Stride:], job.src.Cols
	if job.first == nil {
		w.Kernels.Copy(dst, src, hi-lo, cols, job.dst.Stride, job.src.Stride)
	} else {
		w.Kernels.Scale(dst, src, job.first[:cols], job.second[:cols], hi-lo, cols, job.dst.Stride, job.src.Stride)
	}
}

// Peaks raises peaks[j] to the largest magnitude in column j, with NaN above Inf.
func (w *Worker[T]) Peaks(peaks []T, m Matrix[T]) {
	if m.Empty() {
		return
	}
	m.check()
	parts := w.parts(m.Rows*m.Cols, partEntries)
	w.measuring = peaksJob[T]{peaks[:m.Cols], m, roundUp(ceilDiv(m.Cols, parts), simd.Line[T]())}
	w.Share(&w.measuring, ceilDiv(m.Cols, w.measuring.width))
}

// peaksJob cuts Peaks into runs of columns.
type peaksJob[T Float] struct {
	peaks []T
	m     Matrix[T]
	width int
}

// Do measures one run.
func (job *peaksJob[T]) Do(w *Worker[T], part int) {
	m, j := job.m, part*job.width
	for i := 0; i < m.Rows; i += streamRows {
		w.Kernels.Peaks(job.peaks[j:], m.Data[i*m.Stride+j:], min(streamRows, m.Rows-i), min(job.width, m.Cols-j), m.Stride)
	}
}

// Convert copies src into dst, which has its shape and any element type.
func Convert[D, S Float](dst Matrix[D], src Matrix[S]) {
	for i := range src.Rows {
		row := dst.Row(i)[:src.Cols]
		for j, x := range src.Row(i) {
			row[j] = D(x)
		}
	}
}

// Transpose sets dst to srcᵀ.
func Transpose[T Float](dst, src Matrix[T]) {
	for i := range src.Rows {
		for j, x := range src.Row(i) {
			dst.Set(j, i, x)
		}
	}
}

// Transpose is the function of that name, with a kernel for the whole squares.
func (w *Worker[T]) Transpose(dst, src Matrix[T]) {
	if src.Empty() {
		return
	}
	dst.Rows, dst.Cols = src.Cols, src.Rows
	src.check()
	dst.check()
	lanes := w.Kernels.Lanes
	rows, cols := src.Rows&^(lanes-1), src.Cols&^(lanes-1)
	for i := 0; i < rows && cols > 0; i += lanes {
		w.Kernels.Transpose(dst.Data[i:], src.Data[i*src.Stride:], cols/lanes, dst.Stride, src.Stride, lanes*dst.Stride, lanes)
	}
	Transpose(dst.From(cols, 0), src.Sub(0, cols, rows, src.Cols-cols))
	Transpose(dst.From(0, rows), src.From(rows, 0))
}
