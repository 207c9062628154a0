package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

// pairSeparator joins the modes of the two products in one Precision: "tf32:fp16".
const pairSeparator = ":"

// Precision names the two modes: as a pair or, if they are equal, as one.
func (p Products) Precision() Precision {
	if p.Project == p.Apply {
		return p.Project
	}
	return p.Project + pairSeparator + p.Apply
}

// Products gives the two halves of a pair, and any other precision twice.
func (p Precision) Products() Products {
	if project, apply, isPair := strings.Cut(string(p), pairSeparator); isPair {
		return Products{Project: Precision(project), Apply: Precision(apply)}
	}
	return Products{Project: p, Apply: p}
}

// Validate reports a precision that is neither in Precisions nor a pair of modes.
func (p Precision) Validate() error {
	if slices.Contains(Precisions, p) {
		return nil
	}
	if !strings.Contains(string(p), pairSeparator) {
		return fmt.Errorf("unknown precision %q; choose from %s, or a pair such as fp16x3:fp16", p, list(Precisions))
	}
	modes := slices.DeleteFunc(slices.Clone(Precisions), func(mode Precision) bool { return mode == Auto || mode == Fast })
	for _, half := range []Precision{p.Products().Project, p.Products().Apply} {
		if !slices.Contains(modes, half) {
			return fmt.Errorf("precision %q: %q is not a mode of one product; choose from %s", p, half, list(modes))
		}
	}
	return nil
}

// Packing is the mode in which V is stored for sweeps (cuda/lib/packed.cuh). It
// is split beforehand if one set of terms serves both products and takes at most
// 32 bits an entry. Otherwise it stays float32, and each product splits it.
func (p Products) Packing() Precision {
	switch p {
	case Products{FP16, FP16}, Products{FP16x3, FP16x3}, Products{BF16x3, BF16x3}, Products{TF32, TF32}:
		return p.Project
	case Products{FP16x3, FP16}, Products{FP16, FP16x3}: // fp16 is the first term of fp16x3
		return FP16x3
	}
	return FP32
}

// products resolves the precision for updates made of separate matrix products,
// where plain float32 is the safe choice.
func (p *planner) products() Products { return p.productsOr(FP32) }

// productsOr resolves the precision, given the float32-grade mode that the update's kernel runs fastest.
// Fast gets that too: at no size does an 11-bit product keep the gate on sparse columns (docs/precisions.md).
func (p *planner) productsOr(exact Precision) Products {
	mode := p.Options.Precision
	switch {
	case p.Options.Element == element.Float64:
		mode = FP64
	case mode == Fast || mode == Auto:
		mode = exact
	}
	return mode.Products()
}
