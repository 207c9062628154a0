package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Page is what a figure is drawn on. A zero field takes its default, so the zero
// Page is that of a notebook: 8.5 inches wide, with 10-point text.
type Page struct {
	// Width and Height are in inches. Without a Height, the figure takes what it needs.
	Width, Height float64
	// DPI is the pixels to an inch of a PNG; 144 by default.
	DPI int
	// Font is "sans", which has Arial's metrics and is the default, or "serif", which has Times's.
	Font string
	// FontSize is that of legends and axis labels, in points. Other text, marks and
	// lines grow with it.
	FontSize float64
	// Bare leaves out the title and the notes, for a figure that gets a caption
	// of its own. [Figure.Caption] has their words.
	Bare bool
}

// Column is one column of a two-column journal.
func Column() Page { return Page{Width: 3.5, DPI: 600, FontSize: 8} }

// TwoColumns is the width of both columns of a journal.
func TwoColumns() Page { return Page{Width: 7.16, DPI: 600, FontSize: 8} }

// Slide fills a 16:9 slide; as a PNG it has 1920×1080 pixels.
func Slide() Page { return Page{Width: 40.0 / 3, Height: 7.5, DPI: 144, FontSize: 16} }

// ErrTooSmall says that a figure cannot be drawn legibly on its page.
var ErrTooSmall = errors.New("the page is too small for this chart")

// On sets the figure's page, and returns the figure. A fault in the page is
// reported when the figure is written.
func (f *Figure) On(page Page) *Figure {
	f.page = page
	return f
}

const (
	pageWidth vg.Length = 8.5 * vg.Inch
	// maxPixels bounds a PNG, which takes four bytes of memory for each.
	maxPixels = 200e6
)

var fontVariants = map[string]font.Variant{"sans": "Sans", "serif": "Serif"}

func (p Page) withDefaults() Page {
	p.Width, p.DPI = cmp.Or(p.Width, float64(pageWidth/vg.Inch)), cmp.Or(p.DPI, pictureDPI)
	p.Font, p.FontSize = cmp.Or(p.Font, "sans"), cmp.Or(p.FontSize, float64(bodyText.Font.Size))
	return p
}

// Validate reports a field that is out of range.
func (p Page) Validate() error {
	within := func(name string, value, least, most float64, unit string) error {
		if value == 0 || (value >= least && value <= most) {
			return nil
		}
		return fmt.Errorf("the page's %s is %.4g %s; give from %g to %g", name, value, unit, least, most)
	}
	if _, known := fontVariants[p.withDefaults().Font]; !known {
		return fmt.Errorf("unknown font %q; choose sans or serif", p.Font)
	}
	return cmp.Or(within("width", p.Width, 1, 100, "inches"), within("height", p.Height, 0.5, 100, "inches"),
		within("resolution", float64(p.DPI), 50, 2400, "dots to an inch"), within("font size", p.FontSize, 4, 72, "points"))
}

// zoom is the size on the page of a point of the layout. Every chart is laid out
// with 10-point text, and then scaled as a whole.
func (p Page) zoom() float64 { return p.pixelsPerInch() / float64(p.DPI) }

// pixelsPerInch is the resolution of the layout, which a PNG needs to be whole.
func (p Page) pixelsPerInch() float64 {
	return math.Round(float64(p.DPI) * p.FontSize / float64(bodyText.Font.Size))
}

// screenWidth is the page's true width on a screen, in CSS pixels.
func (p Page) screenWidth() int { return int(math.Round(p.withDefaults().Width * screenDPI)) }

// laidOut converts inches on the page to a length in the layout, and inches does the reverse.
func (p Page) laidOut(inches float64) vg.Length { return vg.Length(inches/p.zoom()) * vg.Inch }
func (p Page) inches(length vg.Length) float64  { return float64(length/vg.Inch) * p.zoom() }

// sheet is a canvas that knows its page.
type sheet struct {
	vg.Canvas
	page Page
}

// inFont gives a style the page's font. A chart may measure its labels in the
// default font, which is the wider.
func (p Page) inFont(style text.Style) text.Style {
	style.Font.Variant = fontVariants[p.Font]
	return style
}

// pageOf finds the sheet under a canvas, which gonum/plot may have wrapped.
func pageOf(c draw.Canvas) Page {
	if inner, wrapped := c.Canvas.(draw.Canvas); wrapped {
		return pageOf(inner)
	}
	return c.Canvas.(sheet).page
}
