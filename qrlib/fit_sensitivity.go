package qrlib

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// sensitivity says how the coefficients of each design answer to noise. With √W·A = Q·R,
// they are x = G·Qᵀ√W·b. The entries of Qᵀ√W·b are uncorrelated and of variance σ², so the
// covariance of x is σ²·G·Gᵀ. AᵀA, whose condition number is the square of A's, is never formed.
type sensitivity[T Float] struct {
	// gain is G, N×K: the least-squares solution of R·G = I, under the same penalty as x.
	gain  *Batch[T]
	found findings
	// hat is R·G: the hat matrix in the basis Q. It is nil without a ridge.
	hat *Batch[T]
}

func (s *weightedSystem[T]) sensitivity(ctx context.Context, c config) (*sensitivity[T], error) {
	c.Pivot, c.Positive, c.Progress = false, false, nil
	data := s.a
	if s.penaltyRows > 0 {
		data = rowsOfBatch(s.a, s.penaltyRows, s.a.M)
	}
	f, err := factor(ctx, c, data)
	if f == nil { // a matrix that failed fails again below
		return nil, err
	}
	r := f.R()
	system, identity := r, newLike[T](Shape{1, s.penaltyRows + r.M, r.M})
	for k := range r.M {
		identity.Set(0, s.penaltyRows+k, k, 1)
	}
	if s.penaltyRows > 0 {
		system = rowsOfBatch(s.a, 0, s.penaltyRows+r.M)
		for matrix := range r.Batch {
			copy(system.Matrix(matrix)[s.penaltyRows*r.N:], r.Matrix(matrix))
		}
	}

	// R has the rounding error of A, and so takes its tolerance.
	c.Tolerance = c.Job(schedule.Solve, schedule.Shape(s.a.Shape), 0).Tolerances.Rank
	c = c.Automatic()
	result := new(sensitivity[T])
	result.gain, result.found, _, err = solveBroadcast(ctx, c, schedule.Solve, system.Shape, operand.Arrays{operand.A: system.bytes()}, identity)
	if err != nil || s.penaltyRows == 0 {
		return result, err
	}
	job, inputs := schedule.Job{Op: schedule.Multiply, Columns: r.M}, operand.Arrays{operand.A: r.bytes(), operand.B: result.gain.bytes()}
	if result.hat, err = compute[T](ctx, c, job, r.Shape, inputs, r.with(r.M, r.M)); result.hat == nil {
		return nil, err
	}
	return result, nil
}

// parameters is how many degrees of freedom the fit of one design uses up: the trace
// of 2H − H². Without a ridge H is a projection, and that is its rank.
func (s *sensitivity[T]) parameters(design int) float64 {
	if s.hat == nil {
		return float64(s.found.record(design).Rank())
	}
	var trace float64
	for k := range s.hat.M {
		row := length(s.hat.row(design, k))
		trace += 2*float64(s.hat.At(design, k, k)) - row*row
	}
	return trace
}

// rowsOfBatch copies the rows of each matrix from first up to end.
func rowsOfBatch[T Float](a *Batch[T], first, end int) *Batch[T] {
	part := newLike[T](a.with(end-first, a.N))
	for matrix := range a.Batch {
		copy(part.Matrix(matrix), a.Matrix(matrix)[first*a.N:])
	}
	return part
}
