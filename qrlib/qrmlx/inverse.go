package qrmlx

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// invertTriangles inverts the first K columns of each K×N matrix R. It refuses
// one whose columns, scaled to unit length, are dependent to within size·ε.
func invertTriangles[T qrlib.Float](ctx context.Context, r *qrlib.Batch[T], size int) (*qrlib.Batch[T], error) {
	k := r.M
	inverse, sound := qrlib.NewBatch[T](r.Batch, k, k), make([]bool, r.Batch)
	limit := 1 / (float64(size) * harness.Epsilon[T]())
	err := plain.EachMatrix(ctx, r.Batch, func(matrix, _ int) {
		sound[matrix] = invertTriangle(inverse.Matrix(matrix), r.Matrix(matrix), k, r.N, limit)
	})
	if matrix := slices.Index(sound, false); err == nil && matrix >= 0 {
		err = fmt.Errorf("QR has no gradient at matrix %d: its first %d columns are dependent to working precision, or too small to invert", matrix, k)
	}
	return inverse, err
}

// invertTriangle solves X·R = I a row at a time, in float64. It reports whether
// the inverse for unit columns has all its entries under the limit.
func invertTriangle[T qrlib.Float](inverse, r []T, k, stride int, limit float64) bool {
	x := make([]float64, k)
	for i := range k {
		var norm float64
		for l := range i + 1 {
			norm = math.Hypot(norm, float64(r[l*stride+i]))
		}
		clear(x)
		x[i] = 1
		for j := i; j < k; j++ {
			row := r[j*stride:][:k]
			x[j] /= float64(row[j])
			for l := j + 1; l < k; l++ {
				x[l] -= x[j] * float64(row[l])
			}
			inverse[i*k+j] = T(x[j])
			if !(math.Abs(float64(inverse[i*k+j]))*norm < limit) {
				return false
			}
		}
	}
	return true
}
