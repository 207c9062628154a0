package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// A warp takes this many columns at once. More save passes over the pivot
// column; fewer give a narrow panel more warps.
const (
	panelGroup  = 2
	matrixGroup = 4
)

// inSharedMemory is a launch for cuda/lib/shared_matrix.cuh, with a warp for
// each group of columns.
func (f *frame) inSharedMemory(k cuda.Kernel, group, blocks, rows, columns int, args ...any) cuda.Launch {
	k.Defines = append(k.Defines, define("GROUP", group))
	return cuda.Launch{
		Kernel: k.Asserting(sharedMatrixHeader),
		Grid:   cuda.Dim{X: blocks}, Block: cuda.Dim{X: min(ceilDiv(columns, group), mostWarps) * warpThreads},
		Shared: schedule.SharedMatrixBytes(rows, columns, f.Options), Args: args,
	}
}

func (f *frame) sharedPanel(s schedule.Step) {
	columns := s.Reflectors.Len() + s.Columns.Len()
	s.Columns = schedule.Range{}
	panel := f.panelArgument(s)
	kernel := f.kernel("panels/shared_panel.cu", "shared_panel").Asserting(panelHeader, deflationHeader)
	f.Launch(f.inSharedMemory(kernel, panelGroup, s.Matrices.Len(), int(panel.Rows), columns, panel, int32(columns), f.stopped(s)))
}

func (f *frame) wholeShared(s schedule.Step) {
	m, n := f.Shape.M, f.Shape.N
	kernel := f.kernel("panels/whole_shared.cu", "whole_shared").Asserting(scalingHeader)
	f.Launch(f.inSharedMemory(kernel, matrixGroup, s.Matrices.Len(), m, n, f.a(s), f.h(s), f.tau(s), f.scales(s), int32(m), int32(n)))
}
