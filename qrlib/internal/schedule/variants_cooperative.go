package schedule

import (
	"errors"
	"fmt"
)

// The variants that spread a panel over warps or blocks which wait for one another.
const (
	GridPanel      Variant = "grid-panel"
	RegisterPanel  Variant = "register-panel"
	ClusterPanel   Variant = "cluster-panel"
	ColumnPipeline Variant = "column-pipeline"
)

// Their panel methods.
const (
	// GridMethod splits the rows over the blocks of a cooperative launch.
	GridMethod Method = "grid"
	// RegisterMethod gives each warp of one block a few columns, in registers.
	RegisterMethod Method = "registers"
	// ClusterMethod is RegisterMethod over a cluster of two blocks.
	ClusterMethod Method = "cluster"
	// PipelineMethod gives each block of a cooperative launch a few columns.
	PipelineMethod Method = "column-pipeline"
)

// gridWidth is grid-panel's own width. A wider panel saves passes over the
// matrix, but makes the block's work between two barriers longer.
const gridWidth = 64

func cooperativeVariants() []Entry {
	stage := []string{"panels/column_tile.cuh", "lib/team.cuh"}
	return []Entry{{
		Name: GridPanel,
		Idea: "The rows of a tall panel are split over the blocks of a cooperative launch. " +
			"The norm and the dot products are summed together, so a column costs one grid barrier.",
		Limits:  "Any shape. Meant for few, tall matrices.",
		Sources: []string{"panels/grid_panel.cu", "ptx/counter.cuh"},
		plan:    pipelined(GridMethod, gridWidth),
	}, {
		Name: RegisterPanel,
		Idea: "The panel lives in registers, eight columns to a warp. A warp applies each earlier reflector as soon as " +
			"its mbarrier opens and then factors its own columns, so the warps form a pipeline with no block-wide barrier.",
		Limits:  fmt.Sprintf("Up to %d rows, from compute capability 8.0. The taller the panel, the narrower it must be.", tallestPanel(RegisterMethod)),
		Sources: append([]string{"panels/register_panel.cu"}, stage...),
		plan:    pipelined(RegisterMethod, MaxWidth),
	}, {
		Name: ClusterPanel,
		Idea: "The register panel over a cluster of two blocks, each with half the columns. " +
			"The first sends each reflector to the second's shared memory by a bulk copy that completes an mbarrier.",
		Limits:  fmt.Sprintf("Up to %d rows, on a GPU with clusters (compute capability 9.0).", tallestPanel(ClusterMethod)),
		Sources: append([]string{"panels/cluster_panel.cu", "ptx/cluster.cuh"}, stage...),
		plan:    pipelined(ClusterMethod, MaxWidth),
	}, {
		Name: ColumnPipeline,
		Idea: "A whole block holds eight columns in registers, eight rows to a thread. " +
			"Reflectors pass from block to block through global memory, behind a release/acquire counter.",
		Limits:  fmt.Sprintf("Up to %d rows. Meant for few matrices of 768 rows or more.", tallestPanel(PipelineMethod)),
		Sources: append([]string{"panels/column_pipeline.cu", "ptx/counter.cuh"}, stage...),
		plan:    pipelined(PipelineMethod, MaxWidth),
	}}
}

// pipelined plans a blocked factorization whose panels all use one method, at
// the preset width or the widest below it that fits.
func pipelined(method Method, preset int) func(*planner) error {
	return func(p *planner) error {
		switch {
		case p.Options.CustomPanel:
			return errOwnPanel
		case method == ClusterMethod && !p.Limits.Clusters:
			return errors.New("it needs thread-block clusters: compute capability 9.0, with Hopper's features left on")
		case method == RegisterMethod && p.Limits.beforeAmpere():
			return p.Limits.needsAmpere("it needs mbarriers")
		case p.widestPanel(method, p.Shape.M) == 0:
			return fmt.Errorf("its panel is in registers, which hold at most %d rows", tallestPanel(method))
		}
		width := func(rows int) int { return p.pipelineWidth(method, rows, preset) }
		return p.blocked(blocking{width: width, form: CompactForm, factor: func(block Range, keep bool) error {
			if !p.panelFits(method, block) {
				rows := p.Shape.M - block.Lo
				return fmt.Errorf("a panel of %d rows can be at most %d wide, not %d", rows, p.widestPanel(method, rows), block.Len())
			}
			workspace := block
			if !keep {
				workspace = Range{}
			}
			p.panel(method, block, workspace, keep)
			return nil
		}})
	}
}

// pipelineWidth is the width of the next panel, which has this many rows.
func (p *planner) pipelineWidth(method Method, rows, preset int) int {
	widest, left := p.widestPanel(method, rows), p.Shape.N-(p.Shape.M-rows)
	switch {
	case p.Options.Width > 0:
		return p.Options.Width
	case left <= min(widest, rows) && p.Options.Deflation == 0:
		return left // no update follows, so there is no T to limit the width
	case widest < sectorColumns:
		return widest
	}
	return min(preset, widest/sectorColumns*sectorColumns)
}

// sectorColumns is the number of float32 entries in a 32-byte sector of memory.
// Widths that are multiples of it keep every later panel aligned.
const sectorColumns = 8

// panelFits reports whether one of this file's methods can factor these
// reflectors in one step.
func (p *planner) panelFits(method Method, reflectors Range) bool {
	return reflectors.Len() <= p.widestPanel(method, p.Shape.M-reflectors.Lo)
}

// widestPanel is the most columns that one of this file's methods takes at
// this height, or zero if it takes none. It can exceed MaxWidth, which only a
// panel that no update follows may use.
func (p *planner) widestPanel(method Method, rows int) int {
	if method == GridMethod {
		return MaxWidth
	}
	stage, ok := StageFor(method, rows, p.Options)
	switch {
	case !ok || method == ClusterMethod && !p.Limits.Clusters || method == RegisterMethod && p.Limits.beforeAmpere():
		return 0
	case method == PipelineMethod:
		return min(MaxWidth, stage.Resident(p.Limits)*stage.Columns)
	}
	width := min(stage.MostThreads/warpSize, p.Limits.SharedPerBlock/stage.SharedBytes()) * stage.Columns
	if method == ClusterMethod {
		return 2 * width
	}
	return width
}
