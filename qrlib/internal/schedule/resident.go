package schedule

import (
	"errors"
	"fmt"
)

// A block of cuda/resident holds ResidentRows rows of a strip of SweepWidth columns, and a cluster has at
// most ResidentBlocks blocks. ResidentHeadRows more can wait in shared memory, unless the strip is of Q.
const (
	ResidentRows     = 512
	ResidentBlocks   = 8
	ResidentHeadRows = SweepWidth
)

// The tallest matrix that resident updates factor, and the tallest Q that they form.
const (
	tallestResident  = tallestResidentQ + ResidentHeadRows
	tallestResidentQ = ResidentBlocks * ResidentRows
)

// warpgroupCapability is the one compute capability that has the products of cuda/ptx/warpgroup.cuh.
const warpgroupCapability = 90

// hasWarpgroups says why the device cannot run cuda/resident and cuda/wide, if it cannot.
func (p *planner) hasWarpgroups() error {
	const needs = "it needs the clusters and warpgroup products of compute capability 9.0 exactly"
	switch {
	case p.Limits.Capability != warpgroupCapability:
		return fmt.Errorf("%s, and the plan is for %s", needs, p.Limits.capabilityText())
	case !p.Limits.Clusters:
		return errors.New(needs + ", and the plan is to do without them")
	}
	return nil
}

// canBeResident says why the job cannot have resident updates, if it cannot.
func (p *planner) canBeResident() error {
	if err := p.hasWarpgroups(); err != nil {
		return err
	}
	products, err := p.sweepProducts()
	if err != nil {
		return err
	}
	if packing := products.Packing(); packing != FP16x3 && packing != FP16 {
		return errors.New("its products are fp16x3 or fp16")
	}
	if p.Shape.M > tallestResident {
		return fmt.Errorf("a cluster holds at most %d rows", tallestResident)
	}
	return nil
}

// resident plans Cholesky panels with updates that apply several of them at once.
func (p *planner) resident() error {
	if err := p.canBeResident(); err != nil {
		return err
	}
	// A panel that carries has a multiprocessor to itself, and would keep other parts' clusters waiting.
	overlap := paysToOverlap(p.Shape) && p.carried() == 0
	for _, s := range p.streamers(p.productsOr(FP16x3), overlap) {
		s.measured = 0 // each step that reads the input measures its own columns
		part, start := residentPart{s}, len(p.Steps)
		part.factor(0, nil)
		if steps := p.Steps[start:]; part.paysToCopy(steps) {
			copyBlocks(steps, p.Shape.K())
		}
	}
	return nil
}

// residentPart appends the steps of one part of the batch.
type residentPart struct{ streamer }

// update applies whole panels to columns that have had all the earlier ones.
func (s residentPart) update(reflectors, columns Range, lane int, after ...int) int {
	return s.add(Step{
		Kind: Update, Form: ResidentForm, Reflectors: reflectors, Columns: columns, Products: s.products,
		ReadsInput: reflectors.Lo == 0, Measures: reflectors.Lo == 0, Unscales: true, Lane: lane, After: after,
	})
}

// The panels of a block, when the matrices are many and when they are few.
const blockOfMany, blockOfFew = 2, 4

// hasFew reports whether the strips of a block leave multiprocessors idle. What counts
// then is the chain of panels; otherwise it is the traffic to memory.
func (p *planner) hasFew() bool {
	return p.Shape.Batch*blockOfMany*min(p.blocksFrom(0), ResidentBlocks) < p.Limits.Processors
}

// blocksFrom is the size of the cluster that holds a strip from this row down.
func (p *planner) blocksFrom(row int) int {
	return max(1, ceilDiv(p.Shape.M-row-ResidentHeadRows, ResidentRows))
}

