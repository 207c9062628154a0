package plots

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const lineHeight vg.Length = 14

// band is one horizontal strip of a figure.
type band struct {
	height vg.Length
	paint  func(draw.Canvas)
}

// layout is a figure fitted to its page, as bands from the top down.
type layout struct {
	page          Page
	width, height vg.Length
	margin        vg.Length
	bands         []band
}

func (l *layout) add(height vg.Length, paint func(draw.Canvas)) {
	l.bands, l.height = append(l.bands, band{height, paint}), l.height+height
}

func (l *layout) bodyWidth() vg.Length { return l.width - 2*l.margin }

func (f *Figure) layOut() (*layout, error) {
	if err := f.page.Validate(); err != nil {
		return nil, err
	}
	page := f.page.withDefaults()
	l := &layout{page: page, width: page.laidOut(page.Width), margin: 12}
	if page.Bare || l.width < pageWidth*2/3 { // it will stand within a document's own margins
		l.margin = 3
	}
	l.height = 2 * l.margin
	if least := cmp.Or(f.least.X, 180) + 2*l.margin; l.width < min(least, pageWidth) {
		return nil, l.tooSmall("width", min(least, pageWidth))
	}
	if !page.Bare {
		l.addHeading(f)
	}
	if f.Empty() {
		l.addParagraph(bodyText, 60, "There are no data to draw.")
		return l, nil
	}
	l.addLegend(f.legend)
	l.add(6, nil)
	height, least := f.heights(l.bodyWidth())
	if page.Height > 0 {
		if height = page.laidOut(page.Height) - l.height; height < least {
			return nil, l.tooSmall("height", l.height+least)
		}
	}
	l.add(height, f.body)
	return l, nil
}

func (l *layout) tooSmall(side string, least vg.Length) error {
	return fmt.Errorf("%w: with %g-point text it needs a %s of %.1f inches; or draw fewer cases", ErrTooSmall, l.page.FontSize, side, math.Ceil(10*l.page.inches(least))/10)
}

// heights gives the body's own height at a width, and the least that it can do with.
func (f *Figure) heights(width vg.Length) (own, least vg.Length) {
	switch {
	case f.heightAt != nil:
		return f.heightAt(width), f.heightAt(width)
	case f.least.Y > 0:
		return f.height, min(f.least.Y, f.height)
	}
	return min(cmp.Or(f.height, 270), 0.7*width), 110
}

func (l *layout) addHeading(f *Figure) {
	l.addParagraph(titleText, 20, f.title)
	for _, note := range f.notes {
		l.addParagraph(noteText, lineHeight-1, note)
	}
	if f.stored {
		l.addParagraph(coloured(boldText, recorded), lineHeight-1, f.source)
	} else {
		l.addParagraph(noteText, lineHeight-1, f.source)
	}
	l.add(5, nil)
}

func (l *layout) addParagraph(style text.Style, height vg.Length, words string) {
	const maxLines = 10
	for _, line := range wrap(l.page.inFont(style), words, l.bodyWidth(), maxLines) {
		l.add(height, func(c draw.Canvas) { write(c, style, text.XLeft, c.Min.X, c.Center().Y, line) })
	}
}

// addLegend flows the legend over as many lines as it needs.
func (l *layout) addLegend(entries []legendEntry) {
	const gap, space = 14, 4
	style := l.page.inFont(bodyText)
	for len(entries) > 0 {
		var line []legendEntry
		var starts []vg.Length
		for x := vg.Length(0); len(entries) > 0; entries = entries[1:] {
			sample := entries[0].mark.width() + space
			name := shorten(style, entries[0].name, l.bodyWidth()-sample)
			end := x + sample + style.Width(name)
			if end > l.bodyWidth() && len(line) > 0 {
				break
			}
			line, starts = append(line, legendEntry{name, entries[0].mark}), append(starts, x)
			x = end + gap
		}
		l.add(lineHeight+1, func(c draw.Canvas) {
			for i, entry := range line {
				x, y := c.Min.X+starts[i], c.Center().Y
				entry.mark.draw(c, vg.Point{X: x + entry.mark.width()/2, Y: y})
				write(c, style, text.XLeft, x+entry.mark.width()+space, y, entry.name)
			}
		})
	}
}

// paint draws on a canvas whose unit is the layout's.
func (l *layout) paint(canvas vg.Canvas) {
	c := draw.NewCanvas(sheet{canvas, l.page}, l.width, l.height)
	fill(c, paper, 0, 0, l.width, l.height)
	top := l.height - l.margin
	for _, b := range l.bands {
		if b.paint != nil {
			b.paint(area(c, l.margin, top-b.height, l.width-l.margin, top))
		}
		top -= b.height
	}
}

// drawVector draws on a new canvas of the page's size.
func drawVector[C vg.Canvas](l *layout, newCanvas func(width, height vg.Length) C) C {
	zoom := l.page.zoom()
	canvas := newCanvas(l.width*vg.Length(zoom), l.height*vg.Length(zoom))
	canvas.Scale(zoom, zoom)
	l.paint(canvas)
	return canvas
}

// area is the part of the canvas within these edges.
func area(c draw.Canvas, left, bottom, right, top vg.Length) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
	return c
}
