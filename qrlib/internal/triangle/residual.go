package triangle

// residualRows is the number of rows of R that are brought to float64 and multiplied at once.
const residualRows = 64

// setResiduals records ‖C − R·x‖₂ for each solution in X. At full rank the top rows cancel.
func setResiduals[T Float](w *Workspace, s System[T], rank int, record Record) {
	var explained matrix
	top := rank
	if rank < s.R.Columns {
		top, explained = 0, explain(w, s)
	}
	w.z = resize(w.z, s.M-top)
	for p := range s.C.Columns {
		gather(w.z, s.C.Data[top*s.C.Columns:], s.C.Columns, p)
		if !explained.Empty() {
			w.r.addMultiple(w.z, -1, explained.Row(p))
		}
		record.setResidual(p, ldexp(w.r.norm(w.z), -s.C.exponent(p)))
	}
}

// explain returns R·x for each solution in X, in the units of its column of C.
func explain[T Float](w *Workspace, s System[T]) matrix {
	rows, n, rhs := w.r.rows, s.R.Columns, s.C.Columns
	x, explained := w.vectors.Matrix(rhs, n), w.steps.Matrix(rhs, rows)
	for p := range rhs {
		solution := x.Row(p)
		for j := range solution {
			solution[j] = ldexp(float64(s.X[j*rhs+p]), s.C.exponent(p)-s.R.exponent(j))
		}
	}
	r := w.r.memory.Matrix(rows, n) // the columns have served
	if rows < blockedOrder {
		explainRows(w.r.threads.Own(), explained, x, r, s.R, 0, rows)
		return explained
	}
	source := s.R
	w.r.threads.Each(ceilDiv(rows, residualRows), func(own *worker, block int) {
		explainRows(own, explained, x, r, source, block*residualRows, min((block+1)*residualRows, rows))
	})
	return explained
}

// explainRows does so for the rows from lo up to hi, which it copies from source into r.
func explainRows[T Float](w *worker, explained, x, r matrix, source Scaled[T], lo, hi int) {
	first := source.start(lo)
	for i := lo; i < hi; i++ {
		row, start := r.Row(i), source.start(i)
		clear(row[first:start])
		gather(row[start:], source.Data, 1, i*r.Cols+start)
	}
	w.Multiply(product{C: explained.Sub(0, lo, x.Rows, hi-lo), A: x.From(0, first), B: r.Sub(lo, first, hi-lo, r.Cols-first), TransposeB: true, Alpha: 1})
}
