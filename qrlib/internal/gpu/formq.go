package gpu

import (
	"math"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// qMethod is a way to form Q.
type qMethod int

const (
	inTile qMethod = iota
	bySweeps
	byProducts // the only one that still reads H while it writes Q
)

// methodOfQ chooses how to form so many columns. The tile is for inTile.
func methodOfQ(s *schedule.Schedule, columns int) (qMethod, schedule.Tile) {
	if s.Shape.K() == 0 {
		return byProducts, schedule.Tile{}
	}
	shape := schedule.Shape{Batch: s.Shape.Batch, M: s.Shape.M, N: columns}
	tile, fits := schedule.ChooseTile(shape, s.Options.ElementSize(), schedule.QTile, s.Limits)
	sweeps := s.Options.Element == element.Float32 && s.Limits.FastFloat64
	switch {
	case fits && (!sweeps || schedule.PrefersTile(shape, s.Limits)):
		return inTile, tile
	case sweeps:
		return bySweeps, schedule.Tile{}
	}
	return byProducts, schedule.Tile{}
}

// formsQOverH reports whether Q or R may take the place of H.
func formsQOverH(s *schedule.Schedule, columns int) bool {
	method, _ := methodOfQ(s, columns)
	return method != byProducts
}

// formQ writes the first columns of Q and, unless r is null, as many rows of R.
func (f *frame) formQ(q, r view, columns int) {
	h, tau := f.output, f.taus
	switch method, tile := methodOfQ(f.Schedule, columns); method {
	case inTile:
		l := f.tileLaunch("q/register_tile_q.cu", "register_tile_q", tile, f.Shape.Batch)
		l.Args = []any{h, tau, q, r, int32(f.Shape.Batch), int32(f.Shape.K())}
		f.Launch(l)
		if r != h {
			f.copyR(h, r, columns, f.Shape.K())
		}
	case bySweeps:
		s := f.whole()
		s.Products = schedule.Products{Project: schedule.FP16x3, Apply: schedule.FP16x3}
		panels := f.packReflectors(s, h, tau)
		f.copyR(h, r, columns, 0)
		f.sweepQ(s, panels, q, columns)
	case byProducts:
		f.copyR(h, r, columns, 0)
		f.eachEntry("set_identity", f.Shape.M, columns, q)
		f.applyQ(q, columns, false, true)
	}
}

func (f *frame) thinQR(q, r view, positive bool) {
	k := f.Shape.K()
	if k == 0 {
		return
	}
	f.formQ(q, r, k)
	if positive {
		diagonal := f.temporary(f.whole(), "diagonal", 1, k)
		f.eachEntry("copy_diagonal", 1, k, r, diagonal)
		f.eachEntry("follow_diagonal", f.Shape.M, k, q, diagonal, false)
		f.eachEntry("follow_diagonal", k, f.Shape.N, r, diagonal, true)
	}
}

// copyR writes the columns of R from first on.
func (f *frame) copyR(h, r view, rows, first int) {
	const threads = 256
	columns := f.Shape.N - first
	if r.Data == 0 || columns == 0 {
		return
	}
	run := runLength(columns, h.at(0, first), r.at(0, first))
	blocks := min(ceilDiv(f.Shape.Batch*rows*(columns/run), threads), 4*blocksPerProcessor*f.Limits.Processors)
	f.Launch(cuda.Launch{
		Kernel: f.kernel("q/copy_r.cu", "copy_r", define("RUN", run)), Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads},
		Args: []any{h, r, int64(f.Shape.Batch), int32(rows), int32(first), int32(f.Shape.N)},
	})
}

// sweepQ applies the panels to the identity, last to first. Each sweep finishes
// one panel and starts the one before it.
func (f *frame) sweepQ(s schedule.Step, panels []packedPanel, q view, qColumns int) {
	const width = schedule.SweepWidth
	a := sweepArguments{From: q, To: q, M: int32(f.Shape.M), Known: math.MaxInt32}
	for k := len(panels) - 1; k >= -1; k-- {
		s.Reflectors, a.Applied = s.Next, a.Projected
		s.Next, s.Columns = schedule.Range{}, schedule.Range{Lo: max(k, 0) * width, Hi: qColumns}
		if k >= 0 {
			s.Next, a.Projected = schedule.Range{Lo: k * width, Hi: min((k+1)*width, f.Shape.K())}, panels[k]
		}
		if a.M = int32(f.Shape.M); s.Reflectors.Empty() { // only the identity's ones count, and no row below them
			a.M = int32(qColumns)
		}
		f.launchSweep(s, a, true)
		if !s.Reflectors.Empty() {
			a.Known = int32(s.Reflectors.Lo)
		}
	}
}

// packReflectors packs every panel of H for the sweeps.
func (f *frame) packReflectors(s schedule.Step, h, tau view) []packedPanel {
	const width = schedule.SweepWidth
	m, k, mode := f.Shape.M, f.Shape.K(), s.Products.Project
	panels := make([]packedPanel, ceilDiv(k, width))
	bytes := 0
	for i := range panels {
		panels[i].Words = cuda.Ptr(bytes)
		bytes += packedBytes(m-i*width, mode)
	}
	base := f.Scratch("packed reflectors", f.Shape.Batch*bytes)
	for i := range panels {
		panels[i] = packedPanel{base + panels[i].Words, int64(bytes / wordBytes)}
	}

	l := cuda.Launch{
		Kernel: cuda.Kernel{File: "q/pack_reflectors.cu", Entry: "pack_reflectors", Defines: []string{
			define("WIDTH", width), define("RUN", runLength(k, h)), define("MODE", mode),
		}},
		Shared: crewBlock{width, 4}.gramBytes() + width,
	}
	// Panels go side by side, a block to each, unless they are few and so tall that crews are faster.
	if 4*len(panels) > int(f.crewFor(s, m, l.Shared).Blocks) && (len(panels) > 1 || m <= crewRows) {
		c := crew{Blocks: 1, RowsEach: int32(m)}
		l.Grid.Y, l.Args = len(panels), []any{h, tau, panels[0], c, int32(m), int32(k)}
		f.launchCrews(l, c, f.Shape.Batch)
		return panels
	}
	for i, panel := range panels {
		first := i * width
		c := f.crewFor(s, m-first, l.Shared)
		l.Args = []any{h.at(first, first), tau.at(0, first), panel, c, int32(m - first), int32(k - first)}
		f.launchCrews(l, c, f.Shape.Batch)
	}
	return panels
}
