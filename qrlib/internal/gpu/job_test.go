package gpu

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// The planner may change its mind as the batch fills the device, but from there
// on a hundred times the matrices must take no more launches in a round.
func TestLaunchesDoNotGrowWithTheBatch(t *testing.T) {
	launches := func(j schedule.Job, shape schedule.Shape, double bool) int {
		t.Helper()
		s, err := schedule.PlanJob(j, shape, schedule.Options{Element: elementOf(double)}, schedule.Profiles["h100"])
		if err != nil {
			t.Fatal(err)
		}
		needs, err := Inspect(s, Config{})
		if err != nil {
			t.Fatal(err)
		}
		return needs.Launches / typicalCall(s).roundsFor(Config{})
	}
	for _, size := range [][2]int{{3, 3}, {64, 16}, {300, 130}, {70, 200}} {
		m, n := size[0], size[1]
		for _, double := range []bool{false, true} {
			for _, j := range []schedule.Job{
				{Op: schedule.QR, Columns: min(m, n), Positive: true}, {Op: schedule.FormQ, Columns: m}, {Op: schedule.ApplyQ, Columns: 5},
				{Op: schedule.Pivot}, {Op: schedule.Solve, Columns: 2}, {Op: schedule.SolveFactored, Columns: 2},
			} {
				few, many := launches(j, schedule.Shape{Batch: 600, M: m, N: n}, double), launches(j, schedule.Shape{Batch: 60000, M: m, N: n}, double)
				if few == 0 || many > few || many > 100 {
					t.Errorf("%+v on %d×%d, float64 %v: %d launches for 600 matrices, and %d for 60000", j, m, n, double, few, many)
				}
			}
		}
	}
	if got := launches(schedule.Job{Op: schedule.QR, Columns: 3}, schedule.Shape{Batch: 8192, M: 3, N: 3}, false); got > 2 {
		t.Errorf("Q and R of 3×3 matrices take %d launches", got)
	}
	if got := launches(schedule.Job{Op: schedule.Solve, Columns: 1}, schedule.Shape{Batch: 10000, M: 64, N: 16}, false); got != 2 {
		t.Errorf("small systems take %d launches", got)
	}
}

func elementOf(double bool) element.Type {
	if double {
		return element.Float64
	}
	return element.Float32
}
