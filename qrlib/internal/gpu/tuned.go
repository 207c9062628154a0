package gpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// tunedLowerings are the steps of the schedules that the planner chooses by itself.
func tunedLowerings() map[key]lowering {
	return map[key]lowering{
		{schedule.Panel, string(schedule.TileMethod)}:     (*frame).registerTile,
		{schedule.Panel, string(schedule.CholeskyMethod)}: (*frame).choleskyPanel,
		{schedule.Sweep, ""}:                              (*frame).sweep,
	}
}

// source is where a step reads its columns.
func (f *frame) source(s schedule.Step) view {
	if s.ReadsInput {
		return f.a(s)
	}
	return f.h(s)
}

// runLength is how many adjacent entries a thread can move at once, in these
// many columns from the views' origins.
func runLength(columns int, views ...view) int {
	for _, v := range views {
		if !v.aligned() || columns*v.element%schedule.VectorBytes != 0 {
			return 1
		}
	}
	return schedule.VectorBytes / views[0].element
}

// flag is a truth value as the preprocessor and kernel arguments take it.
func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
