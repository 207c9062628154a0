package schedule

import (
	"cmp"
	"errors"
	"fmt"
)

// The variants that AutoVariant prefers on a GPU.
const (
	RegisterTile   Variant = "register-tile"
	StreamedUpdate Variant = "streamed-update"
	LookAhead      Variant = "look-ahead"
)

// TileMethod factors a whole block in the registers of one team of threads.
const TileMethod Method = "register-tile"

func tunedVariants() []Entry {
	const streamedLimits = "Any shape, in float32, with precision auto, fast, fp32, fp16x3, fp16 or bf16x3, on a GPU with 112 KiB of shared memory for a block."
	return []Entry{{
		Name: RegisterTile,
		Idea: "A small matrix is dealt, like cards, to the registers of a team of threads: part of a warp if it is tiny, a block if not. " +
			"One launch does everything, with one barrier a column.",
		Limits:  "Up to about 37,000 entries (half that in float64). It has no matrix products, so the precision makes no difference.",
		Sources: []string{"register_tile.cu", "lib/tile.cuh", "lib/tile_memory.cuh"},
		plan:    (*planner).registerTile,
	}, {
		Name: StreamedUpdate,
		Idea: "Cholesky panels, and one tensor-core pass over the rest of the matrix for each: " +
			"it finishes one panel's update and starts the next one's while the data are in registers.",
		Limits:  streamedLimits,
		Sources: []string{"sweep.cu", "lib/strip.cuh", "cholesky_panel.cu", "register_tile.cu"},
		plan:    func(p *planner) error { return p.streamed(false) },
	}, {
		Name: LookAhead,
		Idea: "The streamed update on parallel graph branches: the next panel is factored beside the rest of the update, " +
			"and the parts of a batch run side by side.",
		Limits:  streamedLimits,
		Sources: []string{"sweep.cu", "cholesky_panel.cu"},
		plan:    func(p *planner) error { return p.streamed(true) },
	}, {
		Name: AutoVariant, CPU: true,
		Idea:   "The fastest schedule for the shape and the device.",
		Limits: "Any shape.",
		plan:   (*planner).auto,
	}}
}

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

func (p *planner) registerTile() error {
	if o := p.Options; o.Builder != "" || o.Width != 0 || o.InnerWidth != 0 || o.Deflation > 0 || o.CustomPanel {
		return errors.New("it has no panels, so it takes no width, T builder, deflation or custom panel")
	}
	if _, ok := ChooseTile(p.Shape, p.Options.ElementSize(), WholeTile, p.Limits); !ok {
		return errors.New("the matrix does not fit the registers of one block")
	}
	p.add(p.tileStep(0))
	return nil
}

// tileStep factors everything from this row and column on.
func (p *planner) tileStep(first int) Step {
	return Step{
		Kind: Panel, Method: TileMethod, Reflectors: Range{first, p.Shape.K()}, Columns: Range{p.Shape.K(), p.Shape.N},
		ReadsInput: first == 0, Unscales: true,
	}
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
