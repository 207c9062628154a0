package gpu

import (
	"fmt"
	"maps"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// key selects a lowering. Name is the step's Method or Form, or empty for a
// lowering that takes every step of its Kind.
type key struct {
	Kind schedule.Kind
	Name string
}

// lowering records the launches of one step.
type lowering = func(f *frame, s schedule.Step)

func coreLowerings() map[key]lowering {
	return map[key]lowering{
		{schedule.Measure, ""}:                          (*frame).scaleColumns,
		{schedule.Scale, ""}:                            (*frame).scaleColumns,
		{schedule.Unscale, ""}:                          (*frame).unscaleColumns,
		{schedule.Update, string(schedule.CompactForm)}: (*frame).compactUpdate,
		{schedule.Update, string(schedule.WYForm)}:      (*frame).wyUpdate,
		{schedule.JoinT, ""}:                            (*frame).joinT,
		{schedule.JoinU, ""}:                            (*frame).joinU,
	}
}

func allLowerings() map[key]lowering {
	all := coreLowerings()
	maps.Copy(all, pipelineLowerings())
	maps.Copy(all, memoryLowerings())
	maps.Copy(all, tunedLowerings())
	return all
}

// factor records the schedule. It follows everything recorded before it, in any
// lane, and precedes everything recorded after it.
func (f *frame) factor() {
	f.Join()
	// A schedule of one step sets the status itself, and so is a single launch.
	if len(f.Steps) != 1 {
		f.Zero(f.status, f.Shape.Batch*wordBytes)
	}
	lowerings := allLowerings()
	recorded := make([]int, len(f.Steps))
	for i, s := range f.Steps {
		var after []int
		for _, earlier := range s.After {
			after = append(after, recorded[earlier])
		}
		recorded[i] = f.Step(s.Lane, after...)
		f.lower(lowerings, s)
	}
	f.Join()
}

func (f *frame) lower(lowerings map[key]lowering, s schedule.Step) {
	name := string(s.Method) + string(s.Form)
	for _, k := range []key{{s.Kind, name}, {s.Kind, ""}} {
		if lower := lowerings[k]; lower != nil {
			lower(f, s)
			return
		}
	}
	f.Fail(fmt.Errorf("%w: the GPU has no %s step %q", schedule.ErrUnsupported, s.Kind, name))
}
