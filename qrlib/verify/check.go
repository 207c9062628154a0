package verify

import (
	"context"
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// Check measures H and tau, in the form of LAPACK's geqrf, against the batch
// a, on all the host's threads. tau is Batch×1×min(M, N). Wrong factors are no
// error: the report tells of them.
func Check[T qrlib.Float](ctx context.Context, a, h, tau *qrlib.Batch[T]) (Report, error) {
	if err := validateCompact(a, h, tau); err != nil {
		return Report{}, err
	}
	return checkEach(ctx, a, h, tau, compact[T])
}

// CheckQR measures explicit factors against the batch a: thin, or with a square
// Q. The residuals are those of A − Q·R, and whatever R has under its diagonal
// adds to them. The orthogonality is that of all the columns of q.
func CheckQR[T qrlib.Float](ctx context.Context, a, q, r *qrlib.Batch[T]) (Report, error) {
	if err := validate([3]string{"A", "Q", "R"}, a, q, r); err != nil {
		return Report{}, err
	}
	if err := matchExplicit(a.Shape, q.Shape, r.Shape); err != nil {
		return Report{}, err
	}
	return checkEach(ctx, a, q, r, explicit[T])
}

// Difference returns R − QᵀA for every matrix, from H and tau as Check takes
// them. It shows where the residual lies.
func Difference[T qrlib.Float](ctx context.Context, a, h, tau *qrlib.Batch[T]) (*qrlib.Batch[float64], error) {
	if err := validateCompact(a, h, tau); err != nil {
		return nil, err
	}
	out := qrlib.NewBatch[float64](a.Batch, a.M, a.N)
	if err := out.Validate(); err != nil {
		return nil, err
	}
	if len(out.Data) == 0 {
		return out, nil
	}
	err := plain.EachMatrix(ctx, a.Batch, func(index, threads int) {
		in := matrixOf(a, index)
		f, exponents := compact(ctx, matrixOf(h, index), matrixOf(tau, index), threads), columnExponents(in)
		eachTile(ctx, a.N, threads, func(first, width int) {
			tile := in.scaledColumns(first, exponents[first:first+width])
			f.subtract(tile, first, exponents[first:first+width])
			for i := range a.M {
				for j, x := range tile.Row(i) {
					out.Set(index, i, first+j, -math.Ldexp(x, exponents[first+j]))
				}
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return out, nil
}

// checkEach measures every matrix of a against the factors that read makes of
// the same matrix of x and y.
func checkEach[T qrlib.Float](ctx context.Context, a, x, y *qrlib.Batch[T], read func(ctx context.Context, x, y matrix[T], threads int) factors) (Report, error) {
	if len(a.Data) == 0 && len(x.Data) == 0 {
		// The data does not show whether so many reports fit in memory.
		if err := qrlib.NewBatch[float64](a.Batch, 1, 3).Validate(); err != nil {
			return Report{}, err
		}
		return newReport[T](a.Shape, make([]Errors, a.Batch)), nil
	}
	matrices := make([]Errors, a.Batch)
	err := plain.EachMatrix(ctx, a.Batch, func(index, threads int) {
		a, x, y := matrixOf(a, index), matrixOf(x, index), matrixOf(y, index)
		if !a.finite() || !x.finite() || !y.finite() {
			matrices[index] = notFinite()
			return
		}
		f := read(ctx, x, y, threads)
		matrices[index] = residuals(ctx, a, f, threads)
		matrices[index].Orthogonality = orthogonality(ctx, f.q(), threads)
	})
	if err != nil {
		return Report{}, err
	}
	return newReport[T](a.Shape, matrices), nil
}

func validate[T qrlib.Float](names [3]string, batches ...*qrlib.Batch[T]) error {
	for i, b := range batches {
		if err := b.Validate(); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return nil
}

func validateCompact[T qrlib.Float](a, h, tau *qrlib.Batch[T]) error {
	if err := validate([3]string{"A", "H", "tau"}, a, h, tau); err != nil {
		return err
	}
	return matchCompact(a.Shape, h.Shape, tau.Shape)
}

func matchCompact(a, h, tau qrlib.Shape) error {
	if want := (qrlib.Shape{Batch: a.Batch, M: 1, N: a.K()}); h != a || tau != want {
		return fmt.Errorf("%w: A of %v needs H of %v and tau of %v, not %v and %v", qrlib.ErrShape, a, a, want, h, tau)
	}
	return nil
}

func matchExplicit(a, q, r qrlib.Shape) error {
	if q.Batch != a.Batch || r.Batch != a.Batch || q.M != a.M || r.N != a.N || q.N != r.M || q.N < a.K() || q.N > a.M {
		return fmt.Errorf("%w: Q of %v and R of %v cannot be the factors of A of %v", qrlib.ErrShape, q, r, a)
	}
	return nil
}
