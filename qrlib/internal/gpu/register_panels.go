package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// stageKernel specialises a kernel that is built on cuda/panels/column_tile.cuh.
func (f *frame) stageKernel(s schedule.Step, name string) (cuda.Kernel, schedule.Stage, bool) {
	rows := f.Shape.M - s.Reflectors.Lo
	stage, ok := schedule.StageFor(s.Method, rows, f.Options)
	if !ok {
		f.Fail(fmt.Errorf("%w: %d rows are too many for panel method %s", schedule.ErrUnsupported, rows, s.Method))
	}
	return f.kernel("panels/"+name+".cu", name, define("ROWS", stage.Rows), define("COLUMNS", stage.Columns), define("MOST_THREADS", stage.MostThreads)), stage, ok
}

func (f *frame) registerPanel(s schedule.Step) { f.warpPipeline(s, "register_panel", 0) }

func (f *frame) clusterPanel(s schedule.Step) { f.warpPipeline(s, "cluster_panel", 2) }

// mbarrierSize is what schedule.Stage.SharedBytes allows for.
var mbarrierSize = cuda.Equal("sizeof(MBarrier)", 8)

// warpPipeline gives each matrix a block, or a cluster of them, with a warp for each stage.
func (f *frame) warpPipeline(s schedule.Step, name string, cluster int) {
	kernel, stage, ok := f.stageKernel(s, name)
	if !ok {
		return
	}
	kernel = kernel.Asserting(panelHeader, deflationHeader, warpHeader, mbarrierSize)
	blocks := max(cluster, 1)
	warps := ceilDiv(s.Reflectors.Len(), blocks*stage.Columns)
	f.Launch(cuda.Launch{
		Kernel: kernel, Grid: cuda.Dim{X: s.Matrices.Len() * blocks}, Block: cuda.Dim{X: warps * warpThreads},
		Cluster: cluster, Shared: warps * stage.SharedBytes(), Args: []any{f.panelArgument(s), f.stopped(s)},
	})
}

func (f *frame) columnPipeline(s schedule.Step) {
	kernel, stage, ok := f.stageKernel(s, "column_pipeline")
	if !ok {
		return
	}
	stages := ceilDiv(s.Reflectors.Len(), stage.Columns)
	wave := min(s.Matrices.Len(), max(stage.Resident(f.Limits)/stages, 1))
	boards := 2 * (warpThreads + 1) * stage.Columns * f.Options.ElementSize()
	f.inWaves(s, wave, stages, cuda.Launch{
		Kernel: kernel.Asserting(cuda.Equal("2 * sizeof(BlockTeam<COLUMNS>::Board)", boards)),
		Block:  cuda.Dim{X: stage.Threads}, Shared: boards,
		Args: []any{f.scratch(s, "slots", wave*stages*stage.SlotBytes())},
	})
}
