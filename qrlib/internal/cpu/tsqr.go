package cpu

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	// treeRows is the height of a block of rows, which then stays in the
	// first-level cache.
	treeRows = 256
	// minFanIn is the fewest R factors that one block of the next level takes.
	minFanIn = 4
)

// tsqrPanel finds the panel's thin Q and R by a tree, then the reflectors of Q.
// Q is orthonormal whatever the panel's condition, so this needs no guard.
func (f *frame[T]) tsqrPanel(s *schedule.Step) error {
	panel, tau := f.columns(s.Reflectors.Lo, s.Reflectors), f.tau[s.Reflectors.Lo:s.Reflectors.Hi]
	n := panel.Cols
	r := f.climb(panel, f.stacks.Slice(treeSize(panel.Rows, n)))
	if err := f.ctx.Err(); err != nil {
		return err
	}

	f.recovery.reset(n)
	for j := range n {
		f.recovery.gram.Set(j, j, 1)
	}
	dense.Convert(f.recovery.top, panel.Sub(0, 0, n, n))
	f.recovery.eliminate(panel.Rows)
	f.recoverVectors(panel, tau)
	f.placeR(panel, r, tau)
	f.keepV(s)
	return nil
}

// placeR writes R over the diagonal of signs that is Q's own R, in LAPACK's convention.
func (f *frame[T]) placeR(panel, r dense.Matrix[T], tau []T) {
	n := panel.Cols
	tails := f.first.Slice(n)
	clear(tails)
	f.Peaks(tails, panel.From(n, 0))
	exhausted := true // R is zero from this row down, so no reflector is needed
	for j := n - 1; j >= 0; j-- {
		f.Peaks(tails, panel.Sub(j, 0, 1, j))
		row, sign := panel.Row(j)[j:], T(1)
		if (row[0] < 0) != (tails[j] == 0 && tau[j] != 0) {
			sign = -1 // a reflector with no tail only negates its row, and is dropped
		}
		for c, x := range r.Row(j)[j:] {
			row[c] = sign * x
			exhausted = exhausted && x == 0
		}
		if tails[j] == 0 || exhausted {
			tau[j] = 0
			panel.Sub(j+1, j, panel.Rows-j-1, 1).Clear()
		}
	}
}

// treeBlocks is the number of blocks in a level. The last takes the odd rows.
func treeBlocks(rows, n int) int { return max(rows/max(treeRows, minFanIn*n), 1) }

// treeSize is the memory for the R factors and tau of every level.
func treeSize(rows, n int) int {
	blocks := treeBlocks(rows, n)
	if blocks == 1 {
		return n*n + n
	}
	return blocks*(n*n+n) + treeSize(blocks*n, n)
}

// climb replaces a panel by its thin Q and returns its R: it factors each block,
// does the same to the stack of their R factors, and carries the stack's Q back down.
func (f *frame[T]) climb(panel dense.Matrix[T], memory []T) (r dense.Matrix[T]) {
	n, blocks := panel.Cols, treeBlocks(panel.Rows, panel.Cols)
	level := treeLevel[T]{ctx: f.ctx, panel: panel, stack: dense.Wrap(memory, blocks*n, n), tau: memory[blocks*n*n:]}
	f.tree = level
	f.Share(&f.tree, blocks)
	if blocks > 1 {
		r = f.climb(level.stack, level.tau[blocks*n:])
	} else {
		r, level.stack = level.stack, f.treeBuffer.Matrix(n, n)
		level.stack.Clear()
		for j := range n {
			level.stack.Set(j, j, 1)
		}
	}
	level.descending = true
	f.tree = level
	f.Share(&f.tree, blocks)
	return r
}

// treeLevel is one level of the tree. Block b owns n rows of stack and n entries of tau.
type treeLevel[T Float] struct {
	ctx          context.Context
	panel, stack dense.Matrix[T]
	tau          []T
	descending   bool
}

// Do factors one block on the way up, and multiplies out its Q on the way down.
func (l *treeLevel[T]) Do(w *dense.Worker[T], b int) {
	if l.ctx.Err() != nil {
		return
	}
	f := borrowFrame(l.ctx, w)
	defer f.release()
	n, blocks := l.panel.Cols, treeBlocks(l.panel.Rows, l.panel.Cols)
	height := l.panel.Rows / blocks
	block := l.panel.From(b*height, 0)
	if b < blocks-1 {
		block.Rows = height
	}
	square, tau := l.stack.Sub(b*n, 0, n, n), l.tau[b*n:][:n]
	own := f.vBuffer.Matrix(block.Rows, n)
	f.Copy(own, block)
	if !l.descending {
		if f.reflect(own, tau) != nil {
			return // cancelled, which the step sees for itself
		}
		f.Copy(block, own)
		square.Clear()
		for j := range n {
			copy(square.Row(j)[j:], own.Row(j)[j:])
		}
		return
	}
	// Q·[X; 0] = [X; 0] − V·T·(V₁ᵀX)
	t := f.tBuffer.Matrix(n, n)
	unitLower(own)
	f.formT(t, own, tau)
	projected, weights := f.first.Matrix(n, n), f.second.Matrix(n, n)
	f.project(projected, own.Sub(0, 0, n, n), square)
	f.set(weights, 1, t, projected)
	f.set(block, -1, own, weights)
	for j := range n {
		subtractScaled(block.Row(j), -1, square.Row(j))
	}
}
