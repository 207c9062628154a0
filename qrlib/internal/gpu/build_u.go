package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// stripRows is the rows, and the threads, of a block in which each thread solves
// one row. A strip of the widest float64 panel fits every GPU's shared memory.
const stripRows = 64

func (f *frame) byRows(k cuda.Kernel, s schedule.Step, rows int, args ...any) cuda.Launch {
	return cuda.Launch{
		Kernel: k, Grid: cuda.Dim{X: s.Matrices.Len() * ceilDiv(rows, stripRows)}, Block: cuda.Dim{X: stripRows},
		Shared: schedule.SharedMatrixBytes(stripRows, s.Reflectors.Len(), f.Options), Args: args,
	}
}

// buildU starts at the Block's first row, so that U gets V's zeros above the pivots.
func (f *frame) buildU(s schedule.Step) {
	offset, rows := s.Reflectors.Lo-s.Block.Lo, f.Shape.M-s.Block.Lo
	f.Launch(f.byRows(f.kernel("updates/build_u.cu", "build_u").Asserting(sharedMatrixHeader), s, rows,
		f.v(s).at(0, offset), f.u(s).at(0, offset), f.tau(s).at(0, s.Reflectors.Lo), f.gram(s), int32(rows), int32(s.Reflectors.Len())))
}
