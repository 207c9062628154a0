package cpu

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// solve finds the least-squares solution of smallest norm of each system.
func (q factors[T]) solve(ctx context.Context, j job.Job, s job.Arrays[T]) error {
	m, n, p := q.shape.M, q.shape.N, j.Columns
	return q.each(ctx, p+n, func(a *applier[T], matrix int) error {
		c := dense.Wrap(a.rhs.Slice(m*p), m, p)
		copy(c.Data, q.matrix(s.B, matrix, p).Data)
		status := s.Status[matrix]
		if !Finite(c.Data) {
			status = schedule.NotFinite
		}
		if status == schedule.OK && p > 0 {
			if err := a.apply(c, true, false); err != nil {
				return err
			}
		}
		system := triangle.System[T]{M: m, N: n, P: p, R: a.h.Data, C: c.Data, X: s.X[matrix*n*p:][:n*p], Status: status}
		record := s.Records[matrix*triangle.RecordLen(p):]
		triangle.Solve(ctx, &a.triangle, system, j.Tolerances, record)
		if j.Refine {
			triangle.Refine(&a.triangle, system, q.matrix(s.A, matrix, n).Data, q.matrix(s.B, matrix, p).Data, record)
		}
		return ctx.Err()
	})
}

// pivot finds each matrix's pivot order and rank. A matrix that failed keeps its
// order, and has rank zero.
func (q factors[T]) pivot(ctx context.Context, j job.Job, s job.Arrays[T]) error {
	n := q.shape.N
	return q.each(ctx, n, func(a *applier[T], matrix int) error {
		k := q.shape.K()
		if s.Status[matrix] != schedule.OK {
			k = 0
		}
		s.Rank[matrix] = triangle.Pivot(ctx, &a.triangle, a.h.Data, k, n, j.Tolerances, s.Order[matrix*n:][:n])
		return ctx.Err()
	})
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

// each does a task for every matrix, whose cost is that of applying its
// reflectors to this many columns.
func (q factors[T]) each(ctx context.Context, columns int, task func(a *applier[T], matrix int) error) error {
	path, err := simd.Choose(q.path)
	if err != nil {
		return err
	}
	k := q.shape.K()
	work := float64(max(q.shape.M, 8)) * float64(max(k, 8)) * float64(max(columns, 8))
	threads := int(max(min(float64(q.threads), work*float64(q.shape.Batch)/threadWork), 1))
	group := int(max(groupWork/work, 1))
	return dense.Run(ctx, path, threads, ceilDiv(q.shape.Batch, group), func(w *dense.Worker[T], index int) (err error) {
		a := dense.Take[applier[T]]()
		a.frame = borrowFrame(ctx, w)
		for matrix := index * group; matrix < min((index+1)*group, q.shape.Batch) && err == nil; matrix++ {
			a.h, a.tau = q.matrix(q.h, matrix, q.shape.N), q.tau[matrix*k:][:k]
			err = task(a, matrix)
		}
		a.release()
		a.frame = nil
		dense.Release(a)
		return err
	})
}
