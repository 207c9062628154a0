package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// inGlobalMemory is a launch for cuda/panels/global_reflectors.cuh.
func inGlobalMemory(k cuda.Kernel, blocks, rows int, args ...any) cuda.Launch {
	// With fewer rows than this, a warp costs more in the sums than it saves.
	const rowsPerWarp, doubleBytes = 32, 8
	threads := min(ceilDiv(rows, rowsPerWarp), mostWarps) * warpThreads
	k = k.Asserting(deflationHeader, warpHeader)
	return cuda.Launch{Kernel: k, Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads}, Shared: threads * doubleBytes, Args: args}
}

// unblocked applies each reflector to the rest of the panel and to the step's
// Columns, which follow it.
func (f *frame) unblocked(s schedule.Step) {
	const file = "panels/unblocked.cu"
	end, matrices := s.Reflectors.Hi+s.Columns.Len(), s.Matrices.Len()
	for j := s.Reflectors.Lo; j < s.Reflectors.Hi; j++ {
		h, tau, rows, columns := f.h(s).at(j, j), f.tau(s).at(0, j), f.Shape.M-j, end-j-1
		f.Launch(inGlobalMemory(f.kernel(file, "unblocked_form"), matrices, rows, h, tau, int32(rows), f.stopped(s)))
		if columns > 0 {
			blocks := matrices * ceilDiv(columns, warpThreads)
			f.Launch(inGlobalMemory(f.kernel(file, "unblocked_apply"), blocks, rows, h, tau, int32(rows), int32(columns), f.stopped(s)))
		}
	}
	f.gatherV(s)
}

func (f *frame) globalPanel(s schedule.Step) {
	panel := f.panelArgument(s)
	kernel := f.kernel("panels/global_panel.cu", "global_panel").Asserting(panelHeader)
	f.Launch(inGlobalMemory(kernel, s.Matrices.Len(), int(panel.Rows), panel, f.stopped(s)))
}
