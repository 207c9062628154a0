package gpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func TestRoundsGiveTheResultsOfOne(t *testing.T) {
	// Four parts, of which a round of two matrices leaves two empty.
	t.Run("float32", func(t *testing.T) { testRounds[float32](t, schedule.Shape{Batch: 5, M: 513, N: 75}, false) })
	// H has a workspace of its own.
	t.Run("float64", func(t *testing.T) { testRounds[float64](t, schedule.Shape{Batch: 3, M: 400, N: 66}, true) })
}

func testRounds[T float32 | float64](t *testing.T, shape schedule.Shape, double bool) {
	d := gputest.Require(t)
	a := gaussians[T](shape.Batch * shape.M * shape.N)
	a[len(a)-1] = T(math.NaN())
	s, err := schedule.PlanJob(schedule.Job{Op: schedule.QR, Columns: shape.N}, shape, schedule.Options{Element: elementOf(double)}, Limits(d))
	noError(t, err)

	// run returns Q and R of every matrix but the last.
	run := func(rounds int) (factors []float32) {
		q, r := onDevice(t, d, make([]T, len(a))), onDevice(t, d, make([]T, shape.Batch*shape.N*shape.N))
		status := onDevice(t, d, slices.Repeat([]int32{-1}, shape.Batch))
		var views operand.Views
		for name, m := range map[operand.Name]cuda.Matrix{operand.A: onDevice(t, d, a), operand.Q: q, operand.R: r, operand.Status: status} {
			views[name].Pointer = uintptr(m.Data)
		}
		noError(t, d.Run(t.Context(), func(r *cuda.Recorder) { newFrame(r, s, Config{}, views, rounds).record() }))

		sound := shape.Batch - 1
		want := append(make([]schedule.Status, sound), schedule.NotFinite)
		if got := settled(fromDevice[schedule.Status](t, d, status, shape.Batch)); !slices.Equal(got, want) {
			t.Errorf("%d rounds: the statuses are %v, want %v", rounds, got, want)
		}
		for _, x := range slices.Concat(fromDevice[T](t, d, q, sound*shape.M*shape.N), fromDevice[T](t, d, r, sound*shape.N*shape.N)) {
			factors = append(factors, float32(x))
		}
		return factors
	}
	expectNear(t, fmt.Sprint("Q and R of ", shape), run(2), run(1))
}
