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
	var variants []Variant
	if !p.Limits.FastFloat64 || PrefersTile(p.Shape, p.Limits) {
		variants = append(variants, RegisterTile)
	}
	if p.Limits.FastFloat64 {
		// A sweep's W has 64 rows, which would outgrow a matrix with not many more.
		switch s := p.Shape; {
		case s.M < 3*SweepWidth/2:
		case s.Batch < overlapFromBatch && max(s.M, s.N) < overlapFromSize:
			variants = append(variants, StreamedUpdate)
		default:
			variants = append(variants, LookAhead)
		}
		variants = append(variants, CholeskyPanel)
	}
	return append(variants, RegisterPanel, GridPanel, CompactWY)
}
