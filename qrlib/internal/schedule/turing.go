package schedule

import (
	"fmt"
	"slices"
)

// ampere is the first compute capability with mbarriers, and with tensor cores for TF32, bfloat16 and float64.
const ampere = 80

// beforeAmpere reports whether the device is a GPU that lacks those, as the T4 does.
func (l Limits) beforeAmpere() bool { return l.GPU && l.Capability < ampere }

// needsAmpere is the refusal of something that such a GPU lacks.
func (l Limits) needsAmpere(what string) error {
	return fmt.Errorf("%s, which come with compute capability 8.0, and the plan is for %s", what, l.capabilityText())
}

// hasProducts reports whether the device can multiply in a mode.
func (l Limits) hasProducts(mode Precision) bool {
	return !l.beforeAmpere() || !slices.Contains([]Precision{TF32, TF32x3, BF16x3, BF16x9}, mode)
}

// checkPrecision refuses a mode that the device lacks. Left to itself, cuBLAS would quietly use another.
func (p *planner) checkPrecision() error {
	if p.Shape.K() == 0 {
		return nil
	}
	asked := p.Options.Precision.Products()
	for _, mode := range []Precision{asked.Project, asked.Apply} {
		if !p.Limits.hasProducts(mode) {
			others := slices.DeleteFunc(slices.Clone(Precisions), func(other Precision) bool { return !p.Limits.hasProducts(other) })
			lack := p.Limits.needsAmpere(fmt.Sprintf("precision %s needs tensor cores for its format", mode))
			return fmt.Errorf("%w; these precisions would work: %s", lack, list(others))
		}
	}
	return nil
}
