package gpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

const operandsFile = "q/operands.cu"

// whole is a step over the whole batch, for work that follows the schedule.
func (f *frame) whole() schedule.Step {
	return schedule.Step{Matrices: schedule.Range{Hi: f.Shape.Batch}}
}

// eachEntry launches a kernel of operands.cu over rows×columns matrices.
func (f *frame) eachEntry(entry string, rows, columns int, args ...any) {
	if rows > 0 && columns > 0 {
		f.Launch(tilesOf(f.Shape.Batch, rows, columns).spread(f.Limits.Processors).launch(f.kernel(operandsFile, entry), args...))
	}
}

// copyChecked copies matrices of M rows, and marks those that are not finite.
func (f *frame) copyChecked(from, to view, columns int) {
	f.eachEntry("copy_checked", f.Shape.M, columns, from, to, f.status)
}

// applyQ replaces C with Q·C or Qᵀ·C, a block of reflectors at a time. If C
// starts as the identity, a block leaves the columns before its own as they are.
func (f *frame) applyQ(c view, columns int, transposed, fromIdentity bool) {
	const width = 64
	blocks := ceilDiv(f.Shape.K(), width)
	for b := 0; b < blocks && columns > 0; b++ {
		lo, first := b*width, 0
		if !transposed {
			lo = (blocks - 1 - b) * width
		}
		if fromIdentity {
			first = lo
		}
		s := f.whole()
		s.Reflectors = schedule.Range{Lo: lo, Hi: min(lo+width, f.Shape.K())}
		s.Block = s.Reflectors
		f.gatherV(s)
		f.buildT(s)
		f.applyBlock(s, c.at(lo, first), columns-first, transposed)
	}
}

// applyBlock is C −= V·T·VᵀC, with Tᵀ for Qᵀ.
func (f *frame) applyBlock(s schedule.Step, c view, columns int, transposed bool) {
	rows, width := f.Shape.M-s.Block.Lo, s.Block.Len()
	projected, w := f.temporary(s, "W", width, columns), f.temporary(s, "TᵀW", width, columns)
	f.project(s, f.exact(), f.v(s), c, projected, rows, width, columns)
	f.product(s, f.exact(), gemm{M: width, N: columns, K: width, A: f.t(s), TransA: transposed, B: projected, C: w, Alpha: 1})
	f.product(s, f.exact(), gemm{M: rows, N: columns, K: width, A: f.v(s), B: w, C: c, Alpha: -1, Beta: 1})
}
