package qrlib

import (
	"cmp"
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Factorization is a batch of QR factorizations, in host memory, in the form of
// LAPACK's geqrf. Its methods work on the device that made it. One built by hand
// from an H and a Tau works too, on the default device.
type Factorization[T Float] struct {
	// H has the shape of A. It holds R on and above the diagonal, and below it
	// the reflectors: vⱼ is zero above row j, one there, and column j of H below.
	H *Batch[T]
	// Tau is Batch×1×K. Q is the product of I − tauⱼ·vⱼ·vⱼᵀ for j from 0 up.
	Tau *Batch[T]

	// Perm is set by [WithPivoting]: column j of Q·R is column Perm[i][j] of
	// matrix i. Rank, set with it, is the numerical rank of each matrix once its
	// columns are scaled to unit length.
	Perm [][]int
	Rank []int
	// Independent, set with them, lists Rank columns of each matrix that span all
	// the others, in ascending order. The first Rank columns of Perm need not: that
	// order follows the columns' units.
	Independent [][]int

	config   config
	schedule *schedule.Schedule
	status   []schedule.Status
}

// Device is where the factorization was computed.
func (f *Factorization[T]) Device() *Device {
	if f == nil {
		return nil
	}
	return (*Device)(f.config.Device)
}

// Variant is the variant that was used: never AutoVariant.
func (f *Factorization[T]) Variant() Variant {
	if f == nil || f.schedule == nil {
		return ""
	}
	return Variant(f.schedule.Chosen)
}

// Precision is the mode that was asked for.
func (f *Factorization[T]) Precision() Precision {
	if f == nil || f.schedule == nil {
		return ""
	}
	return Precision(f.schedule.Options.Precision)
}

// R returns the K×N upper triangular factors, which go with [Factorization.Q].
// It is nil if H is not a valid batch.
func (f *Factorization[T]) R() *Batch[T] { return f.upper(false) }

// FullR returns R with zero rows added to make it M×N, which goes with
// [Factorization.FullQ].
func (f *Factorization[T]) FullR() *Batch[T] { return f.upper(true) }

func (f *Factorization[T]) upper(full bool) *Batch[T] {
	if f == nil || f.H.Validate() != nil {
		return nil
	}
	r := newLike[T](f.H.with(f.columnsOfQ(full), f.H.N))
	for matrix := range r.Batch {
		for i := range r.K() {
			row := r.row(matrix, i)[i:]
			copy(row, f.H.row(matrix, i)[i:])
			if f.flips(matrix, i) {
				negate(row)
			}
		}
	}
	return r
}

// Q returns the M×K factors with orthonormal columns. That of a matrix which
// held NaN or Inf is NaN.
func (f *Factorization[T]) Q(ctx context.Context) (*Batch[T], error) { return f.formQ(ctx, false) }

// FullQ returns the M×M orthogonal factors. For a tall matrix, prefer
// [Factorization.ApplyQ], which does not form them.
func (f *Factorization[T]) FullQ(ctx context.Context) (*Batch[T], error) { return f.formQ(ctx, true) }

func (f *Factorization[T]) formQ(ctx context.Context, full bool) (*Batch[T], error) {
	c, err := f.prepare(ctx)
	if err != nil {
		return nil, err
	}
	q, err := allocate[T](f.H.with(f.H.M, f.columnsOfQ(full)))
	if err != nil {
		return nil, fmt.Errorf("forming Q: %w", err)
	}
	arrays := operand.Arrays{operand.H: f.H.bytes(), operand.Tau: f.Tau.bytes(), operand.Q: q.bytes()}
	if _, err := perform(ctx, c, schedule.Job{Op: schedule.FormQ, Columns: q.N}, f.H.Shape, arrays); err != nil {
		return nil, err
	}
	f.flipSigns(Right, q)
	return q, nil
}

func (f *Factorization[T]) columnsOfQ(full bool) int {
	if full {
		return f.H.M
	}
	return f.H.K()
}

// prepare checks the fields, which a caller can set, and gives the options for
// work on them.
func (f *Factorization[T]) prepare(ctx context.Context) (config, error) {
	if f == nil {
		return config{}, fmt.Errorf("%w: the factorization is nil", ErrShape)
	}
	if err := cmp.Or(checkInput(f.H), f.Tau.Validate()); err != nil {
		return config{}, fmt.Errorf("H and Tau: %w", err) //nolint:staticcheck // they are names
	}
	if want := f.H.with(1, f.H.K()); f.Tau.Shape != want {
		return config{}, fmt.Errorf("%w: H is %v, so Tau must be %v, not %v", ErrShape, f.H.Shape, want, f.Tau.Shape)
	}
	if f.config.Device == nil {
		return configureCall[T](ctx, nil)
	}
	return f.config.Automatic(), checkContext(ctx)
}

// flips reports whether row i of R and column i of Q differ in sign from H's.
func (f *Factorization[T]) flips(matrix, i int) bool {
	return f.config.Positive && f.H.At(matrix, i, i) < 0
}

func (f *Factorization[T]) eachFlip(flip func(matrix, i int)) {
	if !f.config.Positive {
		return
	}
	for matrix := range f.H.Batch {
		for i := range f.H.K() {
			if f.flips(matrix, i) {
				flip(matrix, i)
			}
		}
	}
}

// negate changes signs, and leaves no −0.
func negate[T Float](x []T) {
	for i := range x {
		x[i] = 0 - x[i]
	}
}
