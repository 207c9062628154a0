package plots

import (
	"cmp"
	"fmt"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	pageWidth  vg.Length = 8.5 * vg.Inch
	margin     vg.Length = 12
	bodyWidth            = pageWidth - 2*margin
	lineHeight vg.Length = 14
	// labelWidth bounds the name of a row or a series.
	labelWidth vg.Length = 190
	// maxRows and maxSeries keep a chart of a huge sweep legible. It says what it left out.
	maxRows   = 72
	maxSeries = 36
)

// Figure is a finished chart: a title, notes and a legend above the data.
type Figure struct {
	title  string
	source string // the device that the data come from
	stored bool   // they were recorded, and not measured just now
	notes  []string
	legend []legendEntry

	height vg.Length         // of the body
	body   func(draw.Canvas) // nil if there are no data
}

type legendEntry struct {
	name string
	mark mark
}

// Titled replaces the title, and returns the figure.
func (f *Figure) Titled(title string) *Figure {
	f.title = title
	return f
}

// Noted adds a line under the title, and returns the figure.
func (f *Figure) Noted(note string) *Figure {
	f.notes = append(f.notes, note)
	return f
}

// Empty reports whether there was nothing to draw.
func (f *Figure) Empty() bool { return f.body == nil }

// String gives the title and the source of the data.
func (f *Figure) String() string {
	if f.source == "" {
		return f.title
	}
	return f.title + ". " + f.source
}

// first keeps at most limit items, and notes on the figure what it drops.
func first[T any](f *Figure, items []T, limit int, what string) []T {
	if len(items) > limit {
		f.Noted(fmt.Sprintf("Only the first %d of %d %s are drawn.", limit, len(items), what))
		return items[:limit]
	}
	return items
}

// band is one horizontal strip of a figure.
type band struct {
	height vg.Length
	paint  func(draw.Canvas)
}

func (f *Figure) bands() []band {
	var bands []band
	paragraph := func(style text.Style, height vg.Length, words string) {
		for _, line := range wrap(style, words, bodyWidth) {
			bands = append(bands, band{height, func(c draw.Canvas) { write(c, style, text.XLeft, c.Min.X, c.Center().Y, line) }})
		}
	}
	paragraph(titleText, 20, f.title)
	for _, note := range f.notes {
		paragraph(noteText, lineHeight-1, note)
	}
	if f.stored {
		paragraph(coloured(boldText, recorded), lineHeight-1, f.source)
	} else {
		paragraph(noteText, lineHeight-1, f.source)
	}
	bands = append(bands, band{height: 5})
	if f.Empty() {
		paragraph(bodyText, 60, "There are no data to draw.")
		return bands
	}
	bands = append(bands, f.legendBands()...)
	return append(bands, band{height: 6}, band{cmp.Or(f.height, 270), f.body})
}

// legendBands flows the legend over as many lines as it needs.
func (f *Figure) legendBands() []band {
	const sample, gap = 16, 14
	var bands []band
	for entries := f.legend; len(entries) > 0; {
		var line []legendEntry
		var starts []vg.Length
		for x := vg.Length(0); len(entries) > 0; entries = entries[1:] {
			name := shorten(bodyText, entries[0].name, bodyWidth-sample)
			end := x + sample + bodyText.Width(name)
			if end > bodyWidth && len(line) > 0 {
				break
			}
			line, starts = append(line, legendEntry{name, entries[0].mark}), append(starts, x)
			x = end + gap
		}
		bands = append(bands, band{lineHeight + 1, func(c draw.Canvas) {
			for i, entry := range line {
				x, y := c.Min.X+starts[i], c.Center().Y
				entry.mark.draw(c, vg.Point{X: x + 6, Y: y})
				write(c, bodyText, text.XLeft, x+sample, y, entry.name)
			}
		}})
	}
	return bands
}

// render draws the figure on a canvas of the size that it needs.
func render[C vg.CanvasSizer](f *Figure, newCanvas func(width, height vg.Length) C) C {
	bands := f.bands()
	height := 2 * margin
	for _, b := range bands {
		height += b.height
	}
	canvas := newCanvas(pageWidth, height)
	c := draw.New(canvas)
	fill(c, paper, 0, 0, pageWidth, height)
	top := height - margin
	for _, b := range bands {
		if b.paint != nil {
			b.paint(area(c, margin, top-b.height, pageWidth-margin, top))
		}
		top -= b.height
	}
	return canvas
}

// area is the part of the canvas within these edges.
func area(c draw.Canvas, left, bottom, right, top vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
	return c
}