// factor goes from block to block, each of a few panels. After a block, the next
// one's columns get all the panels that they lack. The far columns, right of those:
//
//   - with few matrices, get the block's panels at once, in the other lane;
//   - with many, wait, except when getting them lets later strips fit a smaller cluster.
//
// It starts at the column first. beside is the step that is catching up the columns right of the block, in the other lane.
func (s residentPart) factor(first int, beside []int) {
	n := s.Shape.N
	applied := first // the reflectors that the columns right of the block have had
	for block := s.blockFrom(first); ; {
		factored := s.factorBlock(block, 0, func(panel, columns Range) { s.update(panel, columns, 0) })
		pending, rest := Range{applied, block.Hi}, Range{block.Hi, n}
		if rest.Empty() {
			return
		}
		if s.panelsEndAt(block.Hi) {
			s.update(pending, rest, 0, beside...)
			s.finishInTile(block.Hi)
			return
		}
		block = s.blockFrom(block.Hi)
		far := Range{block.Hi, n}
		switch {
		case s.hasFew() && !far.Empty():
			s.update(pending, block, 0, beside...)
			beside, applied = []int{s.update(pending, far, 1, factored)}, pending.Hi
		case s.blocksFrom(pending.Hi) < s.blocksFrom(pending.Lo):
			s.update(pending, rest, 0, beside...)
			beside, applied = nil, pending.Hi
		default:
			s.update(pending, block, 0, beside...)
			beside = nil
		}
	}
}

// factorBlock factors columns that have had all earlier panels, on this many multiprocessors, and returns its last step.
func (s residentPart) factorBlock(block Range, processors int, update func(panel, columns Range)) int {
	for panel := s.panelFrom(block.Lo); ; panel = s.panelFrom(panel.Hi) {
		step := Step{
			Kind: Panel, Method: CholeskyMethod, Reflectors: panel, Processors: processors,
			ReadsInput: panel.Lo == 0, Measures: panel.Lo == 0 && s.measured == 0, Unscales: true,
		}
		// Q takes the last panel packed too, unless that is the only one and forms Q itself.
		if panel.Hi < s.Shape.N || s.reusesPanels() && panel.Lo > 0 && panel.Len() <= SweepWidth {
			step.Packs, step.Products = true, s.products
		}
		if panel.Lo == 0 && s.carried() > 0 {
			step.Columns = Range{panel.Hi, panel.Hi + s.carried()}
		}
		factored := s.add(step)
		if panel.Hi == block.Hi {
			return factored
		}
		update(panel, Range{panel.Hi + step.Columns.Len(), block.Hi})
	}
}

// carriesFromRows is the least height at which a panel loses little by having a multiprocessor to itself.
const carriesFromRows = 2048

// carried is how many more columns the first panel should update itself. The first of two does so if
// a few would be left over for a second strip. With few matrices that strip would cost nothing.
func (p *planner) carried() int {
	over := p.Shape.N - 2*SweepWidth
	if p.Chosen != ResidentUpdate || p.hasFew() || p.Shape.M < carriesFromRows || over > lastPanelWidth-SweepWidth {
		return 0
	}
	return max(over, 0)
}

func (s residentPart) panelsEndAt(column int) bool {
	return column == s.Shape.K() || s.endsInTile(column)
}

func (s residentPart) blockFrom(first int) Range {
	panels := blockOfMany
	if s.hasFew() {
		panels = blockOfFew
	}
	return s.blockOf(panels, first)
}

// blockOf is the columns of this many panels, or of those that are left.
func (s residentPart) blockOf(panels, first int) Range {
	block := s.panelFrom(first)
	for ; panels > 1 && !s.panelsEndAt(block.Hi); panels-- {
		block.Hi = s.panelFrom(block.Hi).Hi
	}
	return block
}

// packedReflectors counts the first reflectors that the factorization has left packed as the steps of Q can take them.
func (p *planner) packedReflectors(products Products) (count int) {
	if !p.reusesPanels() {
		return 0
	}
	for _, s := range p.Steps {
		if s.Packs && s.Products.Packing() == products.Packing() {
			count = s.Reflectors.Hi
		}
	}
	return count
}
