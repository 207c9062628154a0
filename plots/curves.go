package plots

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// TimeBySize draws time against size, with a curve for each method. The size is
// whichever of n and m takes more values, or else the batch. Where the batch changes
// along a curve, the time is that of one matrix.
func TimeBySize(records []sweep.Record) *Figure {
	c, f := newCurves("Time against size", records, needTime)
	label, measure := timeLabel, func(r sweep.Record) float64 { return r.MS }
	if c.batchChanges {
		label, measure = "time for a matrix (ms)", func(r sweep.Record) float64 { return r.MS / float64(r.Batch) }
	}
	c.draw(f, Axis{Label: label, Log: true}, nil, measure)
	return f
}

// RateBySize is [TimeBySize] in GFLOP/s, by the textbook's count of operations.
func RateBySize(records []sweep.Record) *Figure {
	c, f := newCurves("Rate against size", records, needTime, needWork)
	c.draw(f, Axis{Label: "GFLOP/s", Log: true}, nil, sweep.Record.GFLOPS)
	return f
}

// ErrorBySize draws the worst matrix's residual, and the gate, as [TimeBySize] draws time.
func ErrorBySize(records []sweep.Record) *Figure {
	c, f := newCurves("Error against size", records, needErrors)
	c.draw(f, Axis{Label: residualLabel, Log: true}, c.gates(), func(r sweep.Record) float64 { return r.Residual })
	return f
}

// dimension is one of the three sizes of a batch.
type dimension struct {
	name, label string
	of          func(sweep.Record) int
}

var (
	byColumns = dimension{"n", "columns n", func(r sweep.Record) int { return r.N }}
	byRows    = dimension{"m", "rows m", func(r sweep.Record) int { return r.M }}
	byBatch   = dimension{"batch", "matrices in the batch", func(r sweep.Record) int { return r.Batch }}
)

func (d dimension) word(r sweep.Record) string { return fmt.Sprint(d.name, "=", d.of(r)) }

func aspectWord(r sweep.Record) string {
	return cmp.Or(when(r.M == r.N, "square"), fmt.Sprintf("m/n=%.4g", float64(r.M)/float64(r.N)))
}

// curves are results along one dimension. A curve is one method in one setting:
// whatever else tells problems apart, such as the family or the batch.
type curves struct {
	*results
	along        dimension
	settingOf    trait
	settings     []string
	batchChanges bool // along a curve
}

func newCurves(title string, records []sweep.Record, needs ...need) (curves, *Figure) {
	t, f := arrange(title, records, needs...)
	c := curves{results: t, along: byColumns}
	if len(t.records) == 0 {
		return c, f
	}
	other := byRows
	if rows, columns := len(distinct(t.records, byRows.word)), len(distinct(t.records, byColumns.word)); rows > columns {
		c.along, other = byRows, byColumns
	} else if columns == 1 {
		c.along = byBatch
	}
	c.chooseSettings(other)
	c.batchChanges = c.along.name != byBatch.name && c.changes(byBatch.word)
	f.notes[0] = strings.Join(slices.DeleteFunc(append(c.describeShapes(other), f.notes[0]), func(s string) bool { return s == "" }), ", ")
	if !t.variantsDiffer() && chosenTrait.varies(t.automatic()) {
		f.Noted(t.variantsNote())
	}
	t.methods = first(f, t.methods, maxSeries, "methods")
	most := len(strokes)
	if len(t.methods) == 1 {
		most = len(cycle)
	}
	c.settings = first(f, c.settings, most, "kinds of input")
	return c, f
}

// chooseSettings finds the fewest settings in which each size is one problem. So
// a batch that shrinks as the matrices grow gives one curve, and a grid of
// batches gives a curve for each.
func (c *curves) chooseSettings(other dimension) {
	var always []trait
	for _, t := range problemTraits[1:] { // all but the shape
		if t.varies(c.allPosed()) {
			always = append(always, t)
		}
	}
	none := func(sweep.Record) string { return "" }
	for _, shape := range []trait{none, other.word, aspectWord} {
		for _, batch := range []trait{none, byBatch.word} {
			for _, cond := range []trait{none, condTrait} {
				traits := append([]trait{shape, batch, cond}, always...)
				settingOf := func(r sweep.Record) string { return words(c.posed(r), traits) }
				if settings, ok := c.split(settingOf); ok && (c.settings == nil || len(settings) < len(c.settings)) {
					c.settingOf, c.settings = settingOf, settings
				}
			}
		}
	}
}

// split lists the settings, and reports whether each has one problem at a size.
func (c *curves) split(settingOf trait) (settings []string, ok bool) {
	problems := map[[2]string]string{}
	for _, r := range c.records {
		key := [2]string{settingOf(r), c.along.word(r)}
		if problem, seen := problems[key]; seen && problem != c.problemOf(r) {
			return nil, false
		}
		settings, problems[key] = appendNew(settings, key[0]), c.problemOf(r)
	}
	return settings, true
}

