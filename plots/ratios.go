package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// verdictLooks are in the legend's order.
var verdictLooks = []struct {
	verdict sweep.Verdict
	name    string
	look    mark
}{
	{sweep.Faster, "faster", mark{blue, leftward}},
	{sweep.Slower, "slower", mark{vermilion, rightward}},
	{sweep.Unchanged, "unchanged", mark{grey, circle}},
	{sweep.Noise, "within noise", mark{grey, circle | hollow}},
	{sweep.Broken, "fails its check", mark{alarm, cross}},
}

// Ratios draws a comparison of two runs: a row for each case, with its new time
// over its old. A whisker spans the ratios that noise allows.
func Ratios(comparison sweep.Comparison) *Figure {
	changes, gaps := drawableChanges(comparison.Changes)
	var olds, news, cases []sweep.Record
	for _, c := range changes {
		olds, news = append(olds, *c.OldRecord), append(news, *c.NewRecord)
		cases = append(cases, sweep.Record{Case: c.Case, Device: c.NewRecord.Device, GPU: c.NewRecord.GPU})
	}
	t, f := arrange("New time over old", cases)
	f.source, f.stored = provenance(slices.Concat(olds, news))
	if len(changes) == 0 {
		return f.Noted(gaps)
	}
	if before, after := some(distinct(olds, labelTrait)), some(distinct(news, labelTrait)); before != after {
		f.title = fmt.Sprintf("Time: %s ÷ %s", cmp.Or(after, "the new run"), cmp.Or(before, "the old run"))
	}
	f.Noted(fmt.Sprintf("The geometric mean is %s×. Whiskers span what noise allows.", number(comparison.MeanRatio()))).Noted(gaps)

	var names []string
	for _, r := range t.records {
		names = append(names, strings.TrimSpace(when(len(t.problems) > 1 || len(t.methods) == 1, t.problemOf(r))+" "+when(len(t.methods) > 1, t.methodOf(r))))
	}
	for _, v := range verdictLooks {
		if slices.ContainsFunc(changes, func(c sweep.Change) bool { return c.Verdict == v.verdict }) {
			f.legend = append(f.legend, legendEntry{v.name, v.look})
		}
	}
	f.legend = append(f.legend, legendEntry{fmt.Sprintf("threshold, %.3g%%", 100*comparison.Threshold), mark{faint, swatch}})
	f.setRows(names, min(max(16, 100/vg.Length(len(names))), 30), 11, 150)
	f.body = func(c draw.Canvas) { drawRatios(c, changes, names, 1+comparison.Threshold) }
	return f
}

// drawableChanges keeps the cases that both runs timed, and gives a note about the
// rest. Of too many, it keeps the regressions and then the largest changes.
func drawableChanges(all []sweep.Change) (kept []sweep.Change, note string) {
	counts := map[sweep.Verdict]int{}
	for _, c := range all {
		if c.Timed() && c.OldRecord != nil && c.NewRecord != nil {
			kept = append(kept, c)
		} else {
			counts[c.Verdict]++
		}
	}
	var gaps []string
	for _, verdict := range []sweep.Verdict{sweep.Broken, sweep.Removed, sweep.Added, sweep.NotRun} {
		if counts[verdict] > 0 {
			gaps = append(gaps, counted(counts[verdict], "case")+" "+string(verdict))
		}
	}
	if len(kept) > maxRows {
		weight := func(c sweep.Change) float64 {
			if c.Regressed() {
				return math.Inf(1)
			}
			return math.Abs(math.Log(c.Ratio()))
		}
		slices.SortStableFunc(kept, func(a, b sweep.Change) int { return cmp.Compare(weight(b), weight(a)) })
		gaps, kept = append(gaps, fmt.Sprintf("the %d that matter least", len(kept)-maxRows)), kept[:maxRows]
	}
	return kept, when(len(gaps) > 0, "Not drawn: "+strings.Join(gaps, ", ")+".")
}

func drawRatios(c draw.Canvas, changes []sweep.Change, names []string, tolerance float64) {
	const figuresWidth = 30
	ratios := []float64{tolerance, 1 / tolerance}
	for _, change := range changes {
		low, high := change.RatioRange()
		ratios = append(ratios, change.Ratio(), low, high)
	}
	width := c.Size().X - figuresWidth - min(widest(noteText, names), labelWidth)
	within := newFrame(draw.Crop(c, 0, -figuresWidth, 0, 0), ratioScale(ratios, width), rowScale(names))
	for i := range changes {
		within.shadeRow(i, 0)
	}
	fill(c, faint, within.atX(1/tolerance), within.Min.Y+0.3, within.atX(tolerance), within.Max.Y)
	within.gridX()
	within.StrokeLine2(solid(muted, 0.8), within.atX(1), within.Min.Y, within.atX(1), within.Max.Y)
	for i, change := range changes {
		look, level := mark{grey, circle}, -float64(i)
		for _, v := range verdictLooks {
			if v.verdict == change.Verdict {
				look = v.look
			}
		}
		low, high := change.RatioRange()
		within.StrokeLines(solid(look.colour, 1), []vg.Point{within.at(low, level), within.at(high, level)})
		within.point(look, change.Ratio(), level)
		write(c, smallText, text.XRight, c.Max.X, within.atY(level), number(change.Ratio())+"×")
	}
}

// ratioScale is a logarithmic axis with 1 in the middle, which can be much
// narrower than a decade.
func ratioScale(ratios []float64, width vg.Length) scale {
	s := fit(Axis{Label: "new time ÷ old time", Log: true}, ratios)
	reach := math.Log10(1.1)
	for _, ratio := range ratios {
		reach = max(reach, 1.08*math.Abs(math.Log10(ratio)))
	}
	if !(reach < 1) {
		return s
	}
	s.min, s.max, s.ticks = -reach, reach, nil
	apart := 2 * reach * float64(30/width)
	for _, ratio := range []float64{1, 2, 0.5, 5, 0.2, 1.5, 0.7, 3, 0.3, 1.2, 0.8, 1.1, 0.9, 1.05, 0.95} { // the roundest first
		at := math.Log10(ratio)
		if math.Abs(at) <= reach && !slices.ContainsFunc(s.ticks, func(t plot.Tick) bool { return math.Abs(t.Value-at) < apart }) {
			s.ticks = append(s.ticks, plot.Tick{Value: at, Label: fmt.Sprint(ratio)})
		}
	}
	return s
}
