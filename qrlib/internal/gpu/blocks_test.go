package gpu

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func TestBlocksShareWorkspaceOnlyWhenOrdered(t *testing.T) {
	step := func(block, lane int, after ...int) schedule.Step {
		return schedule.Step{Matrices: schedule.Range{Hi: 2}, Block: schedule.Range{Lo: block, Hi: block + 1}, Lane: lane, After: after}
	}
	half := func(block, lane int) schedule.Step {
		s := step(block, lane)
		s.Matrices = schedule.Range{Lo: lane, Hi: lane + 1}
		return s
	}
	for name, c := range map[string]struct {
		steps []schedule.Step
		slots []int
	}{
		"one lane":            {[]schedule.Step{step(0, 0), step(0, 0), step(1, 0), step(2, 0)}, []int{0, 0, 0}},
		"interleaved":         {[]schedule.Step{step(0, 0), step(1, 0), step(0, 0), step(2, 0)}, []int{0, 1, 0}},
		"look-ahead":          {[]schedule.Step{step(0, 0), step(0, 1, 0), step(1, 0), step(1, 1, 2), step(2, 0, 1)}, []int{0, 1, 0}},
		"a lane left behind":  {[]schedule.Step{step(0, 0), step(0, 1, 0), step(1, 0), step(1, 1, 2), step(2, 0)}, []int{0, 1, 2}},
		"halves of the batch": {[]schedule.Step{half(0, 0), half(1, 0), half(2, 0), half(0, 1), half(1, 1), half(2, 1)}, []int{0, 0, 0}},
	} {
		layout := layOutBlocks(&schedule.Schedule{Shape: schedule.Shape{Batch: 2, M: 3, N: 3}, Steps: c.steps})
		var slots []int
		for block := range 3 {
			slots = append(slots, layout.slots[schedule.Range{Lo: block, Hi: block + 1}])
		}
		if !slices.Equal(slots, c.slots) {
			t.Errorf("%s: slots %v, want %v", name, slots, c.slots)
		}
	}
}

// A Gather step may write the factorization's first slot, so no lane of that may still be running.
func TestGatheringFollowsTheWholeFactorization(t *testing.T) {
	checked := 0
	for _, entry := range schedule.Registry() {
		for _, shape := range shapeSpread {
			for _, j := range []schedule.Job{{Op: schedule.QR, Columns: shape.K()}, {Op: schedule.Solve, Columns: 2}} {
				for _, double := range []bool{false, true} {
					s, err := schedule.PlanJob(j, shape, schedule.Options{Variant: entry.Name, Element: elementOf(double)}, schedule.Profiles["h100"])
					if errors.Is(err, schedule.ErrUnsupported) {
						continue
					}
					noError(t, err)
					var factoring, gathering []int
					for i, step := range s.Steps {
						if step.Factors() {
							factoring = append(factoring, i)
						} else if step.Kind == schedule.Gather {
							gathering = append(gathering, i)
						}
					}
					if !newOrder(s.Steps).allBefore(factoring, gathering) {
						t.Errorf("%s, %v, %v, float64 %v: a block is gathered while the factorization may run", entry.Name, shape, j.Op, double)
					}
					checked += len(gathering)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no schedule has a Gather step")
	}
}

func TestStridesAreChecked(t *testing.T) {
	for _, c := range []struct {
		matrix cuda.Matrix
		want   string // in the error, or empty for none
	}{
		{cuda.Matrix{Data: 16}, ""},
		{cuda.Matrix{Data: 20, MatrixStride: 14, RowStride: 5}, ""},
		{cuda.Matrix{Data: 16, MatrixStride: 4, RowStride: 8}, ""}, // side by side
		{cuda.Matrix{}, "null"},
		{cuda.Matrix{Data: 18}, "aligned"},
		{cuda.Matrix{Data: 16, RowStride: 3}, "row stride"},
		{cuda.Matrix{Data: 16, RowStride: -4}, "row stride"},
		{cuda.Matrix{Data: 16, MatrixStride: 11}, "overlap"},
		{cuda.Matrix{Data: 16, MatrixStride: -12}, "overlap"},
	} {
		_, err := newView(operand.Operand{Rows: 3, Columns: 4, EntryBytes: 4}, Operands{A: c.matrix}.memory().Device[operand.A], 2)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.matrix, err, c.want)
		}
	}
}
