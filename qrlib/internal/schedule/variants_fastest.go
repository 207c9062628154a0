package schedule

// The variants that AutoVariant prefers on a GPU.
const (
	RegisterTile   Variant = "register-tile"
	StreamedUpdate Variant = "streamed-update"
	LookAhead      Variant = "look-ahead"
	ResidentUpdate Variant = "resident-update"
	WideUpdate     Variant = "wide-update"
)

func fastestVariants() []Entry {
	const streamedLimits = "Any shape, in float32, on a GPU with 112 KiB of shared memory for a block."
	return []Entry{{
		Name: RegisterTile,
		Idea: "A small matrix is dealt, like cards, to the registers of a team of threads: part of a warp if it is tiny, a block if not. " +
			"One launch does everything, with one barrier a column.",
		Limits:  "Up to about 37,000 entries (half that in float64). It has no matrix products, so the precision makes no difference.",
		Sources: []string{"tile/register_tile.cu", "tile/tile.cuh", "tile/tile_memory.cuh"},
		plan:    (*planner).registerTile,
	}, {
		Name: StreamedUpdate,
		Idea: "Cholesky panels, and one tensor-core pass over the rest of the matrix for each: " +
			"it finishes one panel's update and starts the next one's while the data are in registers.",
		Limits:  streamedLimits,
		Sources: []string{"sweep/sweep.cu", "sweep/strip.cuh", "cholesky/cholesky_panel.cu", "tile/register_tile.cu"},
		plan:    func(p *planner) error { return p.streamed(false) },
	}, {
		Name: LookAhead,
		Idea: "The streamed update on parallel graph branches: the next panel is factored beside the rest of the update, " +
			"and the parts of a batch run side by side.",
		Limits:  streamedLimits,
		Sources: []string{"sweep/sweep.cu", "cholesky/cholesky_panel.cu"},
		plan:    func(p *planner) error { return p.streamed(true) },
	}, householderSweepsEntry(), {
		Name: ResidentUpdate,
		Idea: "Cholesky panels, and updates that keep a strip of columns in the registers of a cluster while many panels are applied to it. " +
			"Columns far from the panel wait, and so are read and written seldom.",
		Limits:  "Up to 4160 rows, in float32, with precision auto, fast, fp16x3 or fp16, on a GPU of compute capability 9.0 exactly.",
		Sources: []string{"resident/resident_update.cu", "resident/square.cuh", "resident/join.cuh", "cholesky/cholesky_panel.cu"},
		plan:    (*planner).resident,
	}, {
		Name: WideUpdate,
		Idea: "Cholesky panels in blocks of four, each block applied to the rest in two passes, however tall it is. " +
			"The next four panels are factored while the columns beyond them are updated.",
		Limits:  "Any shape, in float32, with precision auto, fast, fp16x3 or fp16, on a GPU of compute capability 9.0 exactly.",
		Sources: []string{"wide/wide_update.cu", "wide/project.cuh", "wide/apply.cuh", "cholesky/cholesky_panel.cu"},
		plan:    (*planner).wide,
	}, {
		Name: AutoVariant, CPU: true,
		Idea:   "The fastest schedule for the shape and the device.",
		Limits: "Any shape.",
		plan:   (*planner).auto,
	}}
}
