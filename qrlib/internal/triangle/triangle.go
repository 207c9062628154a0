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

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Float is the element type of the matrices.
type Float = element.Float

// Tolerances are the thresholds of a call.
type Tolerances = schedule.Tolerances

// Workspace is the memory of one thread. The zero value needs only On, and it grows
// to the largest matrix that it has seen.
type Workspace struct {
	r              columns // R, then the right-hand sides
	basis          columns // for the solution of minimum norm
	gram           gram
	block          blockReflector
	reach          []int
	probes         [probes][]float64
	vectors, steps buffer
	x, y, z        []float64
	squares        []float64
	sums           []exactSum
}

// On returns the workspace, set to compute on a thread and on the idle ones of its team.
func (w *Workspace) On(threads dense.Threads) *Workspace {
	w.r.processor = processor{threads, threads.Wide().Kernels}
	w.basis.processor = w.r.processor
	return w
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

// height is the number of entries that count in column j, of so many rows.
func (s Scaled[T]) height(j, rows int) int {
	if s.Upper {
		return min(j+1, rows)
	}
	return rows
}

// start is the first entry that counts in row i.
func (s Scaled[T]) start(i int) int {
	if s.Upper {
		return i
	}
	return 0
}

// condition completes the estimate for the first places of the loaded R.
func (w *Workspace) condition(order int, e inverse) float64 {
	w.x = resize(w.x, order)
	return max(1, e.norm*w.r.estimateNorm(w.x))
}

// Pivot writes into order the columns of A as LAPACK's geqp3 takes them, and returns
// the rank. The first so many columns of kept are independent. R has k rows.
func Pivot[T Float](ctx context.Context, w *Workspace, r Scaled[T], k int, tolerance Tolerances, order, kept []int32) int32 {
	reload := func() { load(&w.r, k, r, Scaled[T]{}) }
	reload()
	rank, surely := k, w.estimateInverse(k, tolerance.Relative).surelyIndependent(tolerance)
	if !surely {
		rank, _ = w.findRank(ctx, tolerance, reload)
	}
	w.r.writeOrder(kept)
	if !surely {
		reload()
	}
	w.factorInRounds(ctx, pivoting{tolerance: -1, tie: tolerance.Noise, weighted: true}, tolerance.Noise, orderAlone)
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
