package schedule

// The variants that differ in their mathematics, and so run on both back ends.
const (
	Unblocked Variant = "unblocked"
	CompactWY Variant = "compact-wy"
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

func portableVariants() []Entry {
	return []Entry{{
		Name: CompactWY, CPU: true,
		Idea:   "Factor a panel, gather its reflectors as I − V·T·Vᵀ, and update the rest with matrix products.",
		Limits: "Any shape.",
		plan:   (*planner).compactWY,
	}}
}

func (p *planner) compactWY() error {
	return p.blocked(blocking{width: p.fixedWidth(32), form: CompactForm, factor: func(block Range, keep bool) error {
		p.panel(p.simplestMethod(block), block, block, keep)
		return nil
	}})
}
