package gpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const operandsFile = "q/operands.cu"

// eachEntry launches a kernel of operands.cu over the step's rows×columns matrices.
func (f *frame) eachEntry(s schedule.Step, entry string, rows, columns int, args ...any) {
	f.Launch(tilesOf(s.Matrices.Len(), rows, columns).spread(f.Limits.Processors).launch(f.kernel(operandsFile, entry).Asserting(tilesHeader, scalingHeader), args...))
}

func (f *frame) copyB(s schedule.Step) {
	if s.Target == operand.C {
		f.measureColumns(s, f.operand(s, operand.B), f.target(s), f.scalesOf(s, operand.ScalesOfB), true)
		return
	}
	f.eachEntry(s, "copy_checked", s.Rows.Hi, s.Columns.Hi, f.operand(s, operand.B), f.target(s), f.status(s))
}

func (f *frame) identity(s schedule.Step) {
	f.eachEntry(s, "set_identity", f.Shape.M, s.Columns.Hi, f.target(s))
}

// gather leaves V and T in the lane's scratch memory.
func (f *frame) gather(s schedule.Step) {
	s.Block = s.Reflectors
	f.gatherV(s)
	f.buildT(s)
}

// reflect is C −= V·T·VᵀC, with Tᵀ for Qᵀ.
func (f *frame) reflect(s schedule.Step) {
	s.Block = s.Reflectors
	rows, width, columns := f.Shape.M-s.Block.Lo, s.Block.Len(), s.Columns.Len()
	c := f.target(s).at(s.Block.Lo, s.Columns.Lo)
	projected, w := f.temporary(s, "W", width, columns), f.temporary(s, "TᵀW", width, columns)
	f.project(s, s.Products.Project, f.v(s), c, projected, rows, width, columns)
	f.product(s, f.exact(), gemm{M: width, N: columns, K: width, A: f.t(s), TransA: s.Transposed, B: projected, C: w, Alpha: 1})
	f.product(s, s.Products.Apply, gemm{M: rows, N: columns, K: width, A: f.v(s), B: w, C: c, Alpha: -1, Beta: 1})
}
