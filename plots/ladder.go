package plots

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Ladder ranks the methods from slowest to fastest, with a column of bars for
// each of up to eight problems. A bar is a time: in proportion, or on a
// logarithmic scale if the times of a column are far apart.
func Ladder(records []sweep.Record) *Figure {
	t, f := tabulate("The ladder", records, needTime)
	if len(t.records) == 0 {
		return f
	}
	t.problems = first(f, t.problems, 8, "problems")
	l := ladder{results: t, best: map[string]float64{}, worst: map[string]float64{}}
	l.rank()
	f.Noted("Time for the batch in ms" + when(len(t.problems) == 1, ", and speed-up over the slowest") + ". A shorter bar is faster" +
		when(l.decades > 0, "; the scale is logarithmic, with a line at each power of ten") + ".")
	for _, kind := range []rungKind{peerRung, ownRung, bestRung, failedRung} {
		if slices.ContainsFunc(l.drawn(), func(r sweep.Record) bool { return l.kindOf(r) == kind }) {
			f.legend = append(f.legend, legendEntry{kind.name, mark{kind.colour, swatch}})
		}
	}
	rungs := vg.Length(len(t.methods))
	f.height = l.headingHeight() + 17*rungs
	f.least = vg.Point{X: l.namesWidth() + max(100, 58*vg.Length(len(t.problems))), Y: l.headingHeight() + 12*rungs}
	f.body = l.draw
	return f
}

// rungKind is what the colour of a bar means.
type rungKind struct {
	name   string
	colour color.RGBA
}

var (
	peerRung   = rungKind{"another library", rule}
	ownRung    = rungKind{"qrlab", blend(sky, paper, 0.3)}
	bestRung   = rungKind{"the fastest, within 1%", blue}
	failedRung = rungKind{"fails the gate", vermilion}
)

type ladder struct {
	*results
	best, worst map[string]float64 // times, by problem
	// decades is the span of every column's scale, or zero if the scales are linear.
	decades float64
}

// On a logarithmic scale, the best time's bar has the length of this factor.
const bestBar = 2

func (l *ladder) drawn() []sweep.Record {
	var records []sweep.Record
	for _, method := range l.methods {
		records = append(records, l.column(method)...)
	}
	return records
}

func failsGate(r sweep.Record) bool { return r.Checked() && !r.Gate }

// kindOf says what a bar is. One that fails the gate cannot be the fastest.
func (l *ladder) kindOf(r sweep.Record) rungKind {
	beaten := slices.ContainsFunc(l.methods, func(method string) bool {
		other, ok := l.cell(l.problemOf(r), method)
		return ok && 1.01*other.MS < r.MS && !failsGate(other)
	})
	switch {
	case failsGate(r):
		return failedRung
	case !beaten:
		return bestRung
	case isPeer(r):
		return peerRung
	}
	return ownRung
}

// rank orders the methods by their mean distance from the best, and chooses the scale.
func (l *ladder) rank() {
	const widestLinear = 30 // beyond this ratio, the fastest bars would vanish
	for _, r := range l.drawn() {
		problem := l.problemOf(r)
		l.best[problem], l.worst[problem] = min(cmp.Or(l.best[problem], r.MS), r.MS), max(l.worst[problem], r.MS)
		if l.worst[problem] > widestLinear*l.best[problem] {
			l.decades = max(l.decades, l.decadesTo(problem, l.worst[problem]))
		}
	}
	distance := map[string]float64{}
	for _, method := range l.methods {
		ran := l.column(method)
		for _, r := range ran {
			distance[method] += l.decadesTo(l.problemOf(r), r.MS) / float64(len(ran))
		}
	}
	slices.SortStableFunc(l.methods, func(a, b string) int { return cmp.Compare(distance[b], distance[a]) })
}

// decadesTo is the distance of a time from the start of its column's logarithmic scale.
func (l *ladder) decadesTo(problem string, ms float64) float64 {
	return math.Log10(ms) - math.Log10(l.best[problem]) + math.Log10(bestBar)
}

// share is the part of its column that a time's bar takes.
func (l *ladder) share(problem string, ms float64) float64 {
	if l.decades > 0 {
		return l.decadesTo(problem, ms) / l.decades
	}
	return ms / l.worst[problem]
}

func (l *ladder) namesWidth() vg.Length { return min(widest(bodyText, l.methods), labelWidth) + 8 }

func (l *ladder) headingHeight() vg.Length {
	switch {
	case len(l.problems) == 1:
		return 0
	case strings.Contains(strings.Join(l.problems, ""), " "): // a family goes under its shape
		return 26
	}
	return 13
}

func (l *ladder) draw(c draw.Canvas) {
	left, top := c.Min.X+l.namesWidth(), c.Max.Y-l.headingHeight()
	width, height := (c.Max.X-left)/vg.Length(len(l.problems)), min((top-c.Min.Y)/vg.Length(len(l.methods)), 34)
	bottom := top - height*vg.Length(len(l.methods))
	for i, method := range l.methods {
		y := top - height*(vg.Length(i)+0.5)
		if i%2 == 1 {
			fill(c, stripe, c.Min.X, y-height/2, c.Max.X, y+height/2)
		}
		write(c, bodyText, text.XRight, left-6, y, shorten(bodyText, method, labelWidth))
	}
	for j, problem := range l.problems {
		x := left + width*vg.Length(j)
		column := area(c, x, bottom, x+width-4, top)
		l.drawColumn(column, problem)
		for i, method := range l.methods {
			y := top - height*(vg.Length(i)+0.5)
			l.drawRung(area(c, x, y-0.39*height, column.Max.X, y+0.39*height), problem, method)
		}
	}
}

// drawColumn draws a column's heading and grid.
func (l *ladder) drawColumn(c draw.Canvas, problem string) {
	c.StrokeLine2(solid(rule, 0.6), c.Min.X, c.Min.Y, c.Min.X, c.Max.Y)
	if l.decades > 0 {
		start := math.Log10(l.best[problem]) - math.Log10(bestBar)
		for power := math.Ceil(start); power < start+l.decades; power++ {
			x := c.X((power - start) / l.decades)
			c.StrokeLine2(solid(faint, 0.6), x, c.Min.Y, x, c.Max.Y)
		}
	}
	if len(l.problems) > 1 {
		heading, rest, _ := strings.Cut(problem, " ")
		small := boldText
		small.Font.Size = 8.5
		write(c, small, text.XLeft, c.Min.X, c.Max.Y+l.headingHeight()-6, shorten(small, heading, c.Size().X+2))
		write(c, coloured(smallText, muted), text.XLeft, c.Min.X, c.Max.Y+8, shorten(smallText, rest, c.Size().X+2))
	}
}

func (l *ladder) drawRung(c draw.Canvas, problem, method string) {
	r, ok := l.cell(problem, method)
	if !ok {
		write(c, coloured(smallText, rule), text.XLeft, c.Min.X+3, c.Center().Y, "–")
		return
	}
	colour, label := l.kindOf(r).colour, number(r.MS)
	if len(l.problems) == 1 {
		label += " ms" + when(r.MS < l.worst[problem], "   "+number(l.worst[problem]/r.MS)+"×")
	}
	end := max(c.X(l.share(problem, r.MS)), c.Min.X+1)
	fill(c, colour, c.Min.X, c.Min.Y, end, c.Max.Y)
	style, x := smallText, end+3
	if x+style.Width(label) > c.Max.X {
		style, x = coloured(style, inkOn(colour)), max(end-3-style.Width(label), c.Min.X+2)
	}
	write(c, style, text.XLeft, x, c.Center().Y, label)
}
