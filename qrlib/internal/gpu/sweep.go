package gpu

import (
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of cuda/lib/packed.cuh.
const (
	packedRows  = 32
	termBytes   = packedRows * schedule.SweepWidth * 2
	packedTSize = 4 * termBytes
	stripTile   = 16 // columns
)

// packedPanel is PackedPanel in cuda/lib/packed.cuh.
type packedPanel struct {
	Words        cuda.Ptr
	MatrixStride int64
}

// termsOf is the number of words that two entries take: PAIR_WORDS in cuda/lib/packed.cuh.
func termsOf(mode schedule.Precision) int {
	switch mode {
	case schedule.FP16:
		return 1
	case schedule.BF16x9:
		return 3
	case schedule.TF32x3:
		return 4
	}
	return 2
}

// packedBytes is the size of one matrix's packed panel.
func packedBytes(rows int, mode schedule.Precision) int {
	return packedTSize + roundUp(rows, schedule.SweepWidth)/packedRows*termsOf(mode)*termBytes
}

// packed is where these reflectors wait for their sweeps. A sweep reads two
// panels; with look-ahead a third is written meanwhile.
func (f *frame) packed(s schedule.Step, reflectors schedule.Range) packedPanel {
	if f.KeepsPanels() {
		return f.keptPanel(s, reflectors.Lo)
	}
	slots := 2
	if slices.ContainsFunc(f.Steps, func(s schedule.Step) bool { return s.Lane%2 == 1 }) {
		slots = 3
	}
	bytes := packedBytes(f.Shape.M-reflectors.Lo, s.Products.Packing())
	name := fmt.Sprintf("packed panel %d of part %d", reflectors.Lo/schedule.SweepWidth%slots, s.Part())
	return packedPanel{f.Scratch(name, s.Matrices.Len()*bytes), int64(bytes / wordBytes)}
}

// sweepArguments is Sweep in cuda/sweep/share.cuh.
type sweepArguments struct {
	From, To                                   view
	Applied, Projected                         packedPanel
	W, Partial, Arrivals                       cuda.Ptr
	Scales                                     scales
	M, FirstColumn, EndColumn                  int32
	ApplyRow, ProjectRow                       int32
	FirstRow, SplitRows, Splits, Bands, WTiles int32
	ReadsInput, Known                          int32
}

var sweepAssertions = cuda.All(cuda.Layout[sweepArguments]("Sweep"), cuda.Equal("STRIP_COLUMNS / TILES", stripTile), matrixHeader, warpHeader)

func (f *frame) sweep(s schedule.Step) {
	a := sweepArguments{From: f.source(s), To: f.h(s), Scales: f.scales(s), ReadsInput: flag(s.ReadsInput), M: int32(f.Shape.M)}
	if !s.Reflectors.Empty() {
		a.Applied = f.packed(s, s.Reflectors)
	}
	if !s.Next.Empty() {
		a.Projected = f.packed(s, s.Next)
	}
	f.launchSweep(s, a, false)
}

// sweepBlock is the shape of a sweep's thread block.
type sweepBlock struct{ warps, tiles, buffers, perProcessor int }

// A wide block reads V half as often; a narrow one has half as much to do in
// each warp, which counts when the columns are too few to fill the device.
var wideSweep, narrowSweep = sweepBlock{4, 2, 3, 2}, sweepBlock{4, 1, 4, 2}

func (b sweepBlock) columns() int { return b.warps * b.tiles * stripTile }

// sharedBytes is the size of Shared in cuda/sweep/share.cuh.
func (b sweepBlock) sharedBytes(panels, terms int) int {
	window := packedRows * (b.tiles*stripTile + 4) * 4
	return b.buffers*max(panels*terms*termBytes+b.warps*window, packedTSize) + b.warps*32*wordBytes
}

// launchSweep completes the arguments, whose matrices and panels are set, and launches.
func (f *frame) launchSweep(s schedule.Step, a sweepArguments, formsQ bool) {
	applies, projects, matrices := !s.Reflectors.Empty(), !s.Next.Empty(), s.Matrices.Len()
	a.ApplyRow, a.ProjectRow = int32(s.Reflectors.Lo), int32(s.Next.Lo)
	a.FirstRow = a.ApplyRow
	if !applies || projects && a.ProjectRow < a.ApplyRow {
		a.FirstRow = a.ProjectRow
	}
	a.FirstColumn, a.EndColumn = int32(s.Columns.Lo), int32(s.Columns.Hi)
	rows := int(a.M - a.FirstRow)

	block := wideSweep
	if s.Columns.Len() <= narrowSweep.columns() || f.Shape.Batch*ceilDiv(s.Columns.Len(), block.columns())*ceilDiv(rows, narrowBelow) < f.Limits.Processors {
		block = narrowSweep
	}
	if termsOf(s.Products.Project) > 2 || termsOf(s.Products.Apply) > 2 { // a wide strip's terms would not fit in the registers
		block = narrowSweep
	}
	block = block.within(f.Limits, int(flag(applies)+flag(projects)), termsOf(s.Products.Packing()))
	bands := ceilDiv(s.Columns.Len(), block.columns())
	splitRows := splitRows(rows, f.Shape.Batch*bands, block.perProcessor*f.Limits.Processors, projects)
	if s.Measures { // a column's scale depends on all its rows
		splitRows = rows
	}
	splits := ceilDiv(rows, splitRows)
	a.SplitRows, a.Splits, a.Bands = int32(splitRows), int32(splits), int32(bands)

	terms := termsOf(s.Products.Packing())
	// A strip that is cut short still has its whole W.
	a.WTiles = int32(ceilDiv(max(f.Shape.N, s.Columns.Hi), stripTile) + wideSweep.tiles)
	perMatrix := int(a.WTiles) * stripTile * schedule.SweepWidth * 2 * termsOf(s.Products.Apply)
	a.W = f.Scratch("packed W", f.Shape.Batch*perMatrix).Add(s.Matrices.Lo * perMatrix)
	if projects && splits > 1 {
		a.Partial = f.scratch(s, "partial W", matrices*bands*splits*block.columns()*schedule.SweepWidth*4)
		a.Arrivals = f.scratch(s, "sweep arrivals", matrices*bands*wordBytes)
	}
	shared := block.sharedBytes(int(flag(applies)+flag(projects)), terms)
	kernel := cuda.Kernel{File: "sweep/sweep.cu", Entry: "sweep", Defines: []string{
		define("MODE", s.Products.Packing()), define("APPLY_MODE", s.Products.Apply), define("PROJECT_MODE", s.Products.Project),
		define("APPLY", flag(applies)), define("PROJECT", flag(projects)), define("FORMS_Q", flag(formsQ)),
		define("MEASURES", flag(s.Measures)),
		define("RUN", runLength(s.Columns.Len(), a.From.at(0, s.Columns.Lo), a.To.at(0, s.Columns.Lo))),
		define("WARPS", block.warps), define("TILES", block.tiles), define("BUFFERS", block.buffers), define("BLOCKS_PER_SM", block.perProcessor),
	}}
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(sweepAssertions, fitsShared(shared)).Asserting(packedIn(s.Products.Packing())...),
		Grid:   cuda.Dim{X: matrices * splits * bands}, Block: cuda.Dim{X: warpThreads * block.warps}, Shared: shared, Args: []any{a},
	})
}

// narrowBelow is the least height that is worth a wide block.
const narrowBelow = 256

// What a block costs besides its rows, and what each split adds to the last
// block's sum, both as a number of rows.
const blockCost, joinCost = 96, 8

// splitRows chooses how many rows a block takes, so that the waves of blocks end soonest.
func splitRows(rows, strips, resident int, joins bool) int {
	best, least := 0, 0
	for splits := 1; splits <= resident; splits++ {
		each := roundUp(ceilDiv(rows, splits), packedRows)
		cost := blockCost + each
		if joins && splits > 1 {
			cost += blockCost
		}
		cost *= ceilDiv(strips*ceilDiv(rows, each), resident)
		if joins {
			cost += splits * joinCost
		}
		if best == 0 || cost < least {
			best, least = each, cost
		}
		if each == packedRows || strips*splits >= maxSweepWaves*resident {
			break
		}
	}
	return best
}

// maxSweepWaves is enough waves for the last, part-filled one to matter little.
const maxSweepWaves = 3
