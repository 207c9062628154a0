package schedule

import (
	"errors"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// WidePanels is the most panels that an Update in WideForm applies.
const WidePanels = 4

// wideFrom is the fewest reflectors for which wide updates beat sweeps.
const wideFrom = 512

// wide plans Cholesky panels in blocks, each of which is applied to the rest at once. A
// matrix that is too tall for resident updates ends with those, once its strips fit a cluster.
func (p *planner) wide() error {
	if err := p.hasWarpgroups(); err != nil {
		return err
	}
	products, err := p.sweepProducts()
	if err != nil {
		return err
	}
	if products.Project != products.Apply || products.Apply != FP16x3 && products.Apply != FP16 {
		return errors.New("its products are both fp16x3 or both fp16")
	}
	s := widePart{residentPart{p.streamers(products, false)[0]}}
	s.add(Step{Kind: Measure, Columns: Range{0, s.measured}})
	s.factor()
	return nil
}

// widePart appends the steps of the whole batch.
type widePart struct{ residentPart }

func (s widePart) update(reflectors, columns Range, processors, lane int, after ...int) int {
	return s.add(Step{
		Kind: Update, Form: WideForm, Reflectors: reflectors, Columns: columns, Products: s.products,
		ReadsInput: reflectors.Lo == 0, Unscales: true, Processors: processors, Lane: lane, After: after,
	})
}

// factor goes from block to block. Where it pays, only the next block's columns are
// updated at once. The far ones follow in the other lane, beside that block's panels.
func (s widePart) factor() {
	n := s.Shape.N
	var beside []int // the step that updates the far columns
	var spared int   // the multiprocessors that it leaves, or 0 without it
	for block := s.blockOf(WidePanels, 0); ; {
		if s.Shape.M > tallestResident && s.Shape.M-block.Lo <= tallestResident {
			s.residentPart.factor(block.Lo, beside)
			return
		}
		factored := s.factorBlock(block, spared, func(panel, columns Range) { s.update(panel, columns, spared, 0) })
		rest := Range{block.Hi, n}
		if rest.Empty() {
			return
		}
		if s.panelsEndAt(block.Hi) {
			s.update(block, rest, 0, 0, beside...)
			s.finishInTile(block.Hi)
			return
		}

		next := s.blockOf(WidePanels, block.Hi)
		far := Range{next.Hi, n}
		if spared = s.sparedBeside(block, far); spared > 0 {
			s.update(block, next, spared, 0, beside...)
			beside = []int{s.update(block, far, s.Limits.Processors-spared, 1, factored)}
		} else {
			s.update(block, rest, 0, 0, beside...)
			beside = nil
		}
		block = next
	}
}

// A model of a block's time on an H100, in microseconds. Its chain of panels and near updates waits for
// chainLatency, and besides has the work of chainColumns far columns. One multiprocessor updates a far entry in entryTime.
const chainLatency, chainColumns, entryTime = 230, 1100, 6.5e-4

// sparedBeside is how many multiprocessors the update of the far columns by a block should leave
// to the next block, for both to end soonest. It is 0 if they should run one after the other.
func (s widePart) sparedBeside(block, far Range) (spared int) {
	all := s.Limits.Processors
	columnTime := float64(s.Shape.Batch*(s.Shape.M-block.Lo)) * entryTime
	chainTime := func(processors int) float64 {
		return chainLatency + chainColumns*columnTime/float64(processors)
	}
	farTime := func(processors int) float64 { return float64(far.Len()) * columnTime / float64(processors) }

	const leastGain = 0.05 // side by side they also get in each other's way
	least := (1 - leastGain) * (chainTime(all) + farTime(all))
	for some := max(all/8, 1); some <= all/2; some += 4 {
		if time := max(chainTime(some), farTime(all-some)); time < least {
			spared, least = some, time
		}
	}
	return spared
}

// wideUpdatesOfQ applies the blocks of panels to the identity, last to first.
func (p *planner) wideUpdatesOfQ(products Products) {
	p.then(Step{Kind: Identity, Target: operand.Q, Columns: Range{0, p.Job.Columns}})
	for _, block := range slices.Backward(cut(Range{0, p.Shape.K()}, WidePanels*SweepWidth)) {
		p.then(Step{Kind: Update, Form: WideForm, Target: operand.Q, Reflectors: block, Columns: Range{block.Lo, p.Job.Columns}, Products: products})
	}
}
