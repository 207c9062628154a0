package schedule

import "github.com/qrlab/qrlab/qrlib/internal/element"

// singleProductFrom is the size from which one float16 product keeps the gate.
// Its error does not depend on the size, while the gate grows with it.
const singleProductFrom = 1000

// products resolves the precision for updates made of separate matrix products,
// where plain float32 is the safe choice.
func (p *planner) products() Products { return p.productsOr(FP32, TF32) }

// productsOr resolves the precision, given the float32-grade mode and the
// 11-bit mode that the update's kernel runs fastest.
func (p *planner) productsOr(exact, rough Precision) Products {
	mode := p.Options.Precision
	switch {
	case p.Options.Element == element.Float64:
		mode = FP64
	case mode == Fast && p.Limits.GPU && max(p.Shape.M, p.Shape.N) >= singleProductFrom:
		mode = rough
	case mode == Fast || mode == Auto:
		mode = exact
	}
	return Products{Project: mode, Apply: mode}
}
