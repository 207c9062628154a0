package dense

// Copy copies src into the block of its shape at the start of dst.
func (w *Worker[T]) Copy(dst, src Matrix[T]) {
	if src.Empty() {
		return
	}
	src.check()
	dst.Sub(0, 0, src.Rows, src.Cols).check()
	w.Kernels.Copy(dst.Data, src.Data, src.Rows, src.Cols, dst.Stride, src.Stride)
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

// Peaks raises peaks[j] to the largest magnitude in column j, with NaN above Inf.
func (w *Worker[T]) Peaks(peaks []T, m Matrix[T]) {
	if m.Empty() {
		return
	}
	m.check()
	// The kernel goes down the columns, so it gets few rows at a time.
	const rows = 16
	for i := 0; i < m.Rows; i += rows {
		w.Kernels.Peaks(peaks[:m.Cols], m.Data[i*m.Stride:], min(rows, m.Rows-i), m.Cols, m.Stride)
	}
}

// Scale sets column j of dst to that of src times first[j] times second[j].
func (w *Worker[T]) Scale(dst, src Matrix[T], first, second []T) {
	if src.Empty() {
		return
	}
	src.check()
	dst.Sub(0, 0, src.Rows, src.Cols).check()
	w.Kernels.Scale(dst.Data, src.Data, first[:src.Cols], second[:src.Cols], src.Rows, src.Cols, dst.Stride, src.Stride)
}
