package triangle

import (
	"context"
	"math"
)

// gram finds pivots by Cholesky factorization with pivoting of the Gram matrix G = CᵀC, where
// C is what is left of the columns. After k steps the diagonal of its Schur complement holds
// the squared norms that k reflectors would leave, so both choose the same pivots.
//
// Only one thread chooses pivots, so all that can wait is left to the update that follows a
// panel: it makes the panel's exchanges in G, and mirrors G so that a step reads just one row.
//
// Its indices count from the place at which the round starts.
type gram struct {
	memory, panelMemory buffer
	g                   matrix    // the Schur complement as of the last whole panel
	panel               matrix    // the rows of the Cholesky factor since then
	sources             []int     // sources[j] is the row of g for the column now in place j
	squares             []float64 // the diagonal, up to date
	floors              []float64 // the least square of each column that can be trusted
	swaps               []int     // step k exchanged k and swaps[k]
}

const (
	// gramPanel is the number of steps between updates of the Schur complement.
	gramPanel = 64
	// gramStrip is the width of the strips in which the triangle of G is computed.
	gramStrip = 96
	// gramTile is the order of the squares in which it is updated, which fit the second-level cache.
	gramTile = 144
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
		place, found := c.chooseNear(p, first+k, g.setKeys(c, p, first, k))
		if !found || !(g.squares[place-first] > g.floors[place-first]) || ctx.Err() != nil {
			break
		}
		c.order[first+k], c.order[place] = c.order[place], c.order[first+k]
		g.eliminate(c, k, place-first)
	}
	return first + len(g.swaps)
}

// setKeys sets the keys before step k, and returns the largest. A column under its floor
// counts as that long, so it is passed over only if surely shorter.
func (g *gram) setKeys(c *columns, p pivoting, first, k int) (largest float64) {
	squares := g.squares[k:]
	floors, keys, order := g.floors[k:][:len(squares)], c.keys[first+k:][:len(squares)], c.order[first+k:][:len(squares)]
	for j, square := range squares {
		if square < floors[j] {
			square = floors[j]
		}
		key := math.Sqrt(square)
		if p.weighted {
			key *= c.weights[order[j]]
		}
		if keys[j] = key; key > largest {
			largest = key
		}
	}
	return largest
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
		g.mirror(w, lo+width, lo, n-lo-width, width)
	})
	g.sources = identity(g.sources, n)
	g.squares, g.floors, g.swaps = resize(g.squares, n), resize(g.floors, n), g.swaps[:0]
	for j := range n {
		g.squares[j] = g.g.At(j, j)
		g.floors[j] = trusted * g.squares[j]
	}
}

// mirror copies a block from under the diagonal of G to its place above.
func (g *gram) mirror(w *worker, i, j, rows, cols int) {
	w.Transpose(g.g.Sub(j, i, cols, rows), g.g.Sub(i, j, rows, cols))
}

// eliminate takes step k, with the column at pivot.
func (g *gram) eliminate(c *columns, k, pivot int) {
	done, reciprocal := k%gramPanel, 1/math.Sqrt(g.squares[pivot])
	row, start := g.panel.Row(done), k-done
	copy(row[start:], g.g.Row(g.sources[pivot])[start:])
	g.squares[pivot], g.floors[pivot], g.sources[pivot] = g.squares[k], g.floors[k], g.sources[k]
	g.swaps = append(g.swaps, pivot)
	for step := start; step <= k; step++ {
		row[g.swaps[step]] = row[step]
	}
	for i := range done {
		earlier := g.panel.Row(i)
		earlier[k], earlier[pivot] = earlier[pivot], earlier[k]
	}
	rest := row[k+1:]
	c.threads.Wide().Multiply(product{
		C: asMatrix(rest), A: g.panel.Sub(0, k, done, 1), TransposeA: true, B: g.panel.Sub(0, k+1, done, len(rest)), Alpha: -1, Add: true,
	})
	squares := g.squares[k+1:][:len(rest)]
	for j, entry := range rest {
		entry *= reciprocal
		rest[j] = entry
		squares[j] -= entry * entry
	}
}

// update brings G up to date after a whole panel, from row and column k on.
func (g *gram) update(c *columns, k int) {
	n := g.g.Rows
	tiles := ceilDiv(n-k, gramTile)
	c.threads.Each(tiles*tiles, func(w *worker, tile int) {
		i, j := k+tile/tiles*gramTile, k+tile%tiles*gramTile
		if j > i {
			return
		}
		rows, cols := min(gramTile, n-i), min(gramTile, n-j)
		g.exchangeWithin(g.swaps[k-gramPanel:], i, j, rows, cols)
		w.Multiply(product{
			C: g.g.Sub(i, j, rows, cols), A: g.panel.Sub(0, i, gramPanel, rows), TransposeA: true, B: g.panel.Sub(0, j, gramPanel, cols), Alpha: -1, Add: true,
		})
		if j < i {
			g.mirror(w, i, j, rows, cols)
		}
	})
	g.sources = identity(g.sources, n)
}

// exchangeWithin fills the rows and columns of a tile from which a panel took its pivots. What
// moves there comes from the panel's own rows of G, which are in no tile.
func (g *gram) exchangeWithin(vacated []int, i, j, rows, cols int) {
	for _, place := range vacated {
		from := g.g.Row(g.sources[place])
		if i <= place && place < i+rows {
			to := g.g.Row(place)[j:]
			for at, source := range g.sources[j : j+cols] {
				to[at] = from[source]
			}
		}
		if j <= place && place < j+cols {
			for at, source := range g.sources[i : i+rows] {
				g.g.Set(i+at, place, from[source])
			}
		}
	}
}
