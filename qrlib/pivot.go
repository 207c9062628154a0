package qrlib

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// factorPivoted fills H and Tau for A·P, and sets Perm, Rank and Independent.
//
// Where the search for the order does not factor A·P on its way, the order comes from the R of a
// first, unpivoted factorization: R has the column lengths and angles of A in at most K rows,
// and the slow search for pivots then does not grow with the height.
func (f *Factorization[T]) factorPivoted(ctx context.Context, a *Batch[T]) error {
	if a.N > math.MaxInt32 {
		return fmt.Errorf("%w: pivoting takes fewer than 2³¹ columns, not %d", ErrUnsupported, a.N)
	}
	if err := checkHostSize[float64](a.with(3, a.N+3)); err != nil {
		return err
	}
	c, arrays := f.config, f.arrays(a)
	job := c.Job(schedule.Pivot, schedule.Shape(a.Shape), 0)
	if job.Factored = schedule.PivotsDirectly(schedule.Shape(a.Shape), c.Options, c.Limits()); !job.Factored {
		c, arrays = c.Automatic(), operand.Arrays{operand.A: a.bytes()}
	}
	order, kept, rank := make([]int32, a.Batch*a.N), make([]int32, a.Batch*a.N), make([]int32, a.Batch)
	arrays[operand.Order], arrays[operand.Kept], arrays[operand.Rank] = operand.Bytes(order), operand.Bytes(kept), operand.Bytes(rank)
	var err error
	if f.schedule, err = perform(ctx, c, job, a.Shape, arrays); err != nil {
		return err
	}
	f.setPivots(order, kept, rank)
	if job.Factored {
		return nil
	}
	permuteColumns(f.H, a, order, cpu.Limits(c.Threads).Processors)
	return f.factorInOrder(ctx, f.H)
}

// setPivots takes in the reports of a Pivot job.
func (f *Factorization[T]) setPivots(order, kept, rank []int32) {
	batch, n := f.H.Batch, f.H.N
	f.Perm, f.Rank, f.Independent = rowsOf[int](batch, n), make([]int, batch), rowsOf[int](batch, f.H.K())
	for matrix, perm := range f.Perm {
		f.Rank[matrix] = int(rank[matrix])
		f.Independent[matrix] = ascending(f.Independent[matrix], kept[matrix*n:][:rank[matrix]])
		for j := range perm {
			perm[j] = int(order[matrix*n+j])
		}
	}
}

// ascending sorts some columns into the start of a slice, and returns that part.
func ascending(into []int, columns []int32) []int {
	into = into[:len(columns):len(columns)]
	for i, column := range columns {
		into[i] = int(column)
	}
	slices.Sort(into)
	return into
}

// permuteColumns shares the rows of the whole batch among threads.
func permuteColumns[T Float](to, from *Batch[T], order []int32, threads int) {
	const leastShare = 1 << 16 // entries
	rows, n := from.Batch*from.M, from.N
	threads = min(threads, len(from.Data)/leastShare+1)
	var running sync.WaitGroup
	for thread := range threads {
		running.Go(func() {
			for i := thread * rows / threads; i < (thread+1)*rows/threads && n > 0; i++ {
				in, out := from.Data[i*n:][:n], to.Data[i*n:][:n]
				for j, column := range order[i/from.M*n:][:n] {
					out[j] = in[column]
				}
			}
		})
	}
	running.Wait()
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
