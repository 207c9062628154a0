package schedule

import (
	"cmp"
	"errors"
	"fmt"
)

// The variants that differ in which memory of a GPU holds the data.
const (
	WholeShared Variant = "whole-shared"
	GlobalPanel Variant = "global-panel"
	SharedPanel Variant = "shared-panel"
	FusedUpdate Variant = "fused-update"
)

// Their panel methods.
const (
	// GlobalMethod has one block work on the panel in global memory.
	GlobalMethod Method = "global"
	// SharedMethod holds the panel, and the step's Columns, in shared memory.
	SharedMethod Method = "shared"
	// WholeSharedMethod scales, factors and unscales a matrix in shared memory.
	WholeSharedMethod Method = "whole-shared"
)

const (
	// tallestShared keeps a lane's running sum down a column to 256 terms.
	tallestShared = 8192
	// fusedWidth halves the passes over the matrix that plainWidth makes, and
	// still leaves room for several blocks of the update on a multiprocessor.
	fusedWidth = 64
	// TSQRLeafRows is the most rows of a leaf on a GPU. Twice MaxWidth makes
	// each level of the tree shorter than the one before.
	TSQRLeafRows = 2 * MaxWidth
)

var errOwnPanel = errors.New("a custom panel would replace the kernel that makes this variant")

func placementVariants() []Entry {
	return []Entry{{
		Name: WholeShared,
		Idea: "A small matrix stays in shared memory from start to end: one block, one launch.",
		Limits: "The matrix must fit in shared memory: up to 239×239 in float32 on an H100. " +
			"It has no matrix products, so the precision makes no difference.",
		Sources: []string{"panels/whole_shared.cu", "lib/shared_matrix.cuh"},
		plan:    (*planner).wholeShared,
	}, {
		Name:    GlobalPanel,
		Idea:    "One block factors each panel where it lies, in global memory, and matrix products update the rest.",
		Limits:  "Any shape.",
		Sources: []string{"panels/global_panel.cu", "panels/global_reflectors.cuh"},
		plan:    (*planner).globalPanel,
	}, {
		Name: SharedPanel,
		Idea: "The panel is held in shared memory with an odd row stride. A warp fuses the dot products and the update " +
			"of a few columns, and reflectors are scaled only when they are written back.",
		Limits:  fmt.Sprintf("Up to %d rows. The taller the panel, the narrower it must be to fit.", tallestShared),
		Sources: []string{"panels/shared_panel.cu", "lib/shared_matrix.cuh"},
		plan:    (*planner).sharedPanel,
	}, {
		Name: FusedUpdate,
		Idea: "After a panel in registers, one tensor-core kernel does all three products of the update. It reads V in place " +
			"from H and splits its operands on the fly. Its first pass reads A, so only the first panel is ever copied.",
		Limits:  "Any shape. A panel too tall for registers takes the plainest method that fits.",
		Sources: []string{"updates/fused_update.cu", "updates/block_product.cuh", "lib/split.cuh"},
		plan:    (*planner).fusedUpdate,
	}}
}

// SharedMatrixBytes is the size of SharedMatrix in cuda/lib/shared_matrix.cuh.
func SharedMatrixBytes(rows, columns int, o Options) int {
	return (rows*(columns|1) + 4*columns) * o.ElementSize()
}

func (p *planner) fitsShared(rows, columns int) bool {
	return rows <= tallestShared && SharedMatrixBytes(rows, columns, p.Options) <= p.Limits.SharedPerBlock
}

// simplestMethod is the plainest panel method that suits these reflectors. One
// block for a panel in global memory would leave most of the device idle unless
// the batch is large.
func (p *planner) simplestMethod(reflectors Range) Method {
	switch {
	case p.fitsShared(p.Shape.M-reflectors.Lo, reflectors.Len()):
		return SharedMethod
	case p.Shape.Batch >= p.Limits.Processors:
		return GlobalMethod
	}
	return GridMethod
}

// wholeShared is one step, unless deflation needs places to stop.
func (p *planner) wholeShared() error {
	m, n, k := p.Shape.M, p.Shape.N, p.Shape.K()
	switch {
	case p.Options.CustomPanel:
		return errOwnPanel
	case !p.fitsShared(m, n):
		return fmt.Errorf("the matrix must fit in %d KiB of shared memory and have at most %d rows", p.Limits.SharedPerBlock>>10, tallestShared)
	case p.Options.Deflation == 0:
		p.add(Step{Kind: Panel, Method: WholeSharedMethod, Reflectors: Range{0, k}, Columns: Range{k, n}, ReadsInput: true, Unscales: true})
		return nil
	}
	if err := p.unblocked(); err != nil {
		return err
	}
	for i := range p.Steps {
		if p.Steps[i].Kind == Panel {
			p.Steps[i].Method = SharedMethod
		}
	}
	return nil
}

func (p *planner) globalPanel() error {
	if p.Options.CustomPanel {
		return errOwnPanel
	}
	return p.onePanelEach(func(Range) Method { return GlobalMethod })
}

// sharedPanel halves its preset width until the panel fits.
func (p *planner) sharedPanel() error {
	if p.Options.CustomPanel {
		return errOwnPanel
	}
	width := func(rows int) int {
		w := plainWidth
		for w > 1 && !p.fitsShared(rows, w) {
			w /= 2
		}
		return cmp.Or(p.Options.Width, w)
	}
	if first := min(width(p.Shape.M), p.Shape.K()); !p.fitsShared(p.Shape.M, first) {
		return fmt.Errorf("a panel of width %d must fit in %d KiB of shared memory and have at most %d rows",
			first, p.Limits.SharedPerBlock>>10, tallestShared)
	}
	return p.blocked(blocking{width: width, form: CompactForm, factor: func(block Range, keep bool) error {
		p.panel(SharedMethod, block, block, keep)
		return nil
	}})
}

// checkTSQR says why a GPU cannot take panels of this width by TSQRMethod.
func (p *planner) checkTSQR(width int) error {
	if p.Limits.GPU && !p.fitsShared(min(p.Shape.M, TSQRLeafRows), min(width, p.Shape.K())) {
		return fmt.Errorf("a leaf of width %d does not fit in %d KiB of shared memory; %d does", width, p.Limits.SharedPerBlock>>10, plainWidth)
	}
	return nil
}