func (c curves) in(setting string) []sweep.Record {
	return sweep.Select(c.records, func(r sweep.Record) bool { return c.settingOf(r) == setting })
}

// changes reports whether a trait changes within a setting.
func (c curves) changes(t trait) bool {
	return slices.ContainsFunc(c.settings, func(setting string) bool { return t.varies(c.in(setting)) })
}

// describeShapes says what the axis and the legend do not.
func (c curves) describeShapes(other dimension) []string {
	if c.along.name == byBatch.name {
		return []string{fmt.Sprintf("%d×%d", c.records[0].M, c.records[0].N)}
	}
	shared := func(t trait) string { return when(!t.varies(c.records), t(c.records[0])) }
	shape := cmp.Or(shared(aspectWord), shared(other.word), when(c.changes(aspectWord) && c.changes(other.word), other.name+" changes with "+c.along.name))
	return []string{shape, cmp.Or(shared(byBatch.word), when(c.batchChanges, "the batch changes with "+c.along.name))}
}

// gates gives a line for each element type, through the widest gate at each size.
func (c curves) gates() []Series {
	var lines []Series
	for _, double := range []bool{false, true} {
		gates := map[int]float64{}
		for _, r := range c.allPosed() {
			if (r.DType == sweep.Float64) == double {
				gates[c.along.of(r)] = max(gates[c.along.of(r)], gateOf(r))
			}
		}
		line := Series{Style: Guide}
		for _, size := range slices.Sorted(maps.Keys(gates)) {
			line.Add(float64(size), gates[size])
		}
		lines = append(lines, line)
	}
	return lines
}

// curve is one line of the chart.
type curve struct {
	Series
	look   mark
	stroke int
}

// trace makes the curves, and their legend. Settings differ in their strokes, or
// in their colours if there is only one method.
func (c curves) trace(measure func(sweep.Record) float64) (all []curve, legend []legendEntry) {
	byColour := len(c.methods) == 1 && len(c.settings) > 1
	if !byColour {
		legend = c.legend()
	}
	for i, setting := range c.settings {
		records := c.in(setting)
		slices.SortStableFunc(records, func(a, b sweep.Record) int { return cmp.Compare(c.along.of(a), c.along.of(b)) })
		for _, method := range c.methods {
			line := curve{look: c.looks[method], stroke: i}
			if byColour {
				line.look.colour, line.stroke = cycle[i], 0
			}
			for _, r := range sweep.Select(records, func(r sweep.Record) bool { return c.methodOf(r) == method }) {
				line.Add(float64(c.along.of(r)), measure(r))
			}
			all = append(all, line)
		}
		if name := cmp.Or(setting, "the rest"); byColour {
			legend = append(legend, legendEntry{when(isPeer(c.records[0]), c.methods[0]+" ") + name, all[i].look})
		} else if len(c.settings) > 1 {
			legend = append(legend, legendEntry{name, mark{muted, firstStroke + shape(i)}})
		}
	}
	return all, legend
}

// draw makes the figure's body, unless no curve has two points.
func (c curves) draw(f *Figure, y Axis, gates []Series, measure func(sweep.Record) float64) {
	lines, legend := c.trace(measure)
	if !slices.ContainsFunc(lines, func(line curve) bool { return len(line.X) > 1 }) {
		return
	}
	var xs, ys []float64
	for _, line := range lines {
		xs, ys = append(xs, line.X...), append(ys, line.Y...)
	}
	for _, gate := range gates {
		xs, ys = append(xs, gate.X...), append(ys, gate.Y...)
	}
	if f.legend = legend; len(gates) > 0 {
		f.legend = append(f.legend, legendEntry{"gate", mark{alarm, dash}})
	}
	x := Axis{Label: c.along.label, Log: slices.Max(xs) >= 4*slices.Min(xs)}
	f.height = 300
	f.body = func(canvas draw.Canvas) {
		across := fit(x, xs)
		across.tickAt(xs, canvas.Size().X)
		within := newFrame(canvas, across, fit(y, ys))
		within.grid()
		for _, gate := range gates {
			gate.draw(within, mark{alarm, dash})
		}
		for _, line := range lines {
			for _, piece := range line.pieces(within) {
				within.StrokeLines(stroked(line.look.colour, line.stroke), piece)
			}
		}
		for _, line := range slices.Backward(lines) { // the first method's marks lie on top
			line.drawSomeMarks(within)
		}
	}
}

// drawSomeMarks marks every failure, and enough points to tell the curve by.
func (c curve) drawSomeMarks(f frame) {
	const mostMarks = 24
	stride := 1 + (len(c.X)-1)/mostMarks
	for i := range c.X {
		if i%stride == 0 || failed(c.Y[i]) {
			f.point(c.look, c.X[i], c.Y[i])
		}
	}
}
