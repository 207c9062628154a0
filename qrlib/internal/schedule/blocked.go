package schedule

import "cmp"

// blocking is the set of independent choices that make a blocked variant.
type blocking struct {
	// width gives the width of the outer panel that has this many rows.
	width func(rows int) int
	// factor appends the steps that factor an outer panel and, if keep is set,
	// leave its T (or U) for the update.
	factor func(block Range, keep bool) error
	form   Form
}

// blocked appends the right-looking loop: factor a panel, update what lies to
// its right, repeat.
func (p *planner) blocked(b blocking) error {
	all := Range{0, p.Shape.N}
	p.add(Step{Kind: Scale, Columns: all})
	for k := 0; k < p.Shape.K(); {
		block := Range{k, min(k+b.width(p.Shape.M-k), p.Shape.K())}
		rest := Range{block.Hi, p.Shape.N}
		if err := b.factor(block, !rest.Empty()); err != nil {
			return err
		}
		p.update(block, rest, block, b.form)
		if p.Options.Deflation > 0 && block.Hi < p.Shape.K() {
			p.add(Step{Kind: Deflate, Columns: rest})
		}
		k = block.Hi
	}
	p.add(Step{Kind: Unscale, Columns: all})
	return nil
}

// fixedWidth is the user's width, or else the variant's own.
func (p *planner) fixedWidth(preset int) func(int) int {
	return func(int) int { return cmp.Or(p.Options.Width, preset) }
}

// panel appends a Panel step and, if keep is set, the BuildT of its reflectors.
func (p *planner) panel(method Method, reflectors, block Range, keep bool) {
	if p.Options.CustomPanel {
		method = CustomMethod
	}
	p.add(Step{Kind: Panel, Method: method, Reflectors: reflectors, Block: block})
	if keep {
		p.buildT(reflectors, block)
	}
}

func (p *planner) buildT(reflectors, block Range) {
	p.add(Step{Kind: BuildT, Builder: cmp.Or(p.Options.Builder, BlockInverse), Reflectors: reflectors, Block: block})
}

// update appends an Update step, unless there is no column to update.
func (p *planner) update(reflectors, columns, block Range, form Form) {
	if !columns.Empty() {
		p.add(Step{Kind: Update, Form: form, Products: p.products(), Reflectors: reflectors, Columns: columns, Block: block})
	}
}
