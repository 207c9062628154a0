package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const warpThreads = 32

// pipelineLowerings are the panels whose warps or blocks wait for one another, and BuildT.
func pipelineLowerings() map[key]lowering {
	return map[key]lowering{
		{schedule.BuildT, ""}:                             (*frame).buildT,
		{schedule.Panel, string(schedule.GridMethod)}:     (*frame).gridPanel,
		{schedule.Panel, string(schedule.RegisterMethod)}: (*frame).registerPanel,
		{schedule.Panel, string(schedule.ClusterMethod)}:  (*frame).clusterPanel,
		{schedule.Panel, string(schedule.PipelineMethod)}: (*frame).columnPipeline,
	}
}

// panelArgument is Panel in cuda/lib/panel.cuh.
type panelArgument struct {
	H, Tau, V          view
	Rows, Width, Above int32
}

// panelArgument describes a plain Panel step: one that only factors its Reflectors, in H.
func (f *frame) panelArgument(s schedule.Step) panelArgument {
	if !s.Columns.Empty() || s.ReadsInput || s.Unscales || s.Packs {
		f.Fail(fmt.Errorf("%w: panel method %s only factors its own columns, in place", schedule.ErrUnsupported, s.Method))
	}
	first := s.Reflectors.Lo
	p := panelArgument{
		H: f.h(s).at(first, first), Tau: f.tau(s).at(0, first),
		Rows: int32(f.Shape.M - first), Width: int32(s.Reflectors.Len()),
	}
	if !s.Block.Empty() {
		above := first - s.Block.Lo
		p.V, p.Above = f.v(s).at(above, above), int32(above)
	}
	return p
}

// from drops the matrices before this one.
func (p panelArgument) from(matrix int) panelArgument {
	p.H, p.Tau, p.V = p.H.from(matrix), p.Tau.from(matrix), p.V.from(matrix)
	return p
}

// stageKernel specialises a kernel that is built on cuda/lib/column_tile.cuh.
func (f *frame) stageKernel(s schedule.Step, name string) (cuda.Kernel, schedule.Stage, bool) {
	rows := f.Shape.M - s.Reflectors.Lo
	stage, ok := schedule.StageFor(s.Method, rows, f.Options)
	if !ok {
		f.Fail(fmt.Errorf("%w: %d rows are too many for panel method %s", schedule.ErrUnsupported, rows, s.Method))
	}
	return f.kernel(name+".cu", name, define("ROWS", stage.Rows), define("COLUMNS", stage.Columns), define("MOST_THREADS", stage.MostThreads)), stage, ok
}

func (f *frame) registerPanel(s schedule.Step) { f.warpPipeline(s, "register_panel", 0) }

func (f *frame) clusterPanel(s schedule.Step) { f.warpPipeline(s, "cluster_panel", 2) }

// warpPipeline gives each matrix a block, or a cluster of them, with a warp for each stage.
func (f *frame) warpPipeline(s schedule.Step, name string, cluster int) {
	kernel, stage, ok := f.stageKernel(s, name)
	if !ok {
		return
	}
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
		Kernel: kernel, Block: cuda.Dim{X: stage.Threads}, Shared: boards,
		Args: []any{f.scratch(s, "slots", wave*stages*stage.SlotBytes())},
	})
}

// inWaves launches a panel kernel in which the blocks of a matrix wait for one
// another, for as many matrices at a time as are resident together. Its first
// arguments are the panel, deflation's flags and a zeroed counter for each matrix.
func (f *frame) inWaves(s schedule.Step, wave, blocks int, l cuda.Launch) {
	matrices, rest := s.Matrices.Len(), l.Args
	counters := f.scratch(s, "panel counters", matrices*wordBytes)
	f.Zero(counters, matrices*wordBytes)
	l.Cooperative = blocks > 1
	for first := 0; first < matrices; first += wave {
		part := s
		part.Matrices.Lo += first
		l.Grid.X = min(wave, matrices-first) * blocks
		l.Args = append([]any{f.panelArgument(s).from(first), f.stopped(part), counters.Add(first * wordBytes)}, rest...)
		f.Launch(l)
	}
}
