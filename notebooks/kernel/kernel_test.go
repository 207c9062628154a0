package kernel

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/notebooks/exercise"
)

const shift = `extern "C" __global__ void shift(float* x, int* who, float by, int step) {
  x[threadIdx.x * step] += by;
  who[threadIdx.x] = threadIdx.x;
}`

func requireSimulator(t *testing.T) {
	t.Helper()
	if err := Forward.Run(t.Context(), shift); errors.Is(err, exercise.ErrCannotCheck) {
		t.Skip(err)
	}
}

func testArraysComeBack(t *testing.T, machine Machine) {
	t.Helper()
	x, y, who := []float32{1, 2, 3}, []float32{5}, make([]int32, 2)
	err := machine.Run(t.Context(), shift, Call{1, 2, []any{x, who, float32(0.5), 2}}, Call{1, 1, []any{y, Zeros(1), float32(1), 0}})
	if err != nil || !slices.Equal(x, []float32{1.5, 2, 3.5}) || y[0] != 6 || who[1] != 1 {
		t.Errorf("got %v, %v, %v, %v", x, y, who, err)
	}
}

func TestOnTheSimulator(t *testing.T) {
	requireSimulator(t)
	testArraysComeBack(t, Reverse)
}

func TestOnTheGPU(t *testing.T) {
	machine := Machine{name: gputest.Require(t).Name}
	testArraysComeBack(t, machine)
	times, err := machine.perform(t.Context(), shift, []Call{{1, 32, []any{Zeros(32), Zeros(32), float32(1), 1}}}, true)
	if err != nil || len(times) != 1 || times[0] <= 0 {
		t.Errorf("got the times %v (%v)", times, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	requireSimulator(t)
	args := func(step any) []any { return []any{Zeros(2), Zeros(2), float32(1), step} }
	for _, c := range []struct {
		source  string
		call    Call
		mention string
	}{
		{shift, Call{1, 2, args(5000)}, "kernel.cu:2"},
		{shift, Call{1, 2, args(0.5)}, "a float64 cannot go to a kernel"},
		{shift, Call{1, 2000, args(1)}, "1 to 1024 threads"},
		{shift, Call{1, 2, args(1)[:3]}, "argument"},
		{strings.Replace(shift, "+= by", "+= bye", 1), Call{1, 2, args(1)}, "bye"},
		{strings.Replace(shift, `extern "C"`, "", 1), Call{1, 2, args(1)}, `extern "C"`},
	} {
		if err := Forward.Run(t.Context(), c.source, c.call); err == nil || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("got %v, want an error about %q", err, c.mention)
		}
	}
}

func TestWithoutACompilerTheErrorSaysSo(t *testing.T) {
	requireSimulator(t)
	t.Setenv("PATH", t.TempDir())
	if err := Forward.Run(t.Context(), shift); !errors.Is(err, exercise.ErrCannotCheck) || !strings.Contains(err.Error(), "g++") {
		t.Errorf("got %v", err)
	}
}
