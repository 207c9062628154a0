package triangle

import (
	"context"
	"math"
)

// gram finds pivots by Cholesky factorization with pivoting of the Gram matrix G = CᵀC, where
// C is what is left of the columns. After k steps the diagonal of its Schur complement holds
// the squared norms that k reflectors would leave, so both choose the same pivots.
//
// Its indices count from the place at which the round starts.
type gram struct {
	memory, panelMemory buffer
	g                   matrix    // the Schur complement, under the diagonal, as of the last whole panel
	panel               matrix    // the rows of the Cholesky factor since then
	squares             []float64 // the diagonal, up to date
	floors              []float64 // the least square of each column that can be trusted
	swaps               []int     // step k exchanged k and swaps[k]
}

const (
	// gramPanel is the number of steps between updates of the Schur complement.
	gramPanel = 64
	// gramStrip is the width of the strips in which the triangle of G is computed.
	gramStrip = 96
	// gramRounding is the error of a square, relative to what it was when the round began.
	gramRounding = 0x1p-50
)

// choosePivots orders the columns from place first on, and returns the step that it reached. It
// stops where a square may have lost half the digits of the data, which is also where
// LAPACK's geqp3 sums a norm afresh. It changes c.order, and leaves the data to moveColumns.
func (g *gram) choosePivots(ctx context.Context, c *columns, p pivoting, first int, noise float64) int {
	g.form(ctx, c, first, gramRounding/math.Sqrt(noise))
	for k := range c.steps() - first {
		if k > 0 && k%gramPanel == 0 {
			g.update(c, k)
		}
		// A column under its floor counts as that long, so it is passed over only if surely shorter.
		for j := k; j < len(g.squares); j++ {
			square := g.squares[j]
			if square < g.floors[j] {
				square = g.floors[j]
			}
			c.setKey(first+j, square, p.weighted)
		}
		place, found := c.choose(p, first+k)
		if !found || !(g.squares[place-first] > g.floors[place-first]) || ctx.Err() != nil {
			break
		}
		c.order[first+k], c.order[place] = c.order[place], c.order[first+k]
		g.eliminate(c, k, place-first)
	}
	return first + len(g.swaps)
}

// moveColumns brings the data into the order that choosePivots has found.
func (g *gram) moveColumns(c *columns, first int) {
	for k, other := range g.swaps {
		exchange(c.at(first+k), c.at(first+other))
	}
}

// form computes G. A strip's sums end where its columns do, which saves two thirds of the work for a triangle.
func (g *gram) form(ctx context.Context, c *columns, first int, trusted float64) {
	n := c.n - first
	g.g, g.panel = g.memory.Matrix(n, n), g.panelMemory.Matrix(gramPanel, n)
	c.threads.Each(ceilDiv(n, gramStrip), func(w *worker, strip int) {
		if ctx.Err() != nil {
			return
		}
		lo := strip * gramStrip
		width := min(gramStrip, n-lo)
		depth := max(c.depth(first+lo, first+lo+width)-first, 1)
		rest := c.data.Sub(first+lo, first, n-lo, depth)
		w.Multiply(product{C: g.g.Sub(lo, lo, n-lo, width), A: rest, B: rowsOf(rest, 0, width), TransposeB: true, Alpha: 1})
	})
	g.squares, g.floors, g.swaps = resize(g.squares, n), resize(g.floors, n), g.swaps[:0]
	for j := range n {
		g.squares[j] = g.g.At(j, j)
		g.floors[j] = trusted * g.squares[j]
	}
}

// eliminate takes step k, with the column at pivot.
func (g *gram) eliminate(c *columns, k, pivot int) {
	done := k % gramPanel
	row := g.panel.Row(done)
	g.takeOut(row, k, pivot)
	for i := range done {
		earlier := g.panel.Row(i)
		earlier[k], earlier[pivot] = earlier[pivot], earlier[k]
		c.addMultiple(row[k+1:], -earlier[k], earlier[k+1:])
	}
	reciprocal := 1 / math.Sqrt(g.squares[pivot])
	g.squares[pivot], g.floors[pivot], g.swaps = g.squares[k], g.floors[k], append(g.swaps, pivot)
	for j := k + 1; j < len(row); j++ {
		row[j] *= reciprocal
		g.squares[j] -= row[j] * row[j]
	}
}

// takeOut copies the pivot's row of the symmetric G, and puts row and column k in its place.
func (g *gram) takeOut(row []float64, k, pivot int) {
	data, stride := g.g.Data, g.g.Stride
	for j := k + 1; j < pivot; j++ {
		row[j], data[pivot*stride+j] = data[pivot*stride+j], data[j*stride+k]
	}
	row[pivot] = data[pivot*stride+k]
	for j := pivot + 1; j < len(row); j++ {
		row[j], data[j*stride+pivot] = data[j*stride+pivot], data[j*stride+k]
	}
}

// update subtracts a whole panel's share from G, from row and column k on. The longest strips go first.
func (g *gram) update(c *columns, k int) {
	n := g.g.Rows
	c.threads.Each(ceilDiv(n-k, gramStrip), func(w *worker, strip int) {
		lo := k + strip*gramStrip
		width := min(gramStrip, n-lo)
		rest := g.panel.From(0, lo)
		w.Multiply(product{C: g.g.Sub(lo, lo, n-lo, width), A: rest, TransposeA: true, B: rest.Sub(0, 0, gramPanel, width), Alpha: -1, Add: true})
	})
}
