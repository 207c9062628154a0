package gpu

import (
	"errors"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func (f *frame) scaleKernel(entry string) cuda.Kernel {
	return f.kernel("scaling/scale.cu", entry).Asserting(tilesHeader, scalingHeader)
}

// shortWalk is the number of rows for each thread up to which a second launch
// costs more than it gains from more blocks.
const shortWalk = 32

// scaleColumns lowers Measure and Scale. It may clear the peaks of the columns
// to the right of the step's.
func (f *frame) scaleColumns(s schedule.Step) {
	if s.Columns.Lo != 0 {
		f.Fail(errors.New("measuring starts at the first column"))
		return
	}
	f.measureColumns(s, f.a(s), f.h(s), f.scales(s), s.Kind == schedule.Scale)
}

// measureColumns finds the scales of the step's Columns of any matrices of M rows. If copies is
// set, it also writes the scaled columns.
func (f *frame) measureColumns(s schedule.Step, from, to view, found scales, copies bool) {
	whole := tilesOf(s.Matrices.Len(), f.Shape.M, s.Columns.Hi)
	if whole.blocks() >= 4*f.Limits.Processors || whole.Rows <= shortWalk*whole.Lanes {
		f.Launch(whole.launch(f.scaleKernel("scale_whole_columns"), from, to, found, copies))
		return
	}
	slabs := whole.spread(f.Limits.Processors)
	f.Zero(found.Peaks, s.Matrices.Len()*int(found.Columns)*wordBytes)
	f.Launch(slabs.launch(f.scaleKernel("measure_slabs"), from, found))
	if copies {
		f.Launch(slabs.launch(f.scaleKernel("scale_slabs"), from, to, found))
	}
}

// unscaleColumns lowers Unscale.
func (f *frame) unscaleColumns(s schedule.Step) {
	t := tilesOf(s.Matrices.Len(), min(f.Shape.M, s.Columns.Hi), s.Columns.Len()).spread(f.Limits.Processors)
	f.Launch(t.launch(f.scaleKernel("unscale_r"), f.h(s), f.scales(s), int32(s.Columns.Lo)))
}
