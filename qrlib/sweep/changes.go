package sweep

import (
	"cmp"
	"math"
	"slices"
)

// DefaultThreshold is the least relative change in time that is worth a verdict.
const DefaultThreshold = 0.05

const (
	// cpuWander is about the most by which steady times of one case differ on a shared CPU.
	cpuWander = 1.5
	// enoughRecords of a case show its wander themselves.
	enoughRecords = 3
)

// Verdict says how a case changed from one run to another.
type Verdict string

// The verdicts.
const (
	Unchanged Verdict = "unchanged" // the times are within the threshold of each other
	Noise     Verdict = "noise"     // they are further apart, but their spreads could explain it
	Faster    Verdict = "faster"
	Slower    Verdict = "slower"
	Broken    Verdict = "broken"  // it ran before and cannot now, or passed its check and fails it now
	Added     Verdict = "added"   // only the new run timed it
	Removed   Verdict = "removed" // only the old run has it
	NotRun    Verdict = "not run" // neither run could time it
)

// Timing is what one run says about the time of a case, in milliseconds.
type Timing struct {
	// MS is the median, and zero if the case was not timed.
	MS float64 `json:"ms"`
	// LowMS and HighMS bound the times that noise alone could have given. They
	// equal MS if the records have no spread.
	LowMS  float64 `json:"low_ms"`
	HighMS float64 `json:"high_ms"`
	// Records counts the records behind these figures.
	Records int `json:"records"`
}

// Change is one case in two runs.
type Change struct {
	Case
	Old     Timing  `json:"old"`
	New     Timing  `json:"new"`
	Verdict Verdict `json:"verdict"`
	// Detail says why a case is broken or did not run.
	Detail string `json:"detail,omitempty"`
	// OldRecord and NewRecord are the latest of each run, or nil where it has none.
	OldRecord *Record `json:"-"`
	NewRecord *Record `json:"-"`
}

// Timed reports whether both runs timed the case.
func (c Change) Timed() bool { return c.Old.MS > 0 && c.New.MS > 0 }

// Device is the one on which the case last ran.
func (c Change) Device() string { return cmp.Or(c.NewRecord, c.OldRecord, &Record{}).Device }

// Ratio is the new time over the old, or NaN unless both were taken.
func (c Change) Ratio() float64 {
	if !c.Timed() {
		return math.NaN()
	}
	return c.New.MS / c.Old.MS
}

// RatioRange gives the least and the greatest ratio that the spreads allow.
func (c Change) RatioRange() (low, high float64) {
	return c.New.LowMS / c.Old.HighMS, c.New.HighMS / c.Old.LowMS
}

// Regressed reports whether the case got slower or broke. A peer never
// regresses: a change in its time tells of the machine.
func (c Change) Regressed() bool {
	return (c.Verdict == Slower || c.Verdict == Broken) && !c.IsPeer()
}

// Comparison is two runs, case by case.
type Comparison struct {
	Threshold float64  `json:"threshold"`
	Changes   []Change `json:"changes"`
}

// Compare sets two runs side by side, and gives every case of either a verdict.
// A case is slower or faster only if its medians differ by more than the
// threshold, a fraction, and its two ranges of noise (see [Timing]) do not meet.
//
// Several records of a case from one commit are repeats of the run, and widen its
// range. Those from before the case's last commit are left out. Devices must match
// only if a run has several, so that one machine can be compared with another.
func Compare(before, after []Record, threshold float64) Comparison {
	byDevice := severalDevices(before) || severalDevices(after)
	var order []measurement
	runs := map[measurement][2][]Record{}
	for side, records := range [][]Record{before, after} {
		for _, r := range records {
			key := measurement{Case: r.Case}
			if byDevice {
				key.device = r.Device
			}
			pair, seen := runs[key]
			if !seen {
				order = append(order, key)
			}
			pair[side] = append(pair[side], r)
			runs[key] = pair
		}
	}
	comparison := Comparison{Threshold: threshold}
	for _, key := range order {
		c := Change{Case: key.Case}
		c.OldRecord, c.Old = summarize(runs[key][0])
		c.NewRecord, c.New = summarize(runs[key][1])
		c.Verdict, c.Detail = c.judge(threshold)
		comparison.Changes = append(comparison.Changes, c)
	}
	return comparison
}

func severalDevices(records []Record) bool {
	return slices.ContainsFunc(records, func(r Record) bool { return r.Device != records[0].Device })
}

// summarize takes one run's records of one case.
//
// Interference only ever adds time, so the slowest pass tells of one accident and
// not of the noise. The range therefore reaches down to the fastest pass, and as
// far above the median as that is below it, or to the slowest record's median.
//
// A CPU is the exception. A busy neighbour can slow every pass of a case alike, which
// only several records would show. With fewer, the range goes on towards the slowest pass.
func summarize(records []Record) (latest *Record, t Timing) {
	if len(records) == 0 {
		return nil, t
	}
	latest = &records[len(records)-1]
	var medians []float64
	fastest, slowest := math.Inf(1), 0.0
	for i, r := range records {
		if r.Commit == latest.Commit && r.Ran() && r.MS > 0 && !math.IsInf(r.MS, 0) {
			medians, latest = append(medians, r.MS), &records[i]
			fastest, slowest = min(fastest, r.MS, cmp.Or(max(r.MinMS, 0), r.MS)), max(slowest, r.MS, r.MaxMS)
		}
	}
	if len(medians) == 0 {
		return latest, t
	}
	slices.Sort(medians)
	last := len(medians) - 1
	median := medians[last/2]/2 + medians[(last+1)/2]/2
	high := 2*median - fastest
	if !latest.GPU && len(medians) < enoughRecords {
		high = max(high, cpuWander*median)
	}
	return latest, Timing{MS: median, LowMS: fastest, HighMS: max(min(high, slowest), medians[last]), Records: len(medians)}
}

func (c Change) judge(threshold float64) (v Verdict, detail string) {
	low, high := c.RatioRange()
	switch {
	case c.Old.MS == 0 && c.New.MS == 0:
		return NotRun, cmp.Or(c.NewRecord, c.OldRecord).Reason
	case c.Old.MS == 0:
		return Added, ""
	case c.NewRecord == nil:
		return Removed, ""
	case c.New.MS == 0:
		return Broken, cmp.Or(c.NewRecord.Reason, "it has no time")
	case c.NewRecord.Failed() && !c.OldRecord.Failed():
		return Broken, "it fails its check"
	case c.OldRecord.Gate && c.NewRecord.Checked() && !c.NewRecord.Gate:
		return Broken, "it fails the gate"
	case max(c.Ratio(), 1/c.Ratio()) <= 1+threshold:
		return Unchanged, ""
	case low > 1:
		return Slower, ""
	case high < 1:
		return Faster, ""
	}
	return Noise, ""
}

// MeanRatio is the geometric mean of the ratios, over the cases that both runs
// timed. It is NaN if there is none.
func (c Comparison) MeanRatio() float64 {
	var sum, count float64
	for _, change := range c.Changes {
		if change.Timed() {
			sum, count = sum+math.Log(change.Ratio()), count+1
		}
	}
	return math.Exp(sum / count)
}
