package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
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
// units does not change it; see [WithRankTolerance]. A result that should not be
// trusted has a warning in [Report.Warnings], and is no error.
//
// In float64, a system of full column rank with up to four right-hand sides gets
// a step of iterative refinement.
func LeastSquares[T Float](ctx context.Context, a, b *Batch[T], options ...Option) (*Solution[T], error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, checkInput(a)); err != nil {
		return nil, err
	}
	x, records, err := allocateSolution(a.Shape, b)
	if err != nil {
		return nil, err
	}
	arrays := operand.Arrays{operand.A: a.bytes(), operand.B: b.bytes(), operand.X: x.bytes(), operand.Records: operand.Bytes(records)}
	s, err := perform(ctx, c, c.Job(schedule.Solve, schedule.Shape(a.Shape), b.N), a.Shape, arrays)
	if err != nil {
		return nil, err
	}
	report, err := newReport(c, a.Shape, b.N, s, records)
	return &Solution[T]{x, *report}, err
}

// Solve is [LeastSquares] for the matrices that were factored. X is in the
// original order of the columns, with or without pivoting. Lacking A, it does
// not refine.
func (f *Factorization[T]) Solve(ctx context.Context, b *Batch[T]) (*Solution[T], error) {
	c, err := f.prepare(ctx)
	if err != nil {
		return nil, err
	}
	shape := f.H.Shape
	x, records, err := allocateSolution(shape, b)
	if err = cmp.Or(err, f.checkPerm()); err != nil {
		return nil, err
	}
	arrays := operand.Arrays{
		operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes(), operand.B: b.bytes(), operand.X: x.bytes(), operand.Records: operand.Bytes(records),
	}
	if _, err := perform(ctx, c, c.Job(schedule.SolveFactored, schedule.Shape(shape), b.N), shape, arrays); err != nil {
		return nil, err
	}
	for matrix, flags := range f.status[:min(len(f.status), shape.Batch)] {
		if flags != schedule.OK {
			records[matrix*schedule.RecordLen(b.N)] = float64(flags)
		}
	}
	for matrix, perm := range f.Perm {
		pivoted := slices.Clone(x.Matrix(matrix))
		for j, column := range perm {
			copy(x.row(matrix, column), pivoted[j*x.N:])
		}
	}
	report, err := newReport(c, shape, b.N, f.schedule, records)
	return &Solution[T]{x, *report}, err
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

func allocateSolution[T Float](a Shape, b *Batch[T]) (x *Batch[T], records []float64, err error) {
	if err := b.Validate(); err != nil {
		return nil, nil, fmt.Errorf("right-hand sides: %w", err)
	}
	if b.Batch != a.Batch || b.M != a.M {
		return nil, nil, fmt.Errorf("%w: A is %v and B is %v, but they must have as many matrices and as many rows", ErrShape, a, b.Shape)
	}
	if err := checkReportSize(a, b.N); err != nil {
		return nil, nil, err
	}
	x, err = allocate[T](a.with(a.N, b.N))
	return x, make([]float64, a.Batch*schedule.RecordLen(b.N)), err
}

// checkReportSize makes sure that the records, and the Report that is made from them, fit in memory.
func checkReportSize(a Shape, rhs int) error {
	return cmp.Or(checkHostSize[float64](a.with(3, rhs+3)), checkHostSize[float64](Shape{1, 6, max(a.M, a.N)}))
}
