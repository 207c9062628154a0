package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func (f *frame[T]) copyR(*schedule.Step) error {
	r := f.matrix(operand.R)
	for i := range r.Rows {
		row := r.Row(i)
		clear(row[:i])
		copy(row[i:], f.h.Row(i)[i:])
	}
	return nil
}

func (f *frame[T]) identity(s *schedule.Step) error {
	q := f.matrix(s.Target)
	clear(q.Data)
	for i := range q.Cols {
		q.Set(i, i, 1)
	}
	return nil
}

func (f *frame[T]) copyB(s *schedule.Step) error {
	c := f.matrix(s.Target)
	if s.Target == operand.C {
		f.scaleNearOne(c, f.matrix(operand.B), f.exponents(operand.ScalesOfB))
	} else {
		copy(c.Data, f.matrix(operand.B).Data)
	}
	if !Finite(c.Data) {
		f.batch.status[f.index] = schedule.NotFinite
	}
	return nil
}

// signs subtracts from zero, which leaves no −0.
func (f *frame[T]) signs(*schedule.Step) error {
	q, r := f.matrix(operand.Q), f.matrix(operand.R)
	signs := f.first.Slice(r.Rows)
	for k := range signs {
		signs[k] = 1
		if r.At(k, k) < 0 {
			signs[k] = -1
			for j, entry := range r.Row(k) {
				r.Set(k, j, 0-entry)
			}
		}
	}
	for i := range q.Rows {
		row := q.Row(i)
		for k, sign := range signs {
			row[k] = row[k]*sign + 0
		}
	}
	return nil
}

// reflectEach applies one reflector at a time, with plain loops.
func (f *frame[T]) reflectEach(s *schedule.Step) error {
	c := f.matrix(s.Target)
	for step := range s.Reflectors.Len() {
		k, first := s.Reflectors.Hi-1-step, 0
		if s.Transposed {
			k = s.Reflectors.Lo + step
		}
		if s.Target == operand.Q { // the earlier columns are still the identity's
			first = k
		}
		f.applyReflector(k, c.From(k, first))
	}
	return nil
}

func (f *frame[T]) applyReflector(k int, c dense.Matrix[T]) {
	if f.tau[k] == 0 {
		return
	}
	v := f.h.Data[k*f.h.Stride+k:]
	for j := range c.Cols {
		sum := float64(c.Data[j])
		for i := 1; i < c.Rows; i++ {
			sum += float64(v[i*f.h.Stride]) * float64(c.At(i, j))
		}
		w := T(float64(f.tau[k]) * sum)
		c.Data[j] -= w
		for i := 1; i < c.Rows; i++ {
			c.Data[i*c.Stride+j] -= w * v[i*f.h.Stride]
		}
	}
}
