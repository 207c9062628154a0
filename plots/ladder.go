package plots

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Ladder ranks the methods from slowest to fastest, with a column of bars for
// each of up to eight problems. A bar is a speed relative to the column's best.
func Ladder(records []sweep.Record) *Figure {
	t, f := tabulate("The ladder", records)
	if len(t.records) == 0 {
		return f
	}
	t.problems = first(f, t.problems, 8, "problems")
	l := ladder{results: t, best: map[string]float64{}, worst: map[string]float64{}}
	failures := l.rank()
	f.Noted("A longer bar is faster. Figures give the time for the batch in ms" + when(len(t.problems) == 1, ", and the speed-up over the slowest") + "." +
		when(failures, " A red one failed the gate."))
	f.height = rungHeight*vg.Length(len(t.methods)) + lengthIf(len(t.problems) > 1, headingHeight) +
		lengthIf(strings.Contains(strings.Join(t.problems, ""), " "), headingHeight) // a family goes under its shape
	f.body = l.draw
	return f
}

const (
	rungHeight    vg.Length = 17
	headingHeight vg.Length = 13
)

func lengthIf(condition bool, length vg.Length) vg.Length {
	if condition {
		return length
	}
	return 0
}

type ladder struct {
	*results
	best, worst map[string]float64 // times, by problem
}

func timed(r sweep.Record) bool { return r.MS > 0 && !failed(r.MS) }

// rank orders the methods by their mean distance from the best, and reports
// whether any failed the gate.
func (l ladder) rank() (failures bool) {
	for _, r := range sweep.Select(l.records, timed) {
		problem := l.problemOf(r)
		l.best[problem], l.worst[problem] = min(cmp.Or(l.best[problem], r.MS), r.MS), max(l.worst[problem], r.MS)
		failures = failures || !r.Gate
	}
	distance := map[string]float64{}
	for _, method := range l.methods {
		ran := sweep.Select(l.column(method), timed)
		for _, r := range ran {
			distance[method] += math.Log(r.MS/l.best[l.problemOf(r)]) / float64(len(ran))
		}
	}
	slices.SortStableFunc(l.methods, func(a, b string) int { return cmp.Compare(distance[b], distance[a]) })
	return failures
}

func (l ladder) draw(c draw.Canvas) {
	left := c.Min.X + min(widest(bodyText, l.methods), labelWidth) + 8
	width := (c.Max.X - left) / vg.Length(len(l.problems))
	top := c.Min.Y + rungHeight*vg.Length(len(l.methods))
	for i, method := range l.methods {
		y := top - rungHeight*(vg.Length(i)+0.5)
		if i%2 == 1 {
			fill(c, stripe, c.Min.X, y-rungHeight/2, c.Max.X, y+rungHeight/2)
		}
		write(c, bodyText, text.XRight, left-6, y, shorten(bodyText, method, labelWidth))
		for j, problem := range l.problems {
			x := left + width*vg.Length(j)
			l.drawRung(area(c, x, y-rungHeight/2+2, x+width-4, y+rungHeight/2-2), problem, method)
		}
	}
	for j, problem := range l.problems {
		x := left + width*vg.Length(j)
		c.StrokeLine2(solid(rule, 0.6), x, c.Min.Y, x, top)
		if len(l.problems) > 1 {
			heading, rest, _ := strings.Cut(problem, " ")
			small := coloured(boldText, ink)
			small.Font.Size = 8.5
			write(c, small, text.XLeft, x, top+8+lengthIf(rest != "", 11), shorten(small, heading, width-2))
			write(c, coloured(smallText, muted), text.XLeft, x, top+8, shorten(smallText, rest, width-2))
		}
	}
}

func (l ladder) drawRung(c draw.Canvas, problem, method string) {
	r, ok := l.cell(problem, method)
	if !ok || !timed(r) {
		write(c, coloured(smallText, rule), text.XLeft, c.Min.X+3, c.Center().Y, "–")
		return
	}
	colour, label := l.looks[method].colour, number(r.MS)
	if len(l.problems) == 1 {
		label += " ms" + when(r.MS < l.worst[problem], "   "+number(l.worst[problem]/r.MS)+"×")
	}
	end := c.Min.X + max(c.Size().X*vg.Length(l.best[problem]/r.MS), 1)
	fill(c, colour, c.Min.X, c.Min.Y, end, c.Max.Y)
	style, x := smallText, end+3
	if x+style.Width(label) > c.Max.X {
		style, x = coloured(style, inkOn(colour)), max(end-3-style.Width(label), c.Min.X+2)
	}
	if !r.Gate {
		fill(c, alarmed, x-1, c.Min.Y+1, x+style.Width(label)+1, c.Max.Y-1)
		style = coloured(style, alarm)
	}
	write(c, style, text.XLeft, x, c.Center().Y, label)
}
