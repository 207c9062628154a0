package course

import (
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// The test that every variant is run relies on this.
func TestAMethodThatRunsNowhereIsAnError(t *testing.T) {
	grid := sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 300, N: 300}}, Variants: []qrlib.Variant{qrlib.WholeShared}}
	if _, err := Time(t.Context(), grid); err == nil || !strings.Contains(err.Error(), "did not run") {
		t.Errorf("got %v", err)
	}
}

func TestACaseThatIsNotRecordedIsNotMadeUp(t *testing.T) {
	t.Setenv(recordedVariable, "1")
	_, err := OnGPU(t.Context(), sweep.Grid{Shapes: []qrlib.Shape{{Batch: 3, M: 5, N: 7}}})
	if err == nil || !strings.Contains(err.Error(), "3×5×7") {
		t.Errorf("got %v", err)
	}
}

func TestExcerptIsOneWholeFunction(t *testing.T) {
	excerpt, err := Excerpt("lib/warp.cuh", "T warp_sum(")
	if err != nil || !strings.HasPrefix(excerpt, "//") || !strings.HasSuffix(excerpt, "\n}\n") || strings.Contains(excerpt, "warp_max") {
		t.Errorf("got %q, %v", excerpt, err)
	}
	if _, err := Excerpt("lib/warp.cuh", "no such words"); err == nil {
		t.Error("missing words must be an error")
	}
}

func TestOnlyACardWithEveryKernelStandsInForAnH100(t *testing.T) {
	for target, want := range map[string]bool{"h100": true, "rtx4090": false, "cpu": false} {
		if got := hasEveryKernel(target); got != want {
			t.Errorf("%s: got %v", target, got)
		}
	}
}
