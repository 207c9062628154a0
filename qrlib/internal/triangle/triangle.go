// Package triangle does on the CPU what follows a factorization: from the R of
// one matrix it finds the pivot order, the rank, a condition estimate and the
// least-squares solution. R has the lengths and angles of A's columns in at
// most min(m, n) rows, so nothing here grows with the height of A.
//
// A cancelled context cuts the work short, and the results are then void.
// The work is in float64 for both element types. The kernels that include
// cuda/solve/ are its twin on a GPU.
package triangle

import (
	"context"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Float is the element type of the matrices.
type Float = element.Float

// Tolerances are the thresholds of a call.
type Tolerances = schedule.Tolerances

// Record is what is learnt about one matrix, as numbers in the order that the
// kernels write them: status, rank, condition, then two for each right-hand side.
type Record []float64

// Status gives the flags of schedule.Status.
func (r Record) Status() int32 { return int32(r[0]) }

// Rank is the number of pivots above the tolerance.
func (r Record) Rank() int { return int(r[1]) }

// Condition estimates the condition number of the unit columns that were kept.
func (r Record) Condition() float64 { return r[2] }

// Residual is ‖b − A·x‖₂ for one right-hand side.
func (r Record) Residual(rhs int) float64 { return r[3+2*rhs] }

// Size is the largest ‖aⱼ‖·|xⱼ|: the size of x in the units of b.
func (r Record) Size(rhs int) float64 { return r[4+2*rhs] }

// Workspace is the memory of one thread. The zero value is ready, and it grows
// to the largest matrix that it has seen.
type Workspace struct {
	r           columns // R with unit columns, then the right-hand sides
	constraints columns // for the solution of minimum norm
	x, probe    []float64
	sums        []exactSum
}

// load copies the upper trapezoid of the k×n matrix r into unit columns, with
// room for extra ones.
func load[T Float](w *columns, r []T, k, n, extra int) {
	w.reset(k, n, extra)
	for i := range k {
		for j, value := range r[i*n+i : (i+1)*n] {
			w.data[(i+j)*k+i] = float64(value)
		}
	}
	w.normalize()
}

// trustMargin is how far a condition estimate must be from the rank tolerance
// to stand in for the pivoted pass: the estimate can be low by a small factor.
const trustMargin = 8

// revealRank returns the rank and condition of the loaded R, and leaves the
// columns that it keeps in front, as a triangle.
//
// No pivot is under the smallest singular value, so a square R whose inverse is
// small enough has full rank as it stands.
func (w *Workspace) revealRank(ctx context.Context, tolerance Tolerances) (rank int, condition float64) {
	r := &w.r
	w.probe = resize(w.probe, r.rows)
	rank = r.n
	inverse := math.Inf(1)
	if r.rows == r.n {
		inverse = r.estimateInverseNorm(w.probe)
	}
	if !(inverse*tolerance.Rank*trustMargin < 1) {
		rank = r.factor(ctx, pivoting{tolerance: tolerance.Rank, tie: tolerance.Noise})
		inverse = r.estimateInverseNorm(w.probe[:rank])
	}
	return rank, max(1, inverse*r.estimateNorm(w.probe[:rank]))
}

// Pivot writes into order the columns of A as LAPACK's geqp3 takes them, and
// returns the rank. It reads the upper trapezoid of the k×n matrix r.
func Pivot[T Float](ctx context.Context, w *Workspace, r []T, k, n int, tolerance Tolerances, order []int32) int32 {
	load(&w.r, r, k, n, 0)
	rank, _ := w.revealRank(ctx, tolerance)
	load(&w.r, r, k, n, 0)
	w.r.factor(ctx, pivoting{tolerance: -1, tie: tolerance.Noise, weighted: true})
	for j := range order {
		order[j] = int32(w.r.order[j])
	}
	return int32(rank)
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	s = s[:n]
	clear(s)
	return s
}
