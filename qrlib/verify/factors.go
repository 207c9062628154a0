package verify

import (
	"context"
	"math"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// factors is the factorization of one matrix, in either form.
type factors struct {
	// subtract turns a tile of A's scaled columns, from the first given, into
	// their difference from the factors.
	subtract func(tile plain.Matrix, first int, exponents []int)
	// q forms Q.
	q func() plain.Matrix
}

// compact reads H and tau. The difference is QᵀA − R.
func compact[T qrlib.Float](ctx context.Context, h, tau matrix[T], threads int) factors {
	k := tau.n
	blocks := make([]reflectorBlock, (k+tileWidth-1)/tileWidth)
	eachTile(ctx, k, threads, func(first, width int) {
		blocks[first/tileWidth] = newReflectorBlock(h, tau.data[first:first+width], first)
	})
	subtract := func(tile plain.Matrix, first int, exponents []int) {
		for _, b := range blocks {
			b.apply(tile, b.t.T())
		}
		upper := matrix[T]{min(h.m, first+tile.Cols), h.n, h.data}.scaledColumns(first, exponents)
		for i := range upper.Rows {
			row := tile.Row(i)
			for j := max(0, i-first); j < len(row); j++ {
				row[j] -= upper.At(i, j)
			}
		}
	}
	formQ := func() plain.Matrix {
		q := plain.New(h.m, k)
		eachTile(ctx, k, threads, func(first, width int) {
			tile := plain.New(h.m, width)
			for j := range width {
				tile.Row(first + j)[j] = 1
			}
			// Later reflectors leave these columns of the identity alone.
			for b := first / tileWidth; b >= 0; b-- {
				blocks[b].apply(tile, blocks[b].t)
			}
			for i := range h.m {
				copy(q.Row(i)[first:], tile.Row(i))
			}
		})
		return q
	}
	return factors{subtract, formQ}
}

// explicit reads Q and R. The difference is A − Q·R for the upper part of R,
// and the size of each entry under R's diagonal adds to that in its place.
func explicit[T qrlib.Float](_ context.Context, q, r matrix[T], _ int) factors {
	wide := q.scaledColumns(0, make([]int, q.n))
	subtract := func(tile plain.Matrix, first int, exponents []int) {
		upper, whole := r.scaledColumns(first, exponents), r.scaledColumns(first, exponents)
		for i := first; i < r.m; i++ {
			clear(upper.Row(i)[:min(i-first, tile.Cols)])
		}
		terms := min(r.m, first+tile.Cols)
		plain.AddProduct(tile, -1, wide.Block(0, 0, q.m, terms), upper.Block(0, 0, terms, tile.Cols))
		for i := first; i < r.m; i++ {
			for j := range min(i-first, tile.Cols) {
				tile.Row(i)[j] = math.Abs(tile.At(i, j)) + math.Abs(whole.At(i, j))
			}
		}
	}
	return factors{subtract, func() plain.Matrix { return wide }}
}

// reflectorBlock is the product I − V·T·Vᵀ of some adjacent reflectors. V
// starts at the row of the first of them.
type reflectorBlock struct {
	first int
	v, t  plain.Matrix
}

func newReflectorBlock[T qrlib.Float](h matrix[T], tau []T, first int) reflectorBlock {
	width := len(tau)
	v := matrix[T]{h.m - first, h.n, h.data[first*h.n:]}.scaledColumns(first, make([]int, width))
	for i := range width {
		clear(v.Row(i)[i:])
		v.Row(i)[i] = 1
	}
	gram, t := plain.New(width, width), plain.New(width, width)
	plain.AddProduct(gram, 1, v.T(), v)
	for i := range width {
		row := t.Row(i)
		row[i] = float64(tau[i])
		for j := i + 1; j < width; j++ {
			var sum float64
			for l, x := range gram.Row(j)[i:j] {
				sum += row[i+l] * x
			}
			row[j] = -float64(tau[j]) * sum
		}
	}
	return reflectorBlock{first, v, t}
}

// apply multiplies the tile by I − V·t·Vᵀ, where t is T or its transpose.
func (b reflectorBlock) apply(tile, t plain.Matrix) {
	c := tile.Block(b.first, 0, b.v.Rows, tile.Cols)
	projection, weights := plain.New(t.Rows, c.Cols), plain.New(t.Rows, c.Cols)
	plain.AddProduct(projection, 1, b.v.T(), c)
	plain.AddProduct(weights, 1, t, projection)
	plain.AddProduct(c, -1, b.v, weights)
}
