package puzzle

import (
	"errors"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/notebooks/exercise"
)

// That each stub fails and each solution passes is shown by `make notebooks`. These are near misses.
func TestNearMissesAreExplained(t *testing.T) {
	for _, c := range []struct {
		puzzle          Puzzle
		source, mention string
	}{
		{Scale, `extern "C" __global__ void k(const float* x, float* y, float factor, int n) {
			const int i = blockIdx.x * blockDim.x + threadIdx.x;
			y[i] = factor * x[i];
		}`, "y[100] was written, but lies past the end"},
		{BlockSum, `#include "lib/warp.cuh"
		extern "C" __global__ void k(const float* x, float* sum, int n) {
			__shared__ float posted[4];
			float mine = 0;
			for (int i = threadIdx.x; i < n; i += 128) mine += x[i];
			posted[threadIdx.x / 32] = warp_sum(mine);
			sum[threadIdx.x] = posted[0] + posted[1] + posted[2] + posted[3];
		}`, "a barrier is missing"},
	} {
		_, err := c.puzzle.judge(t.Context(), c.source)
		if errors.Is(err, exercise.ErrCannotCheck) {
			t.Skip(err)
		}
		if err == nil || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("%s: got %v, want an error about %q", c.puzzle.name, err, c.mention)
		}
	}
}

func TestAGPUAloneCannotClearARace(t *testing.T) {
	right := run{trials: []trial{{outputs: []output{{got: []float32{1}, want: []float64{1}}}}}}
	if err := Race.verdictOfGPU(right, exercise.ErrCannotCheck); !errors.Is(err, exercise.ErrCannotCheck) {
		t.Errorf("the race got %v", err)
	}
	if err := Scale.verdictOfGPU(right, exercise.ErrCannotCheck); err != nil {
		t.Errorf("another puzzle got %v", err)
	}
}
