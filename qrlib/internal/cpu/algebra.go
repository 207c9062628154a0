package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func (f *frame[T]) multiply(s *schedule.Step) error {
	job := &f.plan.schedule.Job
	f.Multiply(dense.Product[T]{
		C: f.matrix(s.Target), A: f.matrix(operand.A), B: f.matrix(operand.B), Alpha: 1, TransposeA: job.Transposed, TransposeB: job.TransposedB,
	})
	return nil
}

func (f *frame[T]) eliminate(s *schedule.Step) error {
	r, x := f.matrix(operand.R), f.matrix(s.Target)
	rows, columns := s.Rows, s.Terms
	if s.Transposed {
		rows, columns = columns, rows
	}
	f.Multiply(dense.Product[T]{
		C: x.Sub(s.Rows.Lo, 0, s.Rows.Len(), x.Cols), Alpha: -1, Add: true,
		A: r.Sub(rows.Lo, columns.Lo, rows.Len(), columns.Len()), TransposeA: s.Transposed,
		B: x.Sub(s.Terms.Lo, 0, s.Terms.Len(), x.Cols),
	})
	return nil
}

// divide substitutes backwards for R, and forwards for Rᵀ.
func (f *frame[T]) divide(s *schedule.Step) error {
	order, x := s.Rows.Len(), f.matrix(s.Target).From(s.Rows.Lo, 0)
	r := f.matrix(operand.R).Sub(s.Rows.Lo, s.Rows.Lo, order, order)
	weights, known := f.first.Slice(order), f.second.Slice(x.Cols)
	for done := range order {
		i, first := order-1-done, order-done
		if s.Transposed {
			i, first = done, 0
			for k := range done {
				weights[k] = r.At(k, i)
			}
		} else {
			copy(weights, r.Row(i)[first:])
		}
		f.CombineRows(known, 1, weights[:done], &x, first)
		pivot, row := r.At(i, i), x.Row(i)
		for j := range row {
			row[j] = (row[j] - known[j]) / pivot
		}
		if pivot == 0 {
			f.batch.status[f.index] |= schedule.Singular
		} else if pivot*0 != 0 { // an infinite pivot leaves no trace in X
			f.batch.status[f.index] |= schedule.NotFinite
		}
	}
	return nil
}

func (f *frame[T]) transposeOperand(s *schedule.Step) error {
	const band = 32 // rows read at once, so that each line written is used up
	from, to := f.matrix(operand.C), f.matrix(s.Target)
	if s.Target == operand.C {
		if from = f.matrix(operand.B); !Finite(from.Data) {
			f.batch.status[f.index] |= schedule.NotFinite
		}
	}
	for top := 0; top < from.Rows; top += band {
		for j := range from.Cols {
			row := to.Row(j)
			for i := top; i < min(top+band, from.Rows); i++ {
				row[i] = from.At(i, j)
			}
		}
	}
	return nil
}

func (f *frame[T]) checkResult(s *schedule.Step) error {
	if Finite(f.matrix(s.Target).Data) {
		return nil
	}
	f.batch.status[f.index] |= schedule.Overflow
	for _, o := range f.plan.schedule.Suspects() {
		input := f.matrix(o.Name)
		for i := range input.Rows {
			row := input.Row(i)
			if o.Name == operand.R {
				row = row[min(i, len(row)):]
			}
			if !Finite(row) {
				f.batch.status[f.index] |= schedule.NotFinite
			}
		}
	}
	return nil
}
