package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// stage groups the kinds of step by what they are for.
type stage struct {
	name   string
	colour color.RGBA
}

var (
	panelStage  = stage{"panel", orange}
	gatherStage = stage{"build T or U", green}
	updateStage = stage{"update", blue}
	laterStage  = stage{"Q, pivots or solution", pink}
	otherStage  = stage{"scaling and checks", grey}
)

func stageOf(kind qrlib.StepKind) stage {
	switch kind {
	case qrlib.StepPanel:
		return panelStage
	case qrlib.StepBuildT, qrlib.StepJoinT, qrlib.StepBuildU, qrlib.StepJoinU:
		return gatherStage
	case qrlib.StepUpdate, qrlib.StepSweep:
		return updateStage
	}
	return otherStage
}

// stageOfRecorded tells a step that follows the factorization by its method, which names its target.
func stageOfRecorded(step sweep.StepTime) stage {
	if slices.Contains(strings.Fields(step.Method), "for") {
		return laterStage
	}
	return stageOf(qrlib.StepKind(step.Kind))
}

// span is a step placed in time.
type span struct {
	stage      stage
	lane       int
	start, end float64
}

// track is one record's steps.
type track struct {
	name  string
	spans []span
	lanes int
	total float64
}

// newTrack starts each step as soon as its lane and the steps that it waits for allow.
func newTrack(name string, steps []sweep.StepTime) track {
	t := track{name: name}
	var lanes []int
	free := map[int]float64{}
	for _, step := range steps {
		start := free[step.Lane]
		for _, earlier := range step.After {
			if earlier >= 0 && earlier < len(t.spans) {
				start = max(start, t.spans[earlier].end)
			}
		}
		free[step.Lane] = start
		if step.MS > 0 && step.MS < largest {
			free[step.Lane] += step.MS
		}
		lanes = appendNew(lanes, step.Lane)
		t.spans = append(t.spans, span{stageOfRecorded(step), slices.Index(lanes, step.Lane), start, free[step.Lane]})
		t.lanes, t.total = len(lanes), max(t.total, free[step.Lane])
	}
	return t
}

// panelShare is the panels' part of the sum of the steps' times.
func (t track) panelShare() float64 {
	var panels, all float64
	for _, s := range t.spans {
		if all += s.end - s.start; s.stage == panelStage {
			panels += s.end - s.start
		}
	}
	return panels / cmp.Or(all, 1)
}

// Timeline draws the steps of each record that has a profile (see sweep.Config).
// Records of one problem share a time axis; otherwise each fills the width.
func Timeline(records []sweep.Record) *Figure {
	t, f := tabulate("Where the time goes", records, needProfile)
	var tracks []track
	for _, r := range first(f, t.records, maxSeries, "profiles") {
		name := when(len(t.problems) > 1, t.problemOf(r)+" ") + when(len(t.methods) > 1, t.methodOf(r))
		tracks = append(tracks, newTrack(cmp.Or(strings.TrimSpace(name), r.Chosen, r.Variant), r.Steps))
	}
	if len(tracks) == 0 {
		return f
	}
	for _, s := range []stage{panelStage, gatherStage, updateStage, laterStage, otherStage} {
		used := func(t track) bool { return slices.ContainsFunc(t.spans, func(p span) bool { return p.stage == s }) }
		if slices.ContainsFunc(tracks, used) {
			f.legend = append(f.legend, legendEntry{s.name, mark{s.colour, swatch}})
		}
	}
	f.Noted("Each step is timed on its own." + when(slices.ContainsFunc(tracks, func(t track) bool { return t.lanes > 1 }),
		" Steps in different streams are drawn as early as their dependencies allow, as if they did not compete."))
	var names []string
	for _, t := range tracks {
		names = append(names, t.name)
	}
	f.setRows(names, 30, 22, 170)
	f.body = func(c draw.Canvas) { drawTracks(c, tracks, names, len(t.problems) > 1) }
	return f
}

func drawTracks(c draw.Canvas, tracks []track, names []string, shares bool) {
	axis, ends := Axis{Label: "time (ms)"}, []float64{0}
	for _, t := range tracks {
		ends = append(ends, t.total)
	}
	if shares {
		axis, ends = Axis{Label: "share of the time (%)"}, []float64{0, 100}
	}
	within := newFrame(draw.Crop(c, 0, -46, 0, 0), fit(axis, ends), rowScale(names))
	within.gridX()
	for i, t := range tracks {
		unit := 1.0
		if shares && t.total > 1/largest {
			unit = 100 / t.total
		}
		for _, s := range t.spans {
			level := func(lane int) vg.Length { return within.atY(-float64(i) + 0.36 - 0.72*float64(lane)/float64(t.lanes)) }
			left, right := within.atX(s.start*unit), within.atX(s.end*unit)
			fill(c, s.stage.colour, left, level(s.lane+1)+0.4, right-min((right-left)/8, 0.4), level(s.lane))
		}
		x, y := within.atX(t.total*unit)+4, within.atY(-float64(i))
		write(c, smallText, text.XLeft, x, y+5, number(t.total)+" ms")
		write(c, coloured(smallText, muted), text.XLeft, x, y-5, fmt.Sprintf("panels %.0f%%", 100*t.panelShare()))
	}
}
