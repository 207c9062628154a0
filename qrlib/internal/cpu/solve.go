package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

func (f *frame[T]) system() triangle.System[T] {
	return triangle.System[T]{
		M: f.h.Rows, N: f.h.Cols, P: f.plan.schedule.Job.Columns,
		R: f.h.Data, C: f.matrix(operand.C).Data, X: f.matrix(operand.X).Data, Status: f.batch.status[f.index],
	}
}

// substitute finds the least-squares solution of smallest norm.
func (f *frame[T]) substitute(*schedule.Step) error {
	triangle.Solve(f.ctx, &f.triangle, f.system(), f.plan.schedule.Job.Tolerances, entries[float64](f, operand.Records))
	return nil
}

func (f *frame[T]) refine(*schedule.Step) error {
	triangle.Refine(&f.triangle, f.system(), f.a.Data, f.matrix(operand.B).Data, entries[float64](f, operand.Records))
	return nil
}

// findPivots leaves a matrix that failed its order, and gives it rank zero.
func (f *frame[T]) findPivots(*schedule.Step) error {
	k := len(f.tau)
	if f.batch.status[f.index] != schedule.OK {
		k = 0
	}
	order, rank := entries[int32](f, operand.Order), entries[int32](f, operand.Rank)
	rank[0] = triangle.Pivot(f.ctx, &f.triangle, f.h.Data, k, f.h.Cols, f.plan.schedule.Job.Tolerances, order)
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
