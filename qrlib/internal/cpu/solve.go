package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// scaled describes the present matrix of an operand whose columns have the given scales.
func (f *frame[T]) scaled(name, scales operand.Name) triangle.Scaled[T] {
	m := f.matrix(name)
	return triangle.Scaled[T]{Data: m.Data, Columns: m.Cols, Exponents: f.exponents(scales)}
}

// r is the R in H.
func (f *frame[T]) r() triangle.Scaled[T] {
	return triangle.Scaled[T]{Data: f.h.Data, Columns: f.h.Cols, Exponents: f.exponents(operand.ScalesOfA), Upper: true}
}

func (f *frame[T]) system() triangle.System[T] {
	s := triangle.System[T]{X: f.matrix(operand.X).Data, Kept: entries[int32](f, operand.Kept), Status: f.batch.status[f.index]}
	if f.plan.schedule.Transposed {
		a, b := f.matrix(operand.A), f.matrix(operand.B)
		s.M, s.R, s.C = a.Rows, triangle.Scaled[T]{Data: a.Data, Columns: a.Cols}, triangle.Scaled[T]{Data: b.Data, Columns: b.Cols}
	} else {
		s.M, s.R, s.C = f.h.Rows, f.r(), f.scaled(operand.C, operand.ScalesOfB)
	}
	return s
}

func (f *frame[T]) record() triangle.Record { return entries[float64](f, operand.Records) }

// substitute finds the least-squares solution of smallest norm.
func (f *frame[T]) substitute(*schedule.Step) error {
	solve := triangle.Solve[T]
	if f.plan.schedule.Transposed {
		solve = triangle.FinishWide[T]
	}
	solve(f.ctx, f.triangle.On(f.InFloat64()), f.system(), f.plan.schedule.Job.Tolerances, f.record())
	return nil
}

func (f *frame[T]) solveRows(*schedule.Step) error {
	f.batch.status[f.index] = triangle.SolveRows(f.triangle.On(f.InFloat64()), f.system(), f.r(), f.plan.schedule.Job.Tolerances, f.record())
	return nil
}

func (f *frame[T]) refine(*schedule.Step) error {
	triangle.Refine(f.triangle.On(f.InFloat64()), f.system(), f.matrix(operand.A).Data, f.matrix(operand.B).Data, f.record())
	return nil
}

// Finite reports whether x is free of NaN and Inf.
func Finite[T Float](x []T) bool {
	for _, value := range x {
		if value*0 != 0 {
			return false
		}
	}
	return true
}
