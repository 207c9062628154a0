// Package triangle does on the CPU what follows a factorization: from the R of
// one matrix it finds the pivot order, the rank, a condition estimate and the
// least-squares solution. R has the lengths and angles of A's columns in at
// most min(m, n) rows, so none of that grows with the height of A. It is done in
// float64 for both element types, and the kernels of cuda/solve/ are its twin on a GPU.
//
// Direct runs the same pivoted factorization on A itself.
//
// A cancelled context cuts the work short, and the results are then void.
package triangle

import (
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
	lazy           lazyPivoting[float64]
	reach          []int
	probes         [probes][]float64
	vectors, steps buffer
	x, y, z        []float64
	squares        []float64
	sums           []exactSum
}

// On returns the workspace, set to compute on a thread and on the idle ones of its team.
func (w *Workspace) On(threads dense.Threads[float64]) *Workspace {
	w.r.processor = processorOn(threads)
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

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	s = s[:n]
	clear(s)
	return s
}
