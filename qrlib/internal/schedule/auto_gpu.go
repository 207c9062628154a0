package schedule

func (p *planner) auto() error {
	if !p.Limits.GPU {
		return p.autoCPU()
	}
	var err error
	for _, variant := range p.candidates() {
		entry, _ := Lookup(variant)
		p.Chosen, p.Steps = variant, nil
		if err = entry.plan(p); err == nil {
			return nil
		}
	}
	return err
}

// A Cholesky panel beats a tile, if both fit, from this many rows, columns and entries:
// its cost hardly depends on the width, but its rows go to the tensor cores.
const choleskyFromRows, choleskyFromColumns, choleskyFromEntries = 257, 17, 14 << 10

// A batch that is smaller than this every way has too little work to overlap.
const overlapFromBatch, overlapFromSize = 128, 512

func paysToOverlap(s Shape) bool {
	return s.Batch >= overlapFromBatch || max(s.M, s.N) >= overlapFromSize
}

// A sweep's W has 64 rows, which would outgrow a matrix with not many more.
const sweepsFromRows = 3 * SweepWidth / 2

// A panel of RowMethod costs the same at any width, so it must be half full at least.
const rowPanelFromColumns = SweepWidth/2 + 1

// PrefersTile reports whether a register tile, if it fits, beats Cholesky panels and sweeps.
// A large tile has a multiprocessor to itself, which suits only a small batch.
func PrefersTile(s Shape, limits Limits) bool {
	small := s.M < choleskyFromRows || s.N < choleskyFromColumns || s.M*s.N < choleskyFromEntries && s.Batch > limits.Processors
	return small && (s.K() <= tileTail || s.Batch <= limits.Processors)
}

// candidates lists the variants worth trying on a GPU, fastest first. The last takes anything.
func (p *planner) candidates() []Variant {
	if p.Options.CustomPanel {
		return []Variant{CompactWY}
	}
	if !p.Limits.FastFloat64 {
		return p.candidatesWithSlowFloat64()
	}
	var variants []Variant
	// Past tileTail reflectors, a panel and a resident update beat any tile.
	residentWins := p.Shape.K() > tileTail && p.canBeResident() == nil
	if PrefersTile(p.Shape, p.Limits) && !residentWins {
		variants = append(variants, RegisterTile)
	}
	if p.Shape.M >= sweepsFromRows {
		variants = append(variants, ResidentUpdate)
	}
	if p.Shape.K() >= wideFrom {
		variants = append(variants, WideUpdate)
	}
	switch {
	case p.Shape.M < sweepsFromRows:
	case paysToOverlap(p.Shape):
		variants = append(variants, LookAhead)
	default:
		variants = append(variants, StreamedUpdate)
	}
	return append(variants, CholeskyPanel, RegisterPanel, GridPanel, CompactWY)
}

// candidatesWithSlowFloat64 leaves out the Cholesky panels, whose Gram matrix is in float64.
func (p *planner) candidatesWithSlowFloat64() []Variant {
	var variants []Variant
	if PrefersTile(p.Shape, p.Limits) {
		variants = append(variants, RegisterTile)
	}
	if p.Shape.M >= sweepsFromRows && p.Shape.N >= rowPanelFromColumns {
		variants = append(variants, HouseholderLookAhead)
	}
	return append(variants, RegisterTile, RegisterPanel, GridPanel, CompactWY)
}
