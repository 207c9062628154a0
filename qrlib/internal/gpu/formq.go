package gpu

import (
	"math"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// formQR forms the first qColumns columns of Q from H and tau, and R with as
// many rows unless r is null. It reports false, having recorded nothing, if
// neither a register tile nor sweeps suit the shape and device.
func (f *frame) formQR(h, tau, q, r view, qColumns int) bool {
	shape := schedule.Shape{Batch: f.Shape.Batch, M: f.Shape.M, N: qColumns}
	tile, fits := schedule.ChooseTile(shape, f.Options.ElementSize(), schedule.QTile, f.Limits)
	sweeps := !f.Options.Float64 && f.Limits.FastFloat64
	switch {
	case fits && (!sweeps || schedule.PrefersTile(shape, f.Limits)):
		l := f.tileLaunch("register_tile_q", tile, shape.Batch)
		l.Args = []any{h, tau, q, r, int32(shape.Batch), int32(f.Shape.K())}
		f.Launch(l)
		f.copyR(h, r, qColumns, f.Shape.K())
	case sweeps:
		f.Step(1)
		f.copyR(h, r, qColumns, 0)
		f.sweepQ(h, tau, q, qColumns)
		f.Join()
	default:
		return false
	}
	return true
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
		Kernel: f.kernel("copy_r.cu", "copy_r", define("RUN", run)), Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads},
		Args: []any{h, r, int64(f.Shape.Batch), int32(rows), int32(first), int32(f.Shape.N)},
	})
}

// sweepQ applies the panels to the identity, last to first. Each sweep finishes
// one panel and starts the one before it.
func (f *frame) sweepQ(h, tau, q view, qColumns int) {
	const width = schedule.SweepWidth
	f.Step(0)
	s := schedule.Step{
		Matrices: schedule.Range{Hi: f.Shape.Batch},
		Products: schedule.Products{Project: schedule.FP16x3, Apply: schedule.FP16x3},
	}
	panels := f.packReflectors(s, h, tau)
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
		Kernel: cuda.Kernel{File: "pack_reflectors.cu", Entry: "pack_reflectors", Defines: []string{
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
