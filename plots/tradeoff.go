package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Tradeoff draws time against error, a point for each method. Over several
// problems it takes the geometric mean of the times and the worst residual,
// relative to the gate if that differs among them.
func Tradeoff(records []sweep.Record) *Figure {
	t, f := tabulate("Time against error", records, needErrors)
	if len(t.records) == 0 {
		return f
	}
	across, up := Axis{Label: timeLabel, Log: true}, Axis{Label: residualLabel, Log: true}
	gateOf := func(r sweep.Record) float64 { return gateOf(t.posed(r)) }
	gate := gateOf(t.records[0])
	if slices.ContainsFunc(t.records, func(r sweep.Record) bool { return gateOf(r) != gate }) {
		gate, up.Label = 1, "residual ÷ gate"
	}
	if len(t.problems) > 1 {
		across.Label, up.Label = fmt.Sprintf("geometric mean time over %d problems (ms)", len(t.problems)), "worst "+up.Label
	}
	var names, partial []string
	var times, errors []float64
	for _, method := range t.methods {
		ran := t.column(method)
		if len(ran) < len(t.problems) {
			partial = append(partial, method)
			continue
		}
		var worst float64
		for _, r := range ran {
			worst = math.Max(worst, r.Residual*gate/gateOf(r))
		}
		names, times, errors = append(names, method), append(times, sweep.GeometricMean(ran)), append(errors, worst)
	}
	if len(partial) > 0 {
		f.Noted("Left out, since they did not run every problem: " + strings.Join(partial, ", "))
	}
	if len(names) == 0 {
		return f
	}
	f.height = 300
	f.body = func(c draw.Canvas) {
		within := newFrame(c, fit(across, append(times, slices.Min(times)/1.15, slices.Max(times)*1.15)), fit(up, append(errors, gate, 2*gate)))
		fill(c, alarmed, within.Min.X+0.3, within.atY(gate), within.Max.X, within.Max.Y)
		within.grid()
		obstacles := drawGate(within, gate)
		var points []vg.Point
		var labels []string
		for i, name := range names { // points that coincide share a label, until it is full
			at := within.at(times[i], errors[i])
			takes := func(j int) bool {
				gap := points[j].Sub(at)
				return gap.Dot(gap) < markRadius*markRadius && smallText.Width(labels[j]+", "+name) <= labelWidth
			}
			j := 0
			for j < len(points) && !takes(j) {
				j++
			}
			if j < len(points) {
				labels[j] += ", " + name
			} else {
				points, labels = append(points, at), append(labels, name)
			}
		}
		within.label(points, labels, obstacles)
		for i, name := range names {
			within.point(t.looks[name], times[i], errors[i])
		}
	}
	return f
}

// drawGate draws the gate's line and caption, and returns the boxes that they cover.
func drawGate(f frame, gate float64) []vg.Rectangle {
	const caption = "fails the gate"
	y, width := f.atY(gate), noteText.Width(caption)
	line := []vg.Point{{X: f.Min.X, Y: y}, {X: f.Max.X, Y: y}}
	centre := vg.Point{X: f.Max.X - 4 - width/2, Y: y + 8}
	f.StrokeLines(dashed(alarm), line)
	write(f.Canvas, coloured(noteText, alarm), text.XCenter, centre.X, centre.Y, caption)
	return append(boxesAlong(line), boxAround(centre, width, noteText.Font.Size))
}

// column lists a method's records, in the order of the problems.
func (t *results) column(method string) []sweep.Record {
	var records []sweep.Record
	for _, problem := range t.problems {
		if r, ok := t.cell(problem, method); ok {
			records = append(records, r)
		}
	}
	return records
}
