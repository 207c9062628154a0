package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Style says how a series is drawn.
type Style int

// The styles of a series.
const (
	Line   Style = iota // a line, with marks if its points are few
	Points              // marks alone
	Guide               // a dashed line, such as a bound; grey, or red if it is named "gate"
	Arrow               // a line with a head; it gives both axes the same unit
)

// Series is a named list of points. One named after a variant or a precision
// has that one's colour. Without X, the points are at 1, 2, 3, …
type Series struct {
	Name  string
	X, Y  []float64
	Style Style
}

// Add appends a point.
func (s *Series) Add(x, y float64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// Lines draws any series against two axes.
func Lines(title string, x, y Axis, series ...Series) *Figure {
	f := &Figure{title: title}
	series = first(f, append([]Series{}, series...), maxSeries, "series")
	var xs, ys []float64
	var looks []mark
	var arrows bool
	for i := range series {
		s := &series[i]
		if s.X == nil {
			for k := range s.Y {
				s.X = append(s.X, float64(k+1))
			}
		}
		count := min(len(s.X), len(s.Y))
		s.X, s.Y = s.X[:count], s.Y[:count]
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		arrows = arrows || s.Style == Arrow
		looks = append(looks, s.look(i))
		if s.Name != "" {
			f.legend = append(f.legend, legendEntry{s.Name, looks[i]})
		}
	}
	if len(xs) == 0 {
		return f
	}
	f.body = func(c draw.Canvas) {
		across, up := fit(x, xs), fit(y, ys)
		if arrows && !x.Log && !y.Log {
			across, up = sameUnit(c, across, up)
		} else {
			across.tickAt(xs, c.Size().X)
		}
		within := newFrame(c, across, up)
		within.grid()
		for i, s := range series {
			within.stagger = 3 * vg.Length(i%3-min(len(series)-1, 1))
			s.draw(within, looks[i])
		}
	}
	return f
}

func (s Series) look(i int) mark {
	switch {
	case s.Style == Guide && s.Name == "gate":
		return mark{alarm, dash}
	case s.Style == Guide:
		return mark{muted, dash}
	}
	return markOf(s.Name, i)
}

// sameUnit widens one of two linear scales until a circle would look round.
func sameUnit(c draw.Canvas, x, y scale) (scale, scale) {
	size := c.Size()
	const axisWidth = 46
	aspect := float64((size.X - axisWidth) / (size.Y - axisHeight))
	span := max(x.max-x.min, (y.max-y.min)*aspect)
	stretch := func(s scale, span float64) scale {
		middle := (s.min + s.max) / 2
		s.min, s.max = middle-span/2, middle+span/2
		s.ticks = linearTicks(s.min, s.max)
		return s
	}
	return stretch(x, span), stretch(y, span/aspect)
}

// pieces places the points, in runs that a failure breaks.
func (s Series) pieces(f frame) (pieces [][]vg.Point) {
	for i := range s.X {
		if failed(s.X[i]) || failed(s.Y[i]) {
			pieces = append(pieces, nil)
			continue
		}
		if len(pieces) == 0 {
			pieces = append(pieces, nil)
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], f.at(s.X[i], s.Y[i]))
	}
	return pieces
}

func (s Series) draw(f frame, look mark) {
	for _, piece := range s.pieces(f) {
		switch {
		case len(piece) < 2 || s.Style == Points:
		case s.Style == Guide:
			f.StrokeLines(dashed(look.colour), piece)
		case s.Style == Arrow:
			drawArrow(f.Canvas, look.colour, 1, piece)
		default:
			f.StrokeLines(solid(look.colour, 1.6), piece)
		}
	}
	const fewPoints = 40
	for i := range s.X {
		if s.Style == Points || (s.Style == Line && (len(s.X) <= fewPoints || failed(s.Y[i]))) {
			f.point(look, s.X[i], s.Y[i])
		}
	}
}

// drawArrow draws a line with a head, at a multiple of the usual size.
func drawArrow(c draw.Canvas, colour color.RGBA, size float64, points []vg.Point) {
	last := len(points) - 1
	tip, along := points[last], points[last].Sub(points[last-1])
	sin, cos := math.Sincos(math.Atan2(float64(along.Y), float64(along.X)))
	base := tip.Sub(vg.Point{X: vg.Length(11 * size * cos), Y: vg.Length(11 * size * sin)})
	barb := vg.Point{X: vg.Length(-4 * size * sin), Y: vg.Length(4 * size * cos)}
	c.StrokeLines(solid(colour, vg.Length(2*size)), append(points[:last:last], base))
	c.FillPolygon(colour, []vg.Point{tip, base.Add(barb), base.Sub(barb)})
}
