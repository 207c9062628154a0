package course

import (
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func TestAnAccountAddsUpEachPart(t *testing.T) {
	r := sweep.Record{MS: 8, Steps: []sweep.StepTime{{Kind: "panel", MS: 1}, {Kind: "sweep", MS: 5}, {Kind: "panel", MS: 3}}}
	panel := Estimate{Kind: qrlib.StepPanel, Bytes: 1e9, Flops: 3e9, Barriers: 7, MS: 0.5}
	lines := strings.Split(Account([]Estimate{panel, {Kind: qrlib.StepSweep, Bytes: 4e9, Flops: 1e9, MS: 2}, panel}, r, 2).String(), "\n")
	for i, want := range []string{"panels 2.00 6.00 14 1.00 4.00", "updates 4.00 1.00 2.00 5.00", "a whole run 6.00 7.00 3.00 8.00 25.0%"} {
		if !slices.Equal(strings.Fields(lines[i+1]), strings.Fields(want)) {
			t.Errorf("got %q, want %q", lines[i+1], want)
		}
	}
	before := slices.Clone(r.Steps)
	if Breakdown([]sweep.Record{r}); !slices.EqualFunc(before, r.Steps, func(a, b sweep.StepTime) bool { return a.MS == b.MS }) {
		t.Errorf("Breakdown changed its records: %v", r.Steps)
	}
}
