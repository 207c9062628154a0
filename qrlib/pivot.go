package qrlib

import (
	"context"
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// pivot sets Perm and Rank, and puts A·P in H for the factorization proper.
//
// The order comes from the R of a first, unpivoted factorization: R has the
// column lengths and angles of A in at most K rows, and the slow search for
// pivots then does not grow with the height.
func (f *Factorization[T]) pivot(ctx context.Context, a *Batch[T]) error {
	if a.N > math.MaxInt32 {
		return fmt.Errorf("%w: pivoting takes fewer than 2³¹ columns, not %d", ErrUnsupported, a.N)
	}
	if err := checkHostSize[float64](a.with(2, a.N+2)); err != nil {
		return err
	}
	c := f.config.Automatic()
	order, rank := make([]int32, a.Batch*a.N), make([]int32, a.Batch)
	arrays := operand.Arrays{operand.A: a.bytes(), operand.Order: operand.Bytes(order), operand.Rank: operand.Bytes(rank)}
	if _, err := perform(ctx, c, c.Job(schedule.Pivot, schedule.Shape(a.Shape), 0), a.Shape, arrays); err != nil {
		return err
	}
	f.Perm, f.Rank = rowsOf[int](a.Batch, a.N), make([]int, a.Batch)
	for matrix, perm := range f.Perm {
		f.Rank[matrix] = int(rank[matrix])
		for j := range perm {
			perm[j] = int(order[matrix*a.N+j])
		}
		for i := range a.M {
			from, to := a.row(matrix, i), f.H.row(matrix, i)
			for j, column := range perm {
				to[j] = from[column]
			}
		}
	}
	return nil
}

func refusePivoting(c config, caller string) error {
	if c.Pivot {
		return fmt.Errorf("%w: %s cannot return a pivot order; use Factor with WithPivoting", ErrOption, caller)
	}
	return nil
}

// rowsOf makes count slices of one length, in one allocation.
func rowsOf[E any](count, length int) [][]E {
	all, rows := make([]E, count*length), make([][]E, count)
	for i := range rows {
		rows[i] = all[i*length : (i+1)*length : (i+1)*length]
	}
	return rows
}
