package schedule

import (
	"cmp"
	"errors"
	"fmt"
)

// The variants that differ in their mathematics, and so run on both back ends.
const (
	Unblocked     Variant = "unblocked"
	CompactWY     Variant = "compact-wy"
	WY            Variant = "wy"
	TwoLevel      Variant = "two-level"
	Recursive     Variant = "recursive"
	CholeskyPanel Variant = "cholesky-panel"
	TSQR          Variant = "tsqr"
)

// The panel methods that both back ends have.
const (
	// ReflectorMethod applies one reflector at a time, in main memory.
	ReflectorMethod Method = "reflectors"
	// CholeskyMethod recovers the reflectors from the Cholesky factor of the
	// panel's Gram matrix, and falls back to reflectors where its guard trips.
	CholeskyMethod Method = "cholesky"
	// TSQRMethod factors blocks of rows, reduces their R factors in a tree and
	// recovers the reflectors.
	TSQRMethod Method = "tsqr"
	// CustomMethod is the reader's own panel.
	CustomMethod Method = "custom"
)

// The widths that apply when the user names none.
const (
	// plainWidth balances the panel's vector work against the update's products.
	plainWidth = 32
	// nestedWidth is wider, since most of a nested panel's work is products too.
	nestedWidth = 128
	// mergedWidth is narrower than that, since merging U costs more than joining T.
	mergedWidth = 64
	// leafWidth keeps the innermost panel in fast memory.
	leafWidth = 16
)

func portableVariants() []Entry {
	return []Entry{{
		Name: Unblocked, CPU: true,
		Idea:    "Apply one reflector at a time to the whole matrix, in main memory. The baseline.",
		Limits:  "Any shape. It has no matrix products, so the precision makes no difference.",
		Sources: []string{"panels/unblocked.cu", "panels/global_reflectors.cuh"},
		plan:    (*planner).unblocked,
	}, {
		Name: CompactWY, CPU: true,
		Idea:    "Factor a panel, gather its reflectors as I − V·T·Vᵀ, and update the rest with matrix products.",
		Limits:  "Any shape.",
		Sources: []string{"panels/shared_panel.cu", "updates/build_t.cu"},
		plan:    (*planner).compactWY,
	}, {
		Name: WY, CPU: true,
		Idea:    "The original WY form, without T: narrow panels give V and U = V·Tᵀ, these merge into wider ones, and the update is C −= U·(VᵀC).",
		Limits:  "Any shape. It has no T, so the T builder makes no difference.",
		Sources: []string{"updates/build_u.cu", "panels/shared_panel.cu"},
		plan:    (*planner).wy,
	}, {
		Name: TwoLevel, CPU: true,
		Idea:    "Narrow inner panels update only the rest of a wide outer panel; one wide update follows.",
		Limits:  "Any shape.",
		Sources: []string{"panels/shared_panel.cu", "updates/build_t.cu"},
		plan:    (*planner).twoLevel,
	}, {
		Name: Recursive, CPU: true,
		Idea:    "Halve the panel until a leaf is left, and join the halves with T₁₂ = −T₁(V₁ᵀV₂)T₂.",
		Limits:  "Any shape.",
		Sources: []string{"panels/shared_panel.cu", "updates/inner_products.cu"},
		plan:    (*planner).recursive,
	}, {
		Name: CholeskyPanel, CPU: true,
		Idea: "Take each panel's R from the Cholesky factor of its Gram matrix, and recover the reflectors by a signed LU. " +
			"A guard sends each ill-conditioned panel on to a second pass, or back to Householder.",
		Limits:  fmt.Sprintf("Any shape. On a GPU, panels are at most %d wide and need %d KiB of shared memory.", SweepWidth, choleskySharedBytes>>10),
		Sources: []string{"cholesky/cholesky_panel.cu", "cholesky/eliminate.cuh", "cholesky/gram.cuh", "cholesky/two_passes.cuh", "cholesky/fallback.cuh"},
		plan:    (*planner).choleskyVariant,
	}, {
		Name: TSQR, CPU: true,
		Idea:    "For very tall matrices: factor blocks of rows on their own, reduce their R factors in a tree, and recover the reflectors.",
		Limits:  fmt.Sprintf("Any shape. On a GPU a leaf of %d rows must fit in shared memory, which can limit the width.", TSQRLeafRows),
		Sources: []string{"panels/tsqr_tree.cu", "panels/tsqr_recover.cu"},
		plan:    (*planner).tsqr,
	}}
}

