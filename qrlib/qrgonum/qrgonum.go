// Package qrgonum lets package qrlib take and return gonum's matrices.
//
// [QR] and [LeastSquares] work on one matrix in float64. For many matrices,
// float32 or the rest of qrlib, convert with [FromMatrices] and [ToDense].
package qrgonum

import (
	"context"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
)

// FromMatrices copies matrices of one size into a batch.
func FromMatrices[T qrlib.Float](matrices ...mat.Matrix) (*qrlib.Batch[T], error) {
	shape := qrlib.Shape{Batch: len(matrices)}
	for i, a := range matrices {
		if value := reflect.ValueOf(a); a == nil || (value.Kind() == reflect.Pointer && value.IsNil()) {
			return nil, fmt.Errorf("%w: matrix %d is nil", qrlib.ErrShape, i)
		}
		m, n := a.Dims()
		if i > 0 && (m != shape.M || n != shape.N) {
			return nil, fmt.Errorf("%w: matrix 0 is %d×%d and matrix %d is %d×%d; qrlib.FactorMixed takes batches of several sizes",
				qrlib.ErrShape, shape.M, shape.N, i, m, n)
		}
		shape.M, shape.N = m, n
	}
	batch := qrlib.NewBatch[T](shape.Batch, shape.M, shape.N)
	if err := batch.Validate(); err != nil || len(batch.Data) == 0 {
		return batch, err
	}
	row := make([]float64, shape.N)
	for index, a := range matrices {
		for i := range shape.M {
			to := batch.Matrix(index)[i*shape.N:]
			for j, x := range mat.Row(row, i, a) {
				to[j] = T(x)
			}
		}
	}
	return batch, nil
}

// ToDense returns the matrices of a batch. In float64 they share its data. One
// with no entries becomes the empty Dense, since gonum has no other such size.
func ToDense[T qrlib.Float](batch *qrlib.Batch[T]) ([]*mat.Dense, error) {
	if err := batch.Validate(); err != nil {
		return nil, err
	}
	matrices := make([]*mat.Dense, batch.Batch)
	for index := range matrices {
		matrices[index] = dense(batch, index)
	}
	return matrices, nil
}

func dense[T qrlib.Float](batch *qrlib.Batch[T], index int) *mat.Dense {
	if batch.K() == 0 {
		return &mat.Dense{}
	}
	data, shared := any(batch.Matrix(index)).([]float64)
	if !shared {
		data = make([]float64, batch.M*batch.N)
		for i, x := range batch.Matrix(index) {
			data[i] = float64(x)
		}
	}
	return mat.NewDense(batch.M, batch.N, data)
}

// view is one matrix as a batch, for reading: a packed Dense needs no copy.
func view(a mat.Matrix) (*qrlib.Batch[float64], error) {
	if d, ok := a.(*mat.Dense); ok && d != nil {
		if raw := d.RawMatrix(); raw.Stride == raw.Cols {
			return qrlib.WrapBatch(raw.Data[:raw.Rows*raw.Cols], 1, raw.Rows, raw.Cols)
		}
	}
	return FromMatrices[float64](a)
}

// QR returns the thin factors of an m×n matrix, tall or wide: Q is m×k and R is
// k×n, where k is min(m, n).
func QR(ctx context.Context, a mat.Matrix, options ...qrlib.Option) (q, r *mat.Dense, err error) {
	batch, err := view(a)
	if err != nil {
		return nil, nil, err
	}
	qs, rs, err := qrlib.QR(ctx, batch, options...)
	if err != nil {
		return nil, nil, err
	}
	return dense(qs, 0), dense(rs, 0), nil
}

// LeastSquares is [qrlib.LeastSquares] on one system: X minimises ‖A·X − B‖, and
// has the least norm where many do. The report's lists have one entry each, and
// its warnings say when X is not to be trusted.
func LeastSquares(ctx context.Context, a, b mat.Matrix, options ...qrlib.Option) (*mat.Dense, qrlib.Report, error) {
	batchA, err := view(a)
	if err != nil {
		return nil, qrlib.Report{}, fmt.Errorf("A: %w", err) //nolint:staticcheck // it is a name
	}
	batchB, err := view(b)
	if err != nil {
		return nil, qrlib.Report{}, fmt.Errorf("B: %w", err) //nolint:staticcheck // it is a name
	}
	solution, err := qrlib.LeastSquares(ctx, batchA, batchB, options...)
	if err != nil {
		return nil, qrlib.Report{}, err
	}
	return dense(solution.X, 0), solution.Report, nil
}
