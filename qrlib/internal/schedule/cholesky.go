package schedule

import (
	"cmp"
	"fmt"
)

func (p *planner) choleskyVariant() error {
	if p.Limits.GPU {
		return p.choleskyOnGPU()
	}
	return p.onePanelEach(func(Range) Method { return CholeskyMethod })
}

// choleskyOnGPU is the blocked loop with Cholesky panels, which yield their own
// T unless a builder is named.
func (p *planner) choleskyOnGPU() error {
	if width := cmp.Or(p.Options.Width, SweepWidth); width > SweepWidth {
		return fmt.Errorf("a panel is at most %d wide on a GPU, not %d", SweepWidth, width)
	}
	if err := p.choleskyFits(); err != nil {
		return err
	}
	return p.blocked(blocking{width: p.fixedWidth(SweepWidth), form: CompactForm, factor: func(block Range, keep bool) error {
		p.panel(CholeskyMethod, block, block, keep && (p.Options.Builder != "" || p.Options.CustomPanel))
		return nil
	}})
}

// choleskySharedBytes covers the shared memory of the Cholesky panel and of the sweep.
const choleskySharedBytes = 112 << 10

func (p *planner) choleskyFits() error {
	if p.Limits.SharedPerBlock < choleskySharedBytes {
		return fmt.Errorf("it needs %d KiB of shared memory, and a block has %d", choleskySharedBytes>>10, p.Limits.SharedPerBlock>>10)
	}
	return nil
}
