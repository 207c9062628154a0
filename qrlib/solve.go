package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Solution is the outcome of a batch of least-squares problems.
type Solution[T Float] struct {
	// X is Batch×N×P. It is NaN for a system listed in a [*MatrixError].
	X *Batch[T]
	Report
}

// LeastSquares minimises ‖A·x − b‖₂ for each M×N matrix of a and each of the P
// columns of the M×P matrix of b beside it. Where many x do, because A is wide
// or rank-deficient, it returns the one of smallest norm.
//
// The rank is that of A with its columns scaled to unit length, so a change of
// units does not change it; see [WithRankTolerance] and [WithRelativeRank]. A result that should not be
// trusted has a warning in [Report.Warnings], and is no error.
//
// In float64, a system of full column rank with up to four right-hand sides gets
// a step of iterative refinement.
//
// Either batch may be one matrix, which then serves every matrix of the other. A
// shared A is factored once, with the columns of all of b as its right-hand sides.
func LeastSquares[T Float](ctx context.Context, a, b *Batch[T], options ...Option) (*Solution[T], error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, checkInput(a)); err != nil {
		return nil, err
	}
	x, found, s, err := solveBroadcast(ctx, c, schedule.Solve, a.Shape, operand.Arrays{operand.A: a.bytes()}, b)
	if err != nil {
		return nil, err
	}
	report, err := newReport(c, x.with(a.M, a.N), s, found)
	return &Solution[T]{x, *report}, err
}

// solveOnHost adds B, and room for the results, to the arrays of a solve, and performs it.
func solveOnHost[T Float](ctx context.Context, c config, op schedule.Op, a Shape, arrays operand.Arrays, b *Batch[T],
) (x *Batch[T], found findings, s *schedule.Schedule, err error) {
	if err := checkHostSize[T](a.with(a.N, b.N)); err != nil {
		return nil, found, nil, err
	}
	x = newResult[T](c, a.with(a.N, b.N))
	found = findings{newResult[float64](c, a.with(1, schedule.RecordLen(b.N))).Data, make([]int32, a.Batch*a.N), b.N}
	arrays[operand.B], arrays[operand.X] = b.bytes(), x.bytes()
	arrays[operand.Records], arrays[operand.Kept] = operand.Bytes(found.records), operand.Bytes(found.kept)
	s, err = perform(ctx, c, c.Job(op, schedule.Shape(a), b.N), a, arrays)
	return x, found, s, err
}

// Solve is [LeastSquares] for the matrices that were factored. X is in the
// original order of the columns, with or without pivoting. Lacking A, it does
// not refine, and it cannot scale the rows of a wide system: where that matters, it warns.
func (f *Factorization[T]) Solve(ctx context.Context, b *Batch[T]) (*Solution[T], error) {
	c, err := f.prepare(ctx)
	if err != nil {
		return nil, err
	}
	shape := f.H.Shape
	if err := cmp.Or(checkRightHandSides(shape, b), f.checkPerm()); err != nil {
		return nil, err
	}
	x, found, _, err := solveBroadcast(ctx, c, schedule.SolveFactored, shape, operand.Arrays{operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes()}, b)
	if err != nil {
		return nil, err
	}
	for matrix := range x.Batch {
		factored := shape.serving(matrix)
		if factored < len(f.status) && f.status[factored] != schedule.OK {
			found.record(matrix)[triangle.RecordStatus] = float64(f.status[factored])
		}
		if f.Perm != nil {
			unpermute(x, found, matrix, f.Perm[factored])
		}
	}
	report, err := newReport(c, x.with(shape.M, shape.N), f.schedule, found)
	return &Solution[T]{x, *report}, err
}

// unpermute returns one system's solution and findings to the original order of the columns.
func unpermute[T Float](x *Batch[T], found findings, matrix int, perm []int) {
	pivoted := slices.Clone(x.Matrix(matrix))
	for j, column := range perm {
		copy(x.row(matrix, column), pivoted[j*x.N:])
	}
	record := found.record(matrix)
	if record.Status() != schedule.OK {
		return
	}
	if tiny := record.TinyColumn(); tiny >= 0 {
		record[triangle.RecordTinyColumn] = float64(perm[tiny])
	}
	if record.Rank() < len(perm) {
		kept := found.kept[matrix*len(perm):][:record.Rank()]
		for i, column := range kept {
			kept[i] = int32(perm[column])
		}
	}
}

func (f *Factorization[T]) checkPerm() error {
	bad := func(perm []int) bool {
		return len(perm) != f.H.N || slices.ContainsFunc(perm, func(j int) bool { return j < 0 || j >= f.H.N })
	}
	if f.Perm != nil && (len(f.Perm) != f.H.Batch || slices.ContainsFunc(f.Perm, bad)) {
		return fmt.Errorf("%w: Perm does not order the columns of %v", ErrShape, f.H.Shape)
	}
	return nil
}

func checkRightHandSides[T Float](a Shape, b *Batch[T]) error {
	if err := b.Validate(); err != nil {
		return fmt.Errorf("right-hand sides: %w", err)
	}
	count, ok := broadcast(a.Batch, b.Batch)
	if !ok {
		return fmt.Errorf("%w: A is %v and B is %v, but they must have as many matrices, unless one of them has only one", ErrShape, a, b.Shape)
	}
	if b.M != a.M {
		return fmt.Errorf("%w: A is %v and B is %v, but they must have as many rows", ErrShape, a, b.Shape)
	}
	return checkReportSize(Shape{count, a.M, a.N}, b.N)
}

// checkReportSize makes sure that the records, and the Report that is made from them, fit in memory.
func checkReportSize(a Shape, rhs int) error {
	return cmp.Or(checkHostSize[float64](a.with(3, rhs+5)), checkHostSize[float32](a.with(1, a.N)), checkHostSize[float64](Shape{1, 6, max(a.M, a.N)}))
}
