package schedule

import (
	"errors"
	"fmt"
)

// SweepWidth is the width of the panels that a Sweep takes.
const SweepWidth = 64

// lastPanelWidth is the most columns of a panel that updates no others. A few
// columns left over would otherwise cost two more passes over the rows.
const lastPanelWidth = 72

// tileTail is the side of the last block of a matrix, which one register tile
// finishes faster than further panels would. A wide block may have as many entries.
const tileTail = 160

// sweepProducts resolves the precision for Sweep steps, or says why there can be none.
func (p *planner) sweepProducts() (Products, error) {
	o, products := p.Options, p.productsOr(FP16x3)
	switch {
	case products.Apply == FP64:
		return products, errors.New("it takes float32 data")
	case o.Deflation > 0:
		return products, errors.New("it does not deflate")
	case o.Builder != "" || o.CustomPanel:
		return products, errors.New("its panels and their T are its own")
	case o.InnerWidth != 0 || (o.Width != 0 && o.Width != SweepWidth):
		return products, fmt.Errorf("its panels have a width of %d, and no inner panels", SweepWidth)
	}
	return products, p.sweepPanelsFit()
}

// streamer appends the steps of one part of the batch.
type streamer struct {
	*planner
	matrices Range
	lane     int
	products Products
	measured int // the columns of the Measure step; later steps measure the others
}

// streamed plans Cholesky panels with sweeps. With overlap, the panels, which
// wait on latency, run beside sweeps, which wait on memory: those of other
// matrices and, unless there are many, of the same matrix.
func (p *planner) streamed(overlap bool) error {
	products, err := p.sweepProducts()
	if err != nil {
		return err
	}
	for _, s := range p.streamers(products, overlap) {
		s.factor(overlap && s.matrices.Len() < lookAheadBelow)
	}
	return nil
}

// streamers cuts the batch into parts, each with two lanes of its own. There are several only with overlap.
func (p *planner) streamers(products Products, overlap bool) (all []streamer) {
	parts := 1
	if overlap && p.panelFrom(0).Hi < p.Shape.N {
		parts = min(p.Shape.Batch, maxParts)
	}
	for part := range parts {
		matrices := Range{part * p.Shape.Batch / parts, (part + 1) * p.Shape.Batch / parts}
		all = append(all, streamer{p, matrices, 2 * part, products, p.Shape.N})
	}
	return all
}

const (
	// maxParts is how many parts of a batch run side by side. More gain little, and lengthen the graph.
	maxParts = 4
	// Looking ahead pays in a part of fewer than lookAheadBelow matrices, while
	// at least lookAheadFrom columns are left for the other lane.
	lookAheadBelow, lookAheadFrom = 128, 128
	// measureFrom is how many strips of columns each multiprocessor needs for a sweep to measure them.
	measureFrom = 4
)

func (s streamer) add(step Step) int {
	step.Matrices, step.Lane = s.matrices, step.Lane+s.lane
	return s.planner.add(step)
}

// sweep finishes the update by applied and starts that by next.
func (s streamer) sweep(applied, next, columns Range, lane int, after ...int) int {
	first := applied
	if applied.Empty() {
		first = next
	}
	return s.add(Step{
		Measures: applied.Empty() && first.Lo == 0 && columns.Lo >= s.measured,
		Kind:     Sweep, Reflectors: applied, Next: next, Columns: columns, Products: s.products,
		ReadsInput: first.Lo == 0, Unscales: !applied.Empty(), Lane: lane, After: after,
	})
}

// factor appends, for each panel: the panel; a sweep of all the columns to its
// right, which also finishes the previous panel's update; and a sweep that
// finishes its own update of the next panel's columns alone. With lookAhead
// only the next panel's share of the first sweep stays on the critical path.
func (s streamer) factor(lookAhead bool) {
	n, k := s.Shape.N, s.Shape.K()
	method, _ := s.sweepPanels()
	if only := s.panelFrom(0); only.Hi == n && method == CholeskyMethod {
		s.add(Step{Kind: Panel, Method: method, Reflectors: only, ReadsInput: true, Measures: true, Unscales: true})
		return
	}
	// A sweep that measures cannot split the rows, so its strips alone must fill the device.
	if s.Shape.Batch*(n/SweepWidth-2) >= measureFrom*s.Limits.Processors {
		s.measured = min(SweepWidth, k)
	}
	s.add(Step{Kind: Measure, Columns: Range{0, s.measured}})
	var previous Range
	var beside []int // the sweep that runs in the other lane
	for {
		panel := s.panelFrom(previous.Hi)
		rest := Range{panel.Hi, n}
		step := Step{Kind: Panel, Method: method, Reflectors: panel, ReadsInput: panel.Lo == 0, Unscales: true}
		if rest.Empty() {
			s.add(step)
			return
		}
		step.Packs, step.Products = true, s.products
		factored := s.add(step)

		next := s.panelFrom(rest.Lo)
		last := panel.Hi == k || s.endsInTile(panel.Hi)
		// The narrow last panel of a wide matrix would cut through a sweep's tile, so it starts afresh.
		afresh := last || k < n && k-panel.Hi < SweepWidth
		if afresh {
			next = rest
		}
		if far := (Range{next.Hi, n}); lookAhead && far.Len() >= lookAheadFrom && (panel.Lo > 0 || s.measured == n) {
			s.sweep(previous, panel, next, 0, beside...)
			beside = []int{s.sweep(previous, panel, far, 1, factored)}
		} else {
			s.sweep(previous, panel, rest, 0, beside...)
			beside = nil
		}
		s.sweep(panel, Range{}, next, 0)
		if last {
			s.finishInTile(panel.Hi)
			return
		}
		previous = panel
		if afresh {
			previous.Lo = panel.Hi
		}
	}
}

func (p *planner) panelFrom(first int) Range {
	if _, lastWidth := p.sweepPanels(); p.Shape.N <= min(p.Shape.M, first+lastWidth) {
		return Range{first, p.Shape.N}
	}
	return Range{first, min(first+SweepWidth, p.Shape.K())}
}

// endsInTile reports whether a register tile should finish the matrix from this row and column.
func (p *planner) endsInTile(first int) bool {
	tail := Shape{Batch: p.Shape.Batch, M: p.Shape.M - first, N: p.Shape.N - first}
	if tail.M > tileTail || tail.K() == 0 || tail.M*tail.N > tileTail*tileTail {
		return false
	}
	_, fits := ChooseTile(tail, p.Options.ElementSize(), TailTile, p.Limits)
	return fits
}

// finishInTile appends the step for what the panels leave, from this column on, if they leave any.
func (s streamer) finishInTile(column int) {
	if column < s.Shape.K() {
		s.add(s.tileStep(column))
	}
}
