package schedule

import (
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// thinQR factors, and forms Q and R.
func (p *planner) thinQR() error {
	if err := p.factor(); err != nil || p.Shape.K() == 0 {
		return err
	}
	if p.isOnePanel() && p.Job.Columns == p.Shape.N {
		p.Steps[0].FormsQ = true
	} else {
		p.stepsOfQ(true)
	}
	if p.Job.Positive {
		p.then(Step{Kind: Signs, Target: operand.Q, Columns: Range{0, p.Job.Columns}})
	}
	return nil
}

// isOnePanel reports whether the factorization is a single Cholesky panel on a GPU, narrow enough to have a T.
func (p *planner) isOnePanel() bool {
	return p.Limits.GPU && len(p.Steps) == 1 && p.Steps[0].Method == CholeskyMethod && p.Shape.N <= SweepWidth
}

func (p *planner) formQ() error {
	p.stepsOfQ(false)
	return nil
}

// stepsOfQ forms the job's columns of Q from H and, if withR is set, as many rows of R.
func (p *planner) stepsOfQ(withR bool) {
	k, columns := p.Shape.K(), Range{0, p.Job.Columns}
	copyR := func(first int) {
		if withR && first < p.Shape.N {
			p.then(Step{Kind: CopyR, Target: operand.R, Columns: Range{first, p.Shape.N}})
		}
	}
	sweeps := k > 0 && p.Limits.GPU && p.Options.Element == element.Float32
	switch _, fits := p.TileOfQ(); {
	case columns.Empty():
	case fits && (!sweeps || PrefersTile(p.shapeOfQ(), p.Limits)):
		p.then(Step{Kind: WholeQ, Target: operand.Q, Method: TileMethod, Reflectors: Range{0, k}, Columns: columns})
		copyR(k) // the tile has written the square part
	case sweeps:
		products := Products{Project: FP16x3, Apply: FP16x3}
		if unpacked := (Range{p.packedReflectors(products), k}); !unpacked.Empty() {
			p.then(Step{Kind: Pack, Method: p.packMethod(), Target: operand.Q, Reflectors: unpacked, Products: products})
		}
		copyR(0)
		p.applyPanelsToIdentity(products)
	default:
		copyR(0)
		p.then(Step{Kind: Identity, Target: operand.Q, Columns: columns})
		p.reflect(operand.Q, false)
	}
}

// formOfQ is the form of the updates that apply packed panels to the identity. It is empty if sweeps do that.
func (p *planner) formOfQ() Form {
	hopper := p.hasWarpgroups() == nil
	switch {
	case p.Chosen == WideUpdate:
		return WideForm
	case hopper && p.Shape.M <= tallestResidentQ:
		return ResidentForm
	case hopper && p.Shape.K() >= wideFrom:
		return WideForm
	}
	return ""
}

// applyPanelsToIdentity forms Q from packed panels.
func (p *planner) applyPanelsToIdentity(products Products) {
	switch p.formOfQ() {
	case ResidentForm:
		p.then(Step{
			Kind: WholeQ, Target: operand.Q, Form: ResidentForm, Reflectors: Range{0, p.Shape.K()}, Columns: Range{0, p.Job.Columns}, Products: products,
		})
	case WideForm:
		p.wideUpdatesOfQ(products)
	default:
		p.sweepsOfQ(products)
	}
}

// reusesPanels reports whether the job forms Q from the panels that the factorization has packed. Those
// have T, and sweeps need Tᵀ. A tile needs neither, but then little is lost by packing one panel more.
func (p *planner) reusesPanels() bool { return p.Job.Op == QR && p.KeepsPanels() && p.formOfQ() != "" }

func (s *Schedule) shapeOfQ() Shape { return Shape{s.Shape.Batch, s.Shape.M, s.Job.Columns} }

// TileOfQ is the register tile that would form the job's Q, if one fits.
func (s *Schedule) TileOfQ() (Tile, bool) {
	if !s.Limits.GPU || s.Shape.K() == 0 {
		return Tile{}, false
	}
	return ChooseTile(s.shapeOfQ(), s.Options.ElementSize(), QTile, s.Limits)
}

// sweepsOfQ applies the panels to the identity, last to first. Each sweep finishes
// one panel and starts the one before it.
func (p *planner) sweepsOfQ(products Products) {
	step := Step{Kind: Sweep, Target: operand.Q, Products: products}
	for _, panel := range slices.Backward(cut(Range{0, p.Shape.K()}, SweepWidth)) {
		step.Reflectors, step.Next, step.Columns = step.Next, panel, Range{panel.Lo, p.Job.Columns}
		p.then(step)
	}
	step.Reflectors, step.Next = step.Next, Range{}
	p.then(step)
}

// holdersOfH names the one of thin Q and R that has the shape of H, if H can wait there.
// Only Reflect steps still read H after they have begun to write Q.
func (s *Schedule) holdersOfH() []operand.Name {
	readsAllFirst := func(step Step) bool {
		return step.FormsQ || step.Kind == WholeQ || step.Kind == Pack || step.Form == WideForm && !step.Factors()
	}
	switch {
	case !slices.ContainsFunc(s.Steps, readsAllFirst):
		return nil
	case s.Shape.M < s.Shape.N:
		return []operand.Name{operand.R}
	}
	return []operand.Name{operand.Q}
}

// multiplyByQ sets the target to Q·B or Qᵀ·B.
func (p *planner) multiplyByQ(target operand.Name, transposed bool) {
	if p.Shape.M > 0 && p.Job.Columns > 0 {
		p.then(Step{Kind: Copy, Target: target, Rows: Range{0, p.Shape.M}, Columns: Range{0, p.Job.Columns}})
		p.reflect(target, transposed)
	}
}

// reflect multiplies the target by Q or Qᵀ, a block of reflectors at a time.
func (p *planner) reflect(target operand.Name, transposed bool) {
	exact := FP32
	if p.Options.Element == element.Float64 {
		exact = FP64
	}
	step := Step{Kind: Reflect, Target: target, Transposed: transposed, Columns: Range{0, p.Job.Columns}}
	all := Range{0, p.Shape.K()}
	if !p.Limits.GPU && p.Shape.M*p.Job.Columns <= tinyTarget && !all.Empty() {
		step.Method, step.Reflectors = ReflectorMethod, all
		p.then(step)
		return
	}
	blocks := cut(all, p.reflectWidth())
	if !transposed {
		slices.Reverse(blocks)
	}
	lanes, start := p.reflectLanes(len(blocks)), len(p.Steps)-1
	for i, block := range blocks {
		step.Reflectors, step.Products = block, Products{Project: exact, Apply: exact}
		if target == operand.Q { // the columns before the block are still the identity's
			step.Columns.Lo = block.Lo
		}
		gather := Step{Kind: Gather, Target: target, Reflectors: block, Builder: BlockInverse}
		if lanes == 1 {
			if p.Limits.GPU {
				p.then(gather)
			}
			p.then(step)
			continue
		}
		// The blocks take turns in the lanes, and the last is in lane 0. Only their products form a chain.
		gather.Lane = 2 * ((len(blocks) - 1 - i) % lanes)
		step.Lane, step.After = gather.Lane, nil
		if i < lanes && gather.Lane != 0 {
			gather.After = []int{start}
		}
		if i > 0 {
			step.After = []int{len(p.Steps) - 1}
		}
		p.add(gather)
		p.add(step)
	}
}

// reflectLanes is how many blocks of reflectors are under way at once. With few matrices on a
// GPU each launch waits on latency, and gathering a block takes longer than its products.
func (p *planner) reflectLanes(blocks int) int {
	const lanes, fromBlocks, mostRows = 3, 6, 1 << 14
	if p.Limits.GPU && blocks >= fromBlocks && p.Shape.Batch > 0 && p.Shape.Batch*p.Shape.M <= mostRows {
		return lanes
	}
	return 1
}

// tinyTarget is the most entries for which a CPU's plain loops beat gathering blocks.
const tinyTarget = 128

// reflectWidth is the number of reflectors in a block. A wider one costs more to
// gather, and passes over the target less often.
func (p *planner) reflectWidth() int {
	switch {
	case p.Limits.GPU || p.Job.Columns > 512:
		return 64
	case p.Job.Columns > 64:
		return 32
	}
	return 16
}
