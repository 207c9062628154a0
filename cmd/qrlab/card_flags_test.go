package main

import (
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
)

func TestAsGPUNeedsAGPU(t *testing.T) {
	for _, line := range []string{"bench --shape 2x9x7", "verify --filter 3x3"} {
		refuse(t, exitFailed, "needs a GPU to run on", strings.Fields(line+" --device cpu --as-gpu t4")...)
	}
	refuse(t, exitUsage, "rtx4090 or t4", "bench", "--as-gpu", "t5")
}

func TestResultsNameTheCardThatTheyWerePlannedFor(t *testing.T) {
	want := gputest.Require(t).Name + " as t4"
	rows := decodeOutput[[]map[string]any](t, strings.Fields("bench --shape 2x9x7 --device cuda --budget 1us --no-host --as-gpu t4")...)
	summary := decodeOutput[map[string]any](t, "verify", "--filter", "3x3 batch=1 ones", "--device", "cuda", "--as-gpu", "t4")
	if rows[0]["device"] != want || summary["device"] != want {
		t.Errorf("bench names %q and verify %q; want %q", rows[0]["device"], summary["device"], want)
	}
}