// unblocked is one step, unless deflation needs places to stop.
func (p *planner) unblocked() error {
	if p.Options.CustomPanel {
		return errors.New("it has no panels for a custom panel to replace")
	}
	all, k := Range{0, p.Shape.N}, p.Shape.K()
	stride := k
	if p.Options.Deflation > 0 {
		stride = cmp.Or(p.Options.Width, plainWidth)
	}
	p.add(Step{Kind: Scale, Columns: all})
	for _, reflectors := range cut(Range{0, k}, stride) {
		rest := Range{reflectors.Hi, p.Shape.N}
		p.add(Step{Kind: Panel, Method: ReflectorMethod, Reflectors: reflectors, Columns: rest})
		if reflectors.Hi < k {
			p.add(Step{Kind: Deflate, Columns: rest})
		}
	}
	p.add(Step{Kind: Unscale, Columns: all})
	return nil
}

func (p *planner) compactWY() error { return p.onePanelEach(p.leafMethod) }

func (p *planner) tsqr() error {
	if err := p.checkTSQR(cmp.Or(p.Options.Width, plainWidth)); err != nil {
		return err
	}
	return p.onePanelEach(func(Range) Method { return TSQRMethod })
}

// onePanelEach is the plain blocked loop, in which a block is one Panel step.
func (p *planner) onePanelEach(method func(Range) Method) error {
	return p.blocked(blocking{width: p.fixedWidth(plainWidth), form: CompactForm, factor: func(block Range, keep bool) error {
		p.panel(method(block), block, block, keep)
		return nil
	}})
}

func (p *planner) wy() error {
	return p.blocked(blocking{width: p.fixedWidth(mergedWidth), form: WYForm, factor: func(block Range, keep bool) error {
		for _, inner := range cut(block, p.innerWidth()) {
			p.panel(p.leafMethod(inner), inner, block, false)
			if keep || inner.Hi < block.Hi {
				p.add(Step{Kind: BuildU, Reflectors: inner, Block: block})
			}
			p.update(inner, Range{inner.Hi, block.Hi}, block, WYForm)
			if keep && inner.Lo > block.Lo {
				p.add(Step{Kind: JoinU, Reflectors: Range{block.Lo, inner.Lo}, Next: inner, Block: block})
			}
		}
		return nil
	}})
}

func (p *planner) twoLevel() error {
	return p.blocked(blocking{width: p.fixedWidth(nestedWidth), form: CompactForm, factor: func(block Range, keep bool) error {
		for _, inner := range cut(block, p.innerWidth()) {
			p.panel(p.leafMethod(inner), inner, block, inner.Hi < block.Hi)
			p.update(inner, Range{inner.Hi, block.Hi}, block, CompactForm)
		}
		if keep {
			p.buildT(block, block)
		}
		return nil
	}})
}

func (p *planner) recursive() error { return p.halving(p.fixedWidth(nestedWidth), p.innerWidth()) }

// halving is the blocked loop with panels that are halved down to a leaf width.
func (p *planner) halving(width func(rows int) int, leaf int) error {
	var halve func(part, block Range, keep bool)
	halve = func(part, block Range, keep bool) {
		if part.Len() <= leaf {
			p.panel(p.leafMethod(part), part, block, keep)
			return
		}
		middle := part.Lo + roundUp(ceilDiv(part.Len(), 2), leaf)
		left, right := Range{part.Lo, middle}, Range{middle, part.Hi}
		halve(left, block, true)
		p.update(left, right, block, CompactForm)
		halve(right, block, keep)
		if keep {
			p.add(Step{Kind: JoinT, Reflectors: left, Next: right, Block: block})
		}
	}
	return p.blocked(blocking{width: width, form: CompactForm, factor: func(block Range, keep bool) error {
		halve(block, block, keep)
		return nil
	}})
}

func (p *planner) innerWidth() int { return cmp.Or(p.Options.InnerWidth, leafWidth) }

// leafMethod is the plainest panel method of the device for these reflectors.
func (p *planner) leafMethod(reflectors Range) Method {
	if p.Limits.GPU {
		return p.simplestMethod(reflectors)
	}
	return ReflectorMethod
}

// cut divides a range into pieces of the given width; the last may be narrower.
func cut(r Range, width int) []Range {
	var pieces []Range
	for lo := r.Lo; lo < r.Hi; lo += width {
		pieces = append(pieces, Range{lo, min(lo+width, r.Hi)})
	}
	return pieces
}
