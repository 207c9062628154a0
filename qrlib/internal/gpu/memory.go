package gpu

import (
	"errors"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// memoryLowerings are the steps of the teaching variants.
func memoryLowerings() map[key]lowering {
	return map[key]lowering{
		{schedule.Panel, string(schedule.ReflectorMethod)}:   (*frame).unblocked,
		{schedule.Panel, string(schedule.GlobalMethod)}:      (*frame).globalPanel,
		{schedule.Panel, string(schedule.SharedMethod)}:      (*frame).sharedPanel,
		{schedule.Panel, string(schedule.WholeSharedMethod)}: (*frame).wholeShared,
		{schedule.Panel, string(schedule.TSQRMethod)}:        (*frame).tsqr,
		{schedule.Panel, string(schedule.CustomMethod)}:      (*frame).customPanel,
		{schedule.Update, string(schedule.FusedForm)}:        (*frame).fusedUpdate,
		{schedule.Scale, string(schedule.FusedForm)}:         (*frame).scaleFirstPanel,
		{schedule.BuildU, ""}:                                (*frame).buildU,
		{schedule.Deflate, ""}:                               (*frame).deflate,
	}
}

const mostWarps = 32 // of a block

// inGlobalMemory is a launch for cuda/lib/global_reflectors.cuh.
func inGlobalMemory(k cuda.Kernel, blocks, rows int, args ...any) cuda.Launch {
	// With fewer rows than this, a warp costs more in the sums than it saves.
	const rowsPerWarp, doubleBytes = 32, 8
	threads := min(ceilDiv(rows, rowsPerWarp), mostWarps) * warpThreads
	return cuda.Launch{Kernel: k, Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads}, Shared: threads * doubleBytes, Args: args}
}

// unblocked applies each reflector to the rest of the panel and to the step's
// Columns, which follow it.
func (f *frame) unblocked(s schedule.Step) {
	const file = "unblocked.cu"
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
	f.Launch(inGlobalMemory(f.kernel("global_panel.cu", "global_panel"), s.Matrices.Len(), int(panel.Rows), panel, f.stopped(s)))
}

// A warp takes this many columns at once. More save passes over the pivot
// column; fewer give a narrow panel more warps.
const (
	panelGroup  = 2
	matrixGroup = 4
)

// inSharedMemory is a launch for cuda/lib/shared_matrix.cuh, with a warp for
// each group of columns.
func (f *frame) inSharedMemory(file, entry string, group, blocks, rows, columns int, args ...any) cuda.Launch {
	return cuda.Launch{
		Kernel: f.kernel(file, entry, define("GROUP", group)),
		Grid:   cuda.Dim{X: blocks}, Block: cuda.Dim{X: min(ceilDiv(columns, group), mostWarps) * warpThreads},
		Shared: schedule.SharedMatrixBytes(rows, columns, f.Options), Args: args,
	}
}

func (f *frame) sharedPanel(s schedule.Step) {
	columns := s.Reflectors.Len() + s.Columns.Len()
	s.Columns = schedule.Range{}
	panel := f.panelArgument(s)
	f.Launch(f.inSharedMemory("shared_panel.cu", "shared_panel", panelGroup, s.Matrices.Len(), int(panel.Rows), columns,
		panel, int32(columns), f.stopped(s)))
}

func (f *frame) wholeShared(s schedule.Step) {
	m, n := f.Shape.M, f.Shape.N
	f.Launch(f.inSharedMemory("whole_shared.cu", "whole_shared", matrixGroup, s.Matrices.Len(), m, n,
		f.a(s), f.h(s), f.tau(s), f.scales(s), int32(m), int32(n)))
}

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
	f.Launch(f.byRows(f.kernel("build_u.cu", "build_u"), s, rows,
		f.v(s).at(0, offset), f.u(s).at(0, offset), f.tau(s).at(0, s.Reflectors.Lo), f.gram(s), int32(rows), int32(s.Reflectors.Len())))
}

// The launch of a reader's panel, as package experimental documents it.
const (
	customThreads = 256
	customShared  = 32 << 10
)

func (f *frame) customPanel(s schedule.Step) {
	kernel, panel := f.kernel("custom_panel.cu", "custom_panel"), f.panelArgument(s)
	kernel.Source, panel.V = f.Config.CustomPanel, view{}
	if kernel.Source == "" {
		f.Fail(errors.New("a custom panel on a GPU needs CUDA source"))
	}
	f.Launch(cuda.Launch{Kernel: kernel, Grid: cuda.Dim{X: s.Matrices.Len()}, Block: cuda.Dim{X: customThreads}, Shared: customShared, Args: []any{panel}})
	f.gatherV(s)
}
