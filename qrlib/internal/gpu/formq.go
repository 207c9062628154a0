package gpu

import (
	"math"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// tileQ forms Q in a register tile. R is null if the job has none.
func (f *frame) tileQ(s schedule.Step) {
	tile, _ := f.TileOfQ() // the planner has seen that it fits
	l := f.tileLaunch("q/register_tile_q.cu", "register_tile_q", tile, s.Matrices.Len())
	l.Args = []any{f.h(s), f.tau(s), f.target(s), f.operand(s, operand.R), int32(s.Matrices.Len()), int32(f.Shape.K())}
	f.Launch(l)
}

func (f *frame) signs(s schedule.Step) {
	k, q, r := f.Shape.K(), f.operand(s, operand.Q), f.operand(s, operand.R)
	diagonal := f.temporary(s, "diagonal", 1, k)
	f.eachEntry(s, "copy_diagonal", 1, k, r, diagonal)
	f.eachEntry(s, "follow_diagonal", f.Shape.M, k, q, diagonal, false)
	f.eachEntry(s, "follow_diagonal", k, f.Shape.N, r, diagonal, true)
}

func (f *frame) copyR(s schedule.Step) {
	const threads = 256
	h, r, rows, first := f.h(s), f.target(s), f.Job.Columns, s.Columns.Lo
	if h == r && first >= rows { // these columns have no reflectors to clear
		return
	}
	run := runLength(s.Columns.Len(), h.at(0, first), r.at(0, first))
	blocks := min(ceilDiv(s.Matrices.Len()*rows*(s.Columns.Len()/run), threads), 4*blocksPerProcessor*f.Limits.Processors)
	f.Launch(cuda.Launch{
		Kernel: f.kernel("q/copy_r.cu", "copy_r", define("RUN", run)), Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads},
		Args: []any{h, r, int64(s.Matrices.Len()), int32(rows), int32(first), int32(s.Columns.Hi)},
	})
}

// sweepTarget lowers a Sweep, over H or over Q.
func (f *frame) sweepTarget(s schedule.Step) {
	if s.Factors() {
		f.sweep(s)
		return
	}
	a := sweepArguments{From: f.target(s), To: f.target(s), M: int32(f.Shape.M), Known: math.MaxInt32}
	if s.Reflectors.Empty() { // only the identity's ones count, and no row below them
		a.M = int32(s.Columns.Hi)
	} else {
		a.Applied = f.keptPanel(s, s.Reflectors.Lo)
		if s.Reflectors.Hi < f.Shape.K() { // the sweep before has written Q from there on
			a.Known = int32(s.Reflectors.Hi)
		}
	}
	if !s.Next.Empty() {
		a.Projected = f.keptPanel(s, s.Next.Lo)
	}
	f.launchSweep(s, a, true)
}

// keptPanel is the place of the panel that starts at a column, when all are kept: by
// a Pack step, or for resident updates. A matrix's panels follow one another.
func (f *frame) keptPanel(s schedule.Step, column int) packedPanel {
	var end, before, all int
	for _, step := range f.Steps {
		if step.Packs || step.Kind == schedule.Pack {
			end = max(end, step.Reflectors.Hi)
		}
	}
	for first := 0; first < end; first += schedule.SweepWidth {
		if first == column {
			before = all
		}
		all += packedBytes(f.Shape.M-first, s.Products.Packing())
	}
	base := f.Scratch("packed reflectors", f.Shape.Batch*all)
	return packedPanel{base.Add(s.Matrices.Lo*all + before), int64(all / wordBytes)}
}

// packReflectors packs the step's panels of H, for forming Q.
func (f *frame) packReflectors(s schedule.Step) {
	const width = schedule.SweepWidth
	start := s.Reflectors.Lo
	h, tau := f.h(s).at(start, start), f.tau(s).at(0, start)
	m, k, mode := f.Shape.M-start, s.Reflectors.Len(), s.Products.Project
	panels, block := ceilDiv(k, width), gramBlock{width, 4, 2}
	l := cuda.Launch{
		Kernel: cuda.Kernel{File: "q/pack_reflectors.cu", Entry: "pack_reflectors", Defines: []string{
			define("WIDTH", width), define("RUN", runLength(k, h)), define("MODE", mode),
			define("BLOCKS_PER_SM", block.perProcessor), define("SKIPS_L1", 0),
		}},
		Shared: block.gramBytes() + width,
	}
	l.Kernel = l.Kernel.Asserting(matrixHeader, fitsShared(l.Shared)).Asserting(packedIn(mode)...)
	// Panels go side by side, a block to each, unless they are few and so tall that groups of blocks are faster.
	if 4*panels > int(f.groupFor(s, m, l.Shared).Blocks) && (panels > 1 || m <= blockRows) {
		c := blockGroup{Blocks: 1, RowsEach: int32(m)}
		l.Grid.Y, l.Args = panels, []any{h, tau, f.keptPanel(s, start), c, int32(m), int32(k)}
		f.launchGroups(l, c, s.Matrices.Len())
		return
	}
	for first := 0; first < k; first += width {
		c := f.groupFor(s, m-first, l.Shared)
		l.Args = []any{h.at(first, first), tau.at(0, first), f.keptPanel(s, start+first), c, int32(m - first), int32(k - first)}
		f.launchGroups(l, c, s.Matrices.Len())
	}
}
