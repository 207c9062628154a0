// Package triangle does on the CPU what follows a factorization: from the R of
// one matrix it finds the pivot order, the rank, a condition estimate and the
// least-squares solution. R has the lengths and angles of A's columns in at
// most min(m, n) rows, so nothing here grows with the height of A.
//
// A cancelled context cuts the work short, and the results are then void.
// The work is in float64 for both element types. The kernels of cuda/solve/ are
// its twin on a GPU.
package triangle

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Float is the element type of the matrices.
type Float = element.Float

// Tolerances are the thresholds of a call.
type Tolerances = schedule.Tolerances

// Workspace is the memory of one thread. The zero value is ready, and it grows
// to the largest matrix that it has seen.
type Workspace struct {
	r              columns // R, then the right-hand sides
	basis          columns // for the solution of minimum norm
	x, y, z        []float64
	probe, squares []float64
	sums           []exactSum
}

// Scaled is a row-major matrix whose column j has been multiplied by 2^Exponents[j].
type Scaled[T Float] struct {
	Data      []T
	Columns   int
	Exponents []int32 // nil if none has
	Upper     bool    // only the upper trapezoid counts
}

func (s Scaled[T]) exponent(j int) int {
	if s.Exponents == nil {
		return 0
	}
	return int(s.Exponents[j])
}

// load copies the top rows of some matrices into c, side by side, as unit columns. Those
// of the first can be pivoted. It reports whether every entry is finite.
func load[T Float](c *columns, rows int, left Scaled[T], right Scaled[T]) bool {
	c.reset(rows, left.Columns, right.Columns)
	for side, s := range []Scaled[T]{left, right} {
		first := side * left.Columns
		for i := range rows {
			from := 0
			if s.Upper {
				from = i
			}
			for j := from; j < s.Columns; j++ {
				c.data[(first+j)*rows+i] = float64(s.Data[i*s.Columns+j])
			}
		}
		for j := range s.Columns {
			c.exponents[first+j] = -s.exponent(j)
		}
	}
	return c.normalize()
}

func (w *Workspace) estimateInverse(order int, relative bool) inverse {
	w.probe, w.squares = resize(w.probe, order), resize(w.squares, order)
	return w.r.estimateInverse(w.probe, w.squares, relative)
}

// condition completes the estimate for the first places of the loaded R.
func (w *Workspace) condition(order int, e inverse) float64 {
	w.probe = resize(w.probe, order)
	return max(1, e.norm*w.r.estimateNorm(w.probe))
}

// revealRank pivots the loaded columns until the rest are negligible, and returns how
// many it kept. They are then in front, as a triangle.
func (w *Workspace) revealRank(ctx context.Context, tolerance Tolerances) int {
	p := pivoting{tolerance: tolerance.Rank, tie: tolerance.Noise, weighted: tolerance.Relative}
	if p.weighted {
		p.tolerance *= w.r.heaviest()
	}
	return w.r.factor(ctx, p)
}

// Pivot writes into order the columns of A as LAPACK's geqp3 takes them, and returns
// the rank. The first so many columns of kept are independent. R has k rows.
func Pivot[T Float](ctx context.Context, w *Workspace, r Scaled[T], k int, tolerance Tolerances, order, kept []int32) int32 {
	load(&w.r, k, r, Scaled[T]{})
	rank, surely := k, w.estimateInverse(k, tolerance.Relative).surelyIndependent(tolerance)
	if !surely {
		rank = w.revealRank(ctx, tolerance)
	}
	w.r.writeOrder(kept)
	if !surely {
		load(&w.r, k, r, Scaled[T]{})
	}
	w.r.factor(ctx, pivoting{tolerance: -1, tie: tolerance.Noise, weighted: true})
	w.r.writeOrder(order)
	return int32(rank)
}

func (c *columns) writeOrder(to []int32) {
	for j := range to {
		to[j] = int32(c.order[j])
	}
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	s = s[:n]
	clear(s)
	return s
}
