package qrlib

import (
	"context"
	"errors"
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// broadcast is NumPy's rule for the number of results from batches of these
// lengths: they must be equal, but a batch of one serves any other.
func broadcast(first, second int) (count int, ok bool) {
	if first == 1 {
		return second, true
	}
	return first, second == first || second == 1
}

// serving is the index, in a batch of this shape, of the matrix that a result uses.
func (s Shape) serving(result int) int {
	if s.Batch == 1 {
		return 0
	}
	return result
}

// solveBroadcast is solveOnHost for an A or a B that may be one matrix for all.
func solveBroadcast[T Float](ctx context.Context, c config, op schedule.Op, a Shape, arrays operand.Arrays, b *Batch[T],
) (*Batch[T], findings, *schedule.Schedule, error) {
	err := checkRightHandSides(a, b)
	switch {
	case err != nil:
		return nil, findings{}, nil, err
	case a.Batch == b.Batch:
		return solveOnHost(ctx, c, op, a, arrays, b)
	case a.Batch == 1:
		return solveShared(ctx, c, op, a, arrays, b)
	}
	copies, err := allocate[T](a.with(b.M, b.N))
	if err != nil {
		return nil, findings{}, nil, fmt.Errorf("a copy of B for each A: %w", err)
	}
	for matrix := range copies.Batch {
		copy(copies.Matrix(matrix), b.Data)
	}
	return solveOnHost(ctx, c, op, a, arrays, copies)
}

// sharedSolve is a solve of one A for many matrices B. They go side by side, as the
// right-hand sides of one system, so that A is factored once.
type sharedSolve[T Float] struct {
	config config
	op     schedule.Op
	a      Shape
	arrays operand.Arrays
	b, x   *Batch[T]

	found    findings
	schedule *schedule.Schedule
}

func solveShared[T Float](ctx context.Context, c config, op schedule.Op, a Shape, arrays operand.Arrays, b *Batch[T],
) (*Batch[T], findings, *schedule.Schedule, error) {
	x, err := allocate[T](b.with(a.N, b.N))
	if err != nil {
		return nil, findings{}, nil, err
	}
	found := findings{make([]float64, b.Batch*schedule.RecordLen(b.N)), make([]int32, b.Batch*a.N), b.N}
	s := sharedSolve[T]{config: c, op: op, a: a, arrays: arrays, b: b, x: x, found: found}
	err = s.solve(ctx, 0, b.Batch)
	return x, found, s.schedule, err
}

// solve does the matrices of B from first up to end. If together they are too much
// for a GPU, or one of them overflows and so voids the rest, it does each half alone.
func (s *sharedSolve[T]) solve(ctx context.Context, first, end int) error {
	c := s.config
	c.Progress = nil
	joined, notFinite := s.join(first, end)
	x, found, used, err := solveOnHost(ctx, c, s.op, s.a, s.arrays, joined)
	if end-first > 1 && (errors.Is(err, ErrOutOfMemory) || (err == nil && statusOf(found.record(0).Status()) == Overflow)) {
		middle := (first + end) / 2
		if err := s.solve(ctx, first, middle); err != nil {
			return err
		}
		return s.solve(ctx, middle, end)
	}
	if err != nil {
		return err
	}
	s.schedule = used
	s.part(first, end, x, found)
	for _, matrix := range notFinite {
		s.found.record(matrix)[triangle.RecordStatus] = float64(schedule.NotFinite)
		fillWithNaN(s.x.Matrix(matrix))
	}
	if s.config.Progress != nil && end > first {
		s.config.Progress(end, s.b.Batch)
	}
	return nil
}

// join puts some matrices of B side by side. Those that hold NaN or Inf would void
// the others: it lists them, and leaves zeros in their place.
func (s *sharedSolve[T]) join(first, end int) (joined *Batch[T], notFinite []int) {
	b := s.b
	joined = newLike[T](Shape{1, b.M, (end - first) * b.N})
	for matrix := first; matrix < end; matrix++ {
		if entries := b.Matrix(matrix); allFinite(entries) {
			copyBlock(joined.Data, (matrix-first)*b.N, joined.N, entries, 0, b.N, b.Shape)
		} else {
			notFinite = append(notFinite, matrix)
		}
	}
	return joined, notFinite
}

// part deals the solution and findings of one joined system out to its matrices.
func (s *sharedSolve[T]) part(first, end int, x *Batch[T], found findings) {
	each := schedule.RecordLen(s.b.N) - schedule.RecordHead
	head, fits := found.records[:schedule.RecordHead], found.records[schedule.RecordHead:]
	for matrix := first; matrix < end; matrix++ {
		copyBlock(s.x.Matrix(matrix), 0, s.x.N, x.Data, (matrix-first)*s.x.N, x.N, s.x.Shape)
		record := s.found.record(matrix)
		copy(record, head)
		copy(record[schedule.RecordHead:], fits[(matrix-first)*each:][:each])
		copy(s.found.kept[matrix*s.a.N:], found.kept)
	}
}

// copyBlock copies a block of size.M×size.N entries. Each side gives the column at
// which the block starts, and the length of its rows.
func copyBlock[T Float](to []T, toColumn, toStride int, from []T, fromColumn, fromStride int, size Shape) {
	for i := range size.M {
		for j := range size.N {
			to[i*toStride+toColumn+j] = from[i*fromStride+fromColumn+j]
		}
	}
}
