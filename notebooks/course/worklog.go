package course

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Estimate is what a worklog counts and predicts for a step. Barriers are those
// of one matrix; the rest is for the batch.
type Estimate struct {
	Kind                       qrlib.StepKind
	Bytes, Flops, Barriers, MS float64
}

// Total adds estimates up.
func Total(estimates []Estimate) (sum Estimate) {
	for _, e := range estimates {
		sum.Bytes, sum.Flops, sum.Barriers, sum.MS = sum.Bytes+e.Bytes, sum.Flops+e.Flops, sum.Barriers+e.Barriers, sum.MS+e.MS
	}
	return sum
}

// parts of a factorization, in the order in which tables and charts have them.
var parts = []string{"panels", "building T", "updates", "scaling"}

func partOf(kind qrlib.StepKind) int {
	switch kind {
	case qrlib.StepPanel:
		return 0
	case qrlib.StepBuildT, qrlib.StepJoinT, qrlib.StepBuildU, qrlib.StepJoinU:
		return 1
	case qrlib.StepUpdate, qrlib.StepSweep:
		return 2
	}
	return 3
}

// Account sets the estimates for a run's steps beside its profile, part by part.
// The last row has the time of a whole run, and the floor's share of it.
func Account(estimates []Estimate, r sweep.Record, floorMS float64) *plots.Table {
	table := plots.NewTable(r.Label()+" on "+r.Device, "GB moved", "GFLOP", "barriers", "predicted ms", "measured ms", "share of the floor")
	for part, name := range parts {
		e := Total(slices.DeleteFunc(slices.Clone(estimates), func(e Estimate) bool { return partOf(e.Kind) != part }))
		if e.Bytes == 0 {
			continue
		}
		var barriers any = ""
		if e.Barriers > 0 {
			barriers = int(e.Barriers)
		}
		table.Add(name, e.Bytes/1e9, e.Flops/1e9, barriers, e.MS, partMS(r, part))
	}
	all := Total(estimates)
	table.Add("a whole run", all.Bytes/1e9, all.Flops/1e9, "", all.MS, r.MS, fmt.Sprintf("%.1f%%", 100*floorMS/r.MS))
	return table
}

func partMS(r sweep.Record, part int) (ms float64) {
	for _, step := range r.Steps {
		if partOf(qrlib.StepKind(step.Kind)) == part {
			ms += step.MS
		}
	}
	return ms
}

// Breakdown is a timeline in which the steps of each kind are joined, so that it shows
// their totals and not their order. It does not suit steps that run side by side.
func Breakdown(records []sweep.Record) *plots.Figure {
	records = slices.Clone(records)
	for i, r := range records {
		steps := slices.Clone(r.Steps)
		slices.SortStableFunc(steps, func(a, b sweep.StepTime) int {
			return cmp.Compare(partOf(qrlib.StepKind(a.Kind)), partOf(qrlib.StepKind(b.Kind)))
		})
		steps = slices.CompactFunc(steps, func(a, b sweep.StepTime) bool {
			return partOf(qrlib.StepKind(a.Kind)) == partOf(qrlib.StepKind(b.Kind))
		})
		for j, step := range steps {
			steps[j] = sweep.StepTime{Kind: step.Kind, MS: partMS(r, partOf(qrlib.StepKind(step.Kind)))}
		}
		records[i].Steps = steps
	}
	return plots.Timeline(records).Noted("Steps of one kind are added up.")
}
