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
	whole := tilesOf(s.Matrices.Len(), f.Shape.M, s.Columns.Hi)
	copies := s.Kind == schedule.Scale
	if whole.blocks() >= 4*f.Limits.Processors || whole.Rows <= shortWalk*whole.Lanes {
		f.Launch(whole.launch(f.scaleKernel("scale_whole_columns"), f.a(s), f.h(s), f.scales(s), copies))
		return
	}
	slabs := whole.spread(f.Limits.Processors)
	f.Zero(f.scales(s).Peaks, s.Matrices.Len()*f.Shape.N*wordBytes)
	f.Launch(slabs.launch(f.scaleKernel("measure_slabs"), f.a(s), f.scales(s)))
	if copies {
		f.Launch(slabs.launch(f.scaleKernel("scale_slabs"), f.a(s), f.h(s), f.scales(s)))
	}
}

// unscaleColumns lowers Unscale.
func (f *frame) unscaleColumns(s schedule.Step) {
	t := tilesOf(s.Matrices.Len(), min(f.Shape.M, s.Columns.Hi), s.Columns.Len()).spread(f.Limits.Processors)
	f.Launch(t.launch(f.scaleKernel("unscale_r"), f.h(s), f.scales(s), int32(s.Columns.Lo)))
}
