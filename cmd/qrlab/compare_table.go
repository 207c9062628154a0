package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

func (r namedRun) devices() string {
	return strings.Join(slices.Sorted(slices.Values(distinctOf(r.records, func(r sweep.Record) string { return cmp.Or(r.Device, "an unnamed device") }))), " and ")
}

// warnOfComparison says what makes the verdicts less sure, and what they pass over.
func warnOfComparison(cmd *cobra.Command, runs [2]namedRun, comparison sweep.Comparison) {
	if runs[0].devices() != runs[1].devices() {
		warnf(cmd, "the devices differ: %s, then %s", runs[0].devices(), runs[1].devices())
	}
	var used [2]int
	var spreadless, peers int
	for _, c := range comparison.Changes {
		used[0], used[1] = used[0]+c.Old.Records, used[1]+c.New.Records
		if c.Timed() && (c.Old.LowMS == c.Old.HighMS || c.New.LowMS == c.New.HighMS) {
			spreadless++
		}
		if (c.Verdict == sweep.Slower || c.Verdict == sweep.Faster) && c.IsPeer() {
			peers++
		}
	}
	for side, run := range runs {
		if unused := len(sweep.Select(run.records, sweep.Record.Ran)) - used[side]; unused > 0 {
			warnf(cmd, "left out %s of %s, from before a case's last commit or without a time", counted(unused, "record"), run.name)
		}
	}
	if spreadless > 0 {
		warnf(cmd, "the noise of %s is unknown, for want of a spread; a longer --budget gives a sweep more passes", counted(spreadless, "case"))
	}
	if peers > 0 {
		warnf(cmd, "other libraries changed too, in %s: the machine's own speed may have changed", counted(peers, "case"))
	}
}

func printComparison(cmd *cobra.Command, runs [2]namedRun, comparison sweep.Comparison) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, comparisonJSON(comparison))
	}
	table := newTable(cmd)
	fmt.Fprintf(table, "old: %s, on %s\nnew: %s, on %s\n\n", runs[0].name, runs[0].devices(), runs[1].name, runs[1].devices())
	fmt.Fprintln(table, "case\told ms\tnew ms\tratio\tnoise allows\tverdict")
	severalDevices := slices.ContainsFunc(comparison.Changes, func(c sweep.Change) bool { return c.Device() != comparison.Changes[0].Device() })
	counts := map[sweep.Verdict]int{}
	for _, c := range comparison.Changes {
		counts[c.Verdict]++
		name := c.String()
		if c.Seed > 0 {
			name += fmt.Sprint(" seed=", c.Seed)
		}
		if severalDevices {
			name += " on " + c.Device()
		}
		fmt.Fprintf(table, "%s\t%s\n", name, strings.Join(changeCells(c), "\t"))
	}
	var tally []string
	for _, v := range []sweep.Verdict{sweep.Slower, sweep.Faster, sweep.Unchanged, sweep.Noise, sweep.Broken, sweep.Added, sweep.Removed, sweep.NotRun} {
		if counts[v] > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", counts[v], v))
		}
	}
	fmt.Fprintf(table, "\n%s, at a threshold of %.3g%%", strings.Join(tally, ", "), 100*comparison.Threshold)
	if mean := comparison.MeanRatio(); !math.IsNaN(mean) {
		fmt.Fprintf(table, "; geometric mean %.3f×", mean)
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func changeCells(c sweep.Change) []string {
	cells := []string{"", "", "", "", string(c.Verdict)}
	for side, t := range []sweep.Timing{c.Old, c.New} {
		if t.MS > 0 {
			cells[side] = significant(t.MS)
		}
	}
	if low, high := c.RatioRange(); c.Timed() {
		cells[2], cells[3] = fmt.Sprintf("%.2f×", c.Ratio()), fmt.Sprintf("%.2f–%.2f", low, high)
	}
	if c.Regressed() {
		cells[4] = strings.ToUpper(cells[4])
	}
	if c.Detail != "" {
		cells[4] += ": " + strings.Join(strings.Fields(c.Detail), " ")
	} else if c.Timed() && c.OldRecord.Chosen != c.NewRecord.Chosen && c.OldRecord.Chosen != "" && c.NewRecord.Chosen != "" {
		cells[4] += fmt.Sprintf(" (%s, then %s)", c.OldRecord.Chosen, c.NewRecord.Chosen)
	}
	return cells
}

func comparisonJSON(comparison sweep.Comparison) any {
	type change struct {
		sweep.Change
		Device    string     `json:"device"`
		Ratio     jsonNumber `json:"ratio"`
		Regressed bool       `json:"regressed"`
	}
	var changes []change
	for _, c := range comparison.Changes {
		changes = append(changes, change{c, c.Device(), jsonNumber(c.Ratio()), c.Regressed()})
	}
	return map[string]any{
		"threshold": comparison.Threshold, "mean_ratio": jsonNumber(comparison.MeanRatio()),
		"regressions": len(regressions(comparison)), "changes": changes,
	}
}
