package gpu

import (
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// tsqrLevel is Level in cuda/panels/tsqr_tree.cu.
type tsqrLevel struct {
	Stack, Tau, Next    view
	Rows, Width, Leaves int32
}

// tsqrRecovery is Recovery in cuda/panels/tsqr_recover.cu.
type tsqrRecovery struct {
	Panel   panelArgument
	R, U    view
	HasTail cuda.Ptr
}

var (
	tsqrLevelLayout    = cuda.Layout[tsqrLevel]("Level")
	tsqrRecoveryLayout = cuda.Layout[tsqrRecovery]("Recovery")
)

// tsqr goes up the tree and down again, and then recovers the reflectors.
func (f *frame) tsqr(s schedule.Step) {
	panel := f.panelArgument(s)
	levels := f.tsqrLevels(s, panel)
	for _, level := range levels {
		f.tsqrPass(s, "tsqr_up", level)
	}
	for _, level := range slices.Backward(levels) {
		f.tsqrPass(s, "tsqr_down", level)
	}

	const threads = 256
	kernel := func(entry string) cuda.Kernel {
		return f.kernel("panels/tsqr_recover.cu", entry).Asserting(tsqrRecoveryLayout, sharedMatrixHeader)
	}
	width, matrices := s.Reflectors.Len(), s.Matrices.Len()
	recovery := tsqrRecovery{
		Panel: panel, R: levels[len(levels)-1].Next, U: f.temporary(s, "TSQR's U", width, width),
		HasTail: f.scratch(s, "TSQR's tails", matrices*width*wordBytes),
	}
	square := cuda.Launch{Grid: cuda.Dim{X: matrices}, Block: cuda.Dim{X: threads}, Args: []any{recovery}}
	square.Kernel, square.Shared = kernel("tsqr_eliminate"), schedule.SharedMatrixBytes(width, width, f.Options)
	f.Launch(square)
	if below := int(panel.Rows) - width; below > 0 {
		f.Launch(f.byRows(kernel("tsqr_solve"), s, below, recovery))
	}
	square.Kernel, square.Shared = kernel("tsqr_mend"), 0
	f.Launch(square)
	f.gatherV(s)
}

// tsqrLevels lists the levels of the tree, from the panel itself to the root.
func (f *frame) tsqrLevels(s schedule.Step, panel panelArgument) (levels []tsqrLevel) {
	stack, rows, width := panel.H, int(panel.Rows), int(panel.Width)
	for {
		leaves, name := ceilDiv(rows, schedule.TSQRLeafRows), fmt.Sprint("TSQR's level ", len(levels))
		next := f.temporary(s, name+", R", leaves*width, width)
		levels = append(levels, tsqrLevel{stack, f.temporary(s, name+", tau", leaves, width), next, int32(rows), int32(width), int32(leaves)})
		if leaves == 1 {
			return levels
		}
		stack, rows = next, leaves*width
	}
}

func (f *frame) tsqrPass(s schedule.Step, entry string, level tsqrLevel) {
	leaves := int(level.Leaves)
	kernel := f.kernel("panels/tsqr_tree.cu", entry, define("LEAF", schedule.TSQRLeafRows)).Asserting(tsqrLevelLayout)
	l := f.inSharedMemory(kernel, matrixGroup, s.Matrices.Len()*leaves, ceilDiv(int(level.Rows), leaves), int(level.Width), level)
	l.Block.X = min(l.Block.X, tsqrThreads)
	f.Launch(l)
}

// tsqrThreads leaves each thread the registers for its columns in float64.
const tsqrThreads = 512
