// Package qrmlx gives GoMLX a batched QR, its gradient, and the SOAP optimizer.
//
// GoMLX has no QR operation and no custom call, so the factors are computed
// between graph executions, and enter the next graph as inputs.
package qrmlx

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/x448/float16"

	"github.com/qrlab/qrlab/qrlib"
)

// QR returns the thin factors of a tensor of shape [..., M, N]: Q is
// [..., M, K] and R is [..., K, N], where K is min(M, N).
//
// A float32 or float64 tensor is read where it lies. One of 16-bit floats is
// worked in float32, and so are its factors. If some matrices fail, the error is
// a [*qrlib.MatrixError], and the factors of the others are returned with it.
func QR(ctx context.Context, a *tensors.Tensor, options ...qrlib.Option) (q, r *tensors.Tensor, err error) {
	f, err := factorTensor(ctx, a, false, options)
	return f.Q, f.R, err
}

// Factors are what [Attach] needs.
type Factors struct {
	Q, R *tensors.Tensor
	// RInverse is the inverse of R's first K columns.
	RInverse *tensors.Tensor
}

// Factor is [QR] with all that the gradient needs. That exists only where the
// first K columns of a matrix are independent: if those of one are not, to
// working precision, the error names it.
func Factor(ctx context.Context, a *tensors.Tensor, options ...qrlib.Option) (Factors, error) {
	f, err := factorTensor(ctx, a, true, options)
	if err != nil {
		return Factors{}, err
	}
	return f, nil
}

func factorTensor(ctx context.Context, a *tensors.Tensor, invert bool, options []qrlib.Option) (f Factors, err error) {
	if err := a.CheckValid(); err != nil {
		return f, fmt.Errorf("%w: %w", qrlib.ErrShape, err)
	}
	if a.Rank() < 2 {
		return f, fmt.Errorf("%w: a tensor of shape %v has no rows and columns", qrlib.ErrShape, a.Shape())
	}
	dimensions := a.Shape().Dimensions
	var accessErr error
	switch a.DType() {
	case dtypes.Float64:
		accessErr = tensors.ConstFlatData(a, func(flat []float64) { f, err = factorFlat(ctx, flat, dimensions, invert, options) })
	case dtypes.Float32:
		accessErr = tensors.ConstFlatData(a, func(flat []float32) { f, err = factorFlat(ctx, flat, dimensions, invert, options) })
	case dtypes.Float16:
		accessErr = tensors.ConstFlatData(a, func(flat []float16.Float16) { f, err = factorFlat(ctx, widen(flat), dimensions, invert, options) })
	case dtypes.BFloat16:
		accessErr = tensors.ConstFlatData(a, func(flat []bfloat16.BFloat16) { f, err = factorFlat(ctx, widen(flat), dimensions, invert, options) })
	default:
		err = fmt.Errorf("%w: a tensor of %v; convert it to real floats", qrlib.ErrUnsupported, a.DType())
	}
	return f, cmp.Or(accessErr, err)
}

func widen[Half interface{ Float32() float32 }](flat []Half) []float32 {
	wide := make([]float32, len(flat))
	for i, x := range flat {
		wide[i] = x.Float32()
	}
	return wide
}

func factorFlat[T qrlib.Float](ctx context.Context, flat []T, dimensions []int, invert bool, options []qrlib.Option) (Factors, error) {
	leading, batch := dimensions[:len(dimensions)-2], 1
	for _, size := range leading {
		batch *= size
	}
	a, err := qrlib.WrapBatch(flat, batch, dimensions[len(leading)], dimensions[len(leading)+1])
	if err != nil {
		return Factors{}, err
	}
	q, r, err := qrlib.QR(ctx, a, options...)
	if q == nil {
		return Factors{}, err
	}
	f := Factors{Q: toTensor(q, leading...), R: toTensor(r, leading...)}
	if invert && err == nil {
		var inverse *qrlib.Batch[T]
		if inverse, err = invertTriangles(ctx, r, max(a.M, a.N)); err == nil {
			f.RInverse = toTensor(inverse, leading...)
		}
	}
	return f, err
}

// toTensor copies a batch, since a tensor cannot adopt a slice.
func toTensor[T qrlib.Float](b *qrlib.Batch[T], leading ...int) *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(b.Data, append(slices.Clone(leading), b.M, b.N)...)
}
