package matgen

import (
	"context"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// Generate makes a batch in host memory, on all threads. Entries are computed
// in float64 and rounded once.
func Generate[T qrlib.Float](shape qrlib.Shape, spec Spec) (*qrlib.Batch[T], error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	return generate[T](context.Background(), shape, []Spec{spec})
}

func generate[T qrlib.Float](ctx context.Context, shape qrlib.Shape, specs []Spec) (*qrlib.Batch[T], error) {
	a := qrlib.NewBatch[T](shape.Batch, shape.M, shape.N)
	if err := a.Validate(); err != nil {
		return nil, err
	}
	if len(a.Data) == 0 {
		return a, nil
	}
	for i, spec := range specs {
		first, end := harness.Share(a.Batch, i, len(specs))
		err := plain.EachMatrix(ctx, end-first, func(matrix, threads int) {
			r := newRecipe(spec, matrix, a.M, a.N, harness.Epsilon[T]())
			fillMatrix(a.Matrix(first+matrix), &r, threads)
		})
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

// bandRows is the number of rows that a thread takes at a time.
const bandRows = 64

func fillMatrix[T qrlib.Float](out []T, r *recipe, threads int) {
	columnFactors := make([]float64, r.n)
	for j := range columnFactors {
		columnFactors[j] = r.columnFactor(j)
	}
	var right plain.Matrix
	if r.Family.isProduct() {
		right = tabulate(0, r.terms(), r.n, r.right)
	}
	// This cannot fail: its context never ends.
	_ = plain.Parallel(context.Background(), (r.m+bandRows-1)/bandRows, threads, func(band int) {
		first := band * bandRows
		rows := min(bandRows, r.m-first)
		entry := r.entry
		if r.Family.isProduct() {
			product := plain.New(rows, r.n)
			plain.AddProduct(product, 1, tabulate(first, rows, r.terms(), r.left), right)
			entry = func(i, j int) float64 { return product.At(i-first, j) }
		}
		for i := first; i < first+rows; i++ {
			rowFactor := r.rowFactor(i)
			for j, columnFactor := range columnFactors {
				out[i*r.n+j] = T(entry(i, j) * rowFactor * columnFactor)
			}
		}
	})
}

// tabulate evaluates entry on some rows, from the first given.
func tabulate(first, rows, cols int, entry func(i, j int) float64) plain.Matrix {
	a := plain.New(rows, cols)
	for i := range rows {
		row := a.Row(i)
		for j := range row {
			row[j] = entry(first+i, j)
		}
	}
	return a
}
