package verify

import (
	"context"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// matrix is one matrix of a batch.
type matrix[T qrlib.Float] struct {
	m, n int
	data []T
}

func matrixOf[T qrlib.Float](b *qrlib.Batch[T], index int) matrix[T] {
	return matrix[T]{b.M, b.N, b.Matrix(index)}
}

func (a matrix[T]) row(i int) []T { return a.data[i*a.n:][:a.n] }

func (a matrix[T]) finite() bool {
	return !slices.ContainsFunc(a.data, func(x T) bool { return x-x != 0 })
}

// Exponents stay within ±maxExponent, so that 2 to their power is a normal float64.
const maxExponent = 1022

// columnExponents gives the binary exponent of each column's largest entry.
// The checker works on columns divided by 2 to that power, which is exact and
// keeps squares in range. A zero column takes the whole matrix's.
func columnExponents[T qrlib.Float](a matrix[T]) []int {
	largest := make([]float64, a.n)
	var overall float64
	for i := range a.m {
		for j, x := range a.row(i) {
			if size := math.Abs(float64(x)); size > largest[j] {
				largest[j], overall = size, max(overall, size)
			}
		}
	}
	exponents := make([]int, a.n)
	for j, size := range largest {
		if size == 0 {
			size = overall
		}
		_, exponent := math.Frexp(size)
		exponents[j] = min(max(exponent, -maxExponent), maxExponent)
	}
	return exponents
}

// scaledColumns copies the columns from the first given, one for each exponent,
// and divides each by 2 to that power.
func (a matrix[T]) scaledColumns(first int, exponents []int) plain.Matrix {
	scales := make([]float64, len(exponents))
	for j, exponent := range exponents {
		scales[j] = math.Ldexp(1, -exponent)
	}
	tile := plain.New(a.m, len(scales))
	for i := range a.m {
		from, to := a.row(i)[first:], tile.Row(i)
		for j, scale := range scales {
			to[j] = float64(from[j]) * scale
		}
	}
	return tile
}

// tileWidth is the number of columns that a thread takes at a time, and the
// number of reflectors in a block.
const tileWidth = 32

// eachTile shares the columns among threads. It leaves off when ctx ends, which
// the caller of the whole check finds out.
func eachTile(ctx context.Context, columns, threads int, work func(first, width int)) {
	_ = plain.Parallel(ctx, (columns+tileWidth-1)/tileWidth, threads, func(tile int) {
		work(tile*tileWidth, min(tileWidth, columns-tile*tileWidth))
	})
}

// norms are the 1-norm and the squared 2-norm of a column.
type norms struct{ one, square float64 }

func addColumnNorms(sums []norms, tile plain.Matrix) {
	for i := range tile.Rows {
		for j, x := range tile.Row(i) {
			sums[j].one += math.Abs(x)
			sums[j].square += x * x
		}
	}
}

// residuals measures the residual and the column residual.
func residuals[T qrlib.Float](ctx context.Context, a matrix[T], f factors, threads int) Errors {
	if a.n == 0 {
		return Errors{}
	}
	exponents := columnExponents(a)
	input, difference := make([]norms, a.n), make([]norms, a.n)
	eachTile(ctx, a.n, threads, func(first, width int) {
		tile := a.scaledColumns(first, exponents[first:first+width])
		addColumnNorms(input[first:], tile)
		f.subtract(tile, first, exponents[first:first+width])
		addColumnNorms(difference[first:], tile)
	})
	var e Errors
	var inputNorm, differenceNorm float64
	overall := slices.Max(exponents)
	for j, exponent := range exponents {
		inputNorm = max(inputNorm, math.Ldexp(input[j].one, exponent-overall))
		differenceNorm = max(differenceNorm, math.Ldexp(difference[j].one, exponent-overall))
		if math.Ldexp(math.Sqrt(input[j].square), exponent) >= smallestColumn[T]() {
			e.ColumnResidual = max(e.ColumnResidual, math.Sqrt(difference[j].square/input[j].square))
		}
	}
	e.Residual = relative(differenceNorm, inputNorm)
	return e
}

// orthogonality is ‖QᵀQ − I‖.
func orthogonality(ctx context.Context, q plain.Matrix, threads int) float64 {
	sums := make([]norms, q.Cols)
	eachTile(ctx, q.Cols, threads, func(first, width int) {
		// A narrow copy of the tile is read many times, and from cache.
		tile, gram := plain.New(q.Rows, width), plain.New(q.Cols, width)
		for i := range q.Rows {
			copy(tile.Row(i), q.Row(i)[first:])
		}
		plain.AddProduct(gram, 1, q.T(), tile)
		for j := range width {
			gram.Row(first + j)[j]--
		}
		addColumnNorms(sums[first:], gram)
	})
	var norm float64
	for _, sum := range sums {
		norm = max(norm, sum.one)
	}
	return norm
}
