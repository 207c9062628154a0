// Package job describes the work that package qrlib asks of an executor: a
// factorization, something done with one, or both.
package job

import (
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Op is a kind of job.
type Op int

// The kinds of job, with the Arrays that each reads and writes.
const (
	Factor        Op = iota // A → H, Tau, Status
	QR                      // A → Q, R, Status
	Pivot                   // A → Order, Rank, Status
	Solve                   // A, B → X, Records
	FormQ                   // H, Tau → Q
	ApplyQ                  // H, Tau, B → X
	SolveFactored           // H, Tau, B → X, Records
)

// Factors reports whether the job starts from A, and so needs a schedule.
func (o Op) Factors() bool { return o <= Solve }

// Job is an Op and its parameters.
type Job struct {
	Op         Op
	Columns    int  // of Q, or of B and X
	Transposed bool // ApplyQ applies Qᵀ
	Positive   bool // QR makes the diagonal of R non-negative
	Refine     bool // Solve ends with a step of refinement, which reads A again
	Tolerances triangle.Tolerances
}

// Arrays are the host memory of a job: packed batches, nil where unused.
type Arrays[T triangle.Float] struct {
	A, H, Tau, B, Q, R, X []T

	Status      []schedule.Status
	Order, Rank []int32
	Records     []float64 // a triangle.Record for each matrix
}

// Slice gives the part for the matrices from lo up to hi, out of batch.
func (a Arrays[T]) Slice(lo, hi, batch int) Arrays[T] {
	for _, array := range []*[]T{&a.A, &a.H, &a.Tau, &a.B, &a.Q, &a.R, &a.X} {
		*array = part(*array, lo, hi, batch)
	}
	a.Status, a.Records = part(a.Status, lo, hi, batch), part(a.Records, lo, hi, batch)
	a.Order, a.Rank = part(a.Order, lo, hi, batch), part(a.Rank, lo, hi, batch)
	return a
}

func part[E any](array []E, lo, hi, batch int) []E {
	size := len(array) / batch
	return array[lo*size : hi*size]
}
