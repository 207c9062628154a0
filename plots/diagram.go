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
	f := &Figure{title: title}
	boxes = slices.DeleteFunc(slices.Clone(boxes), func(b Box) bool {
		return b.Rows.Lo < 0 || b.Columns.Lo < 0 || b.Rows.Hi <= b.Rows.Lo || b.Columns.Hi <= b.Columns.Lo
	})
	var rows, columns int
	groups = slices.Clone(groups)
	for _, b := range boxes {
		rows, columns = max(rows, b.Rows.Hi), max(columns, b.Columns.Hi)
		if b.Group != "" {
			groups = appendNew(groups, b.Group)
		}
	}
	if len(boxes) == 0 {
		return f
	}
	colours := map[string]color.RGBA{}
	for i, group := range groups {
		colours[group] = blend([]color.RGBA{sky, pink, olive, rule, orange, green}[i%6], paper, 0.45)
		if len(f.legend) < maxSeries && slices.ContainsFunc(boxes, func(b Box) bool { return b.Group == group }) {
			f.legend = append(f.legend, legendEntry{group, mark{colours[group], swatch}})
		}
	}
	f.height = 19 * vg.Length(min(rows, maxRows))
	f.least = vg.Point{X: 180, Y: f.height}
	f.body = func(c draw.Canvas) {
		for _, b := range boxes {
			within := area(c, c.X(float64(b.Columns.Lo)/float64(columns))+0.7, c.Y(1-float64(b.Rows.Hi)/float64(rows))+0.7,
				c.X(float64(b.Columns.Hi)/float64(columns))-0.7, c.Y(1-float64(b.Rows.Lo)/float64(rows))-0.7)
			b.draw(within, colours[b.Group])
		}
	}
	return f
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
