package schedule

import (
	"cmp"
	"fmt"
	"slices"
)

// FusedClass is the WIDTH with which cuda/updates/fused_update.cu takes this many reflectors.
func FusedClass(width int) int {
	class := warpSize
	for class < width {
		class *= 2
	}
	return class
}

// FusedBytes is the size of Shared in cuda/updates/fused_update.cu.
func FusedBytes(width int, o Options) int {
	const chunk, tile, pad = 64, 64, 4
	class := FusedClass(width)
	return (chunk*(class+pad) + (chunk+class)*(tile+pad)) * o.ElementSize()
}

func (p *planner) fusedUpdate() error {
	preset := fusedWidth
	if FusedBytes(preset, p.Options) > p.Limits.SharedPerBlock {
		preset = plainWidth
	}
	widest := min(cmp.Or(p.Options.Width, preset), p.Shape.K())
	if least := FusedBytes(plainWidth, p.Options); widest < p.Shape.N && least > p.Limits.SharedPerBlock {
		return fmt.Errorf("in this element type even its narrowest update needs %d KiB of shared memory, and a block has %d", least>>10, p.Limits.SharedPerBlock>>10)
	}
	if widest < p.Shape.N && FusedBytes(widest, p.Options) > p.Limits.SharedPerBlock {
		return fmt.Errorf("an update of width %d does not fit in %d KiB of shared memory; %d does", widest, p.Limits.SharedPerBlock>>10, preset)
	}
	width := func(rows int) int {
		if p.Options.Width == 0 && p.widestPanel(RegisterMethod, rows) < preset {
			return plainWidth
		}
		return widest
	}
	err := p.blocked(blocking{width: width, form: FusedForm, factor: func(block Range, keep bool) error {
		method := RegisterMethod
		if !p.panelFits(method, block) {
			method = p.simplestMethod(block)
		}
		p.panel(method, block, block, keep)
		return nil
	}})
	p.scaleInFirstUpdate()
	return err
}

// scaleInFirstUpdate changes a blocked schedule so that it copies only its first
// panel. The other columns are measured, and the first update reads them from A.
func (p *planner) scaleInFirstUpdate() {
	for i, s := range p.Steps {
		if s.Kind == Update {
			p.Steps[0].Kind, p.Steps[i].ReadsInput = Measure, true
			p.Steps = slices.Insert(p.Steps, 1, Step{Kind: Scale, Form: FusedForm, Matrices: s.Matrices, Columns: s.Reflectors})
			return
		}
	}
}
