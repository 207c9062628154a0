package plots

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib"
)

// Box is a rectangle of a [Diagram], over whole rows and columns of its grid.
type Box struct {
	Rows, Columns qrlib.Range
	// Group gives the colour and the legend's entry. A box without one is a caption.
	Group string
	Text  string
}

// Diagram draws labelled boxes on a grid that fills the figure's width, such as
// the bits of a number or the parts of a matrix that each warp holds. The
// groups take their colours in the order given, and then in that of the boxes.
func Diagram(title string, groups []string, boxes ...Box) *Figure {
	return Graph(title, groups, boxes, nil)
}

// Edge is an arrow of a [Graph], between the boxes with these indices.
type Edge struct{ From, To int }

// Graph is a [Diagram] with arrows, such as a tree or the dependencies of some steps.
// Leave empty rows or columns for them. An edge that lacks a box is left out.
func Graph(title string, groups []string, boxes []Box, edges []Edge) *Figure {
	f := &Figure{title: title}
	var rows, columns int
	var used []string
	drawn := slices.DeleteFunc(slices.Clone(boxes), Box.empty)
	for _, b := range drawn {
		rows, columns, used = max(rows, b.Rows.Hi), max(columns, b.Columns.Hi), appendNew(used, b.Group)
	}
	if len(drawn) == 0 {
		return f
	}
	colours := f.colourGroups(groups, used)
	f.height = 19 * vg.Length(min(rows, maxRows))
	f.least = vg.Point{X: 180, Y: f.height}
	exists := func(i int) bool { return i >= 0 && i < len(boxes) && !boxes[i].empty() }
	f.body = func(c draw.Canvas) {
		place := func(b Box) draw.Canvas {
			return area(c, c.X(float64(b.Columns.Lo)/float64(columns))+0.7, c.Y(1-float64(b.Rows.Hi)/float64(rows))+0.7,
				c.X(float64(b.Columns.Hi)/float64(columns))-0.7, c.Y(1-float64(b.Rows.Lo)/float64(rows))-0.7)
		}
		for _, b := range drawn {
			b.draw(place(b), colours[b.Group])
		}
		for _, e := range edges {
			if exists(e.From) && exists(e.To) {
				drawEdge(place(boxes[e.From]), place(boxes[e.To]))
			}
		}
	}
	return f
}

func (b Box) empty() bool {
	return b.Rows.Lo < 0 || b.Columns.Lo < 0 || b.Rows.Hi <= b.Rows.Lo || b.Columns.Hi <= b.Columns.Lo
}

// colourGroups gives a colour to each group, first to those in order, and puts those that are used in the legend.
func (f *Figure) colourGroups(order, used []string) map[string]color.RGBA {
	colours := map[string]color.RGBA{}
	for _, group := range slices.Concat(order, used) {
		if _, done := colours[group]; done || group == "" {
			continue
		}
		colours[group] = blend([]color.RGBA{sky, pink, olive, rule, orange, green}[len(colours)%6], paper, 0.45)
		if len(f.legend) < maxSeries && slices.Contains(used, group) {
			f.legend = append(f.legend, legendEntry{group, mark{colours[group], swatch}})
		}
	}
	return colours
}

// drawEdge joins the sides of two boxes that face each other.
func drawEdge(from, to draw.Canvas) {
	tail, tip := from.Center(), to.Center()
	switch {
	case to.Max.Y < from.Min.Y:
		tail.Y, tip.Y = from.Min.Y, to.Max.Y
	case to.Min.Y > from.Max.Y:
		tail.Y, tip.Y = from.Max.Y, to.Min.Y
	case tip.X > tail.X:
		tail.X, tip.X = from.Max.X, to.Min.X
	default:
		tail.X, tip.X = from.Min.X, to.Max.X
	}
	drawArrow(from, charcoal, 0.55, []vg.Point{tail, tip})
}

func (b Box) draw(c draw.Canvas, colour color.RGBA) {
	const leading = 11
	x, align := c.Min.X, text.XLeft
	if b.Group != "" {
		fill(c, colour, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
		x, align = c.Center().X, text.XCenter
	}
	lines := wrap(smallText, b.Text, max(c.Size().X-10, 14), 4)
	for i, line := range lines {
		write(c, smallText, align, x, c.Center().Y+leading*(vg.Length(len(lines)-1)/2-vg.Length(i)), line)
	}
}
