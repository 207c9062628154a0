package main

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/plots"
)

var pictureFormats = []string{"png", "svg", "pdf"}

// pictureFormat is the format that a path's extension names, if it names one.
func pictureFormat(path string) (format string, known bool) {
	format = strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return format, slices.Contains(pictureFormats, format)
}

// pageFlags say how a chart is presented: a standard page, and changes to it.
type pageFlags struct {
	name, title string
	changes     plots.Page
}

func (f *pageFlags) addPageFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.name, f.changes.Font = "screen", "sans"
	flags.StringVar(&f.title, "title", "", "title in place of each chart's own")
	choiceFlag(cmd, &f.name, "page", "size, resolution and font size to start from", "screen", "column", "two-columns", "slide")
	flags.Var((*inches)(&f.changes.Width), "width", "width of a chart, such as 3.5in, 89mm, 8.9cm or 252pt")
	flags.Var((*inches)(&f.changes.Height), "height", "height of a chart (default what it needs)")
	flags.IntVar(&f.changes.DPI, "dpi", 0, "pixels to an inch of a PNG")
	choiceFlag(cmd, &f.changes.Font, "font", "typeface", "sans", "serif")
	flags.Float64Var(&f.changes.FontSize, "font-size", 0, "size of the legend and the axes' labels, in points")
	flags.BoolVar(&f.changes.Bare, "bare", false, "leave out the title and the notes, and print them for a caption")
}

func (f *pageFlags) page() plots.Page {
	standard := map[string]plots.Page{"column": plots.Column(), "two-columns": plots.TwoColumns(), "slide": plots.Slide()}[f.name]
	page := f.changes
	page.Width, page.Height = cmp.Or(page.Width, standard.Width), cmp.Or(page.Height, standard.Height)
	page.DPI, page.FontSize = cmp.Or(page.DPI, standard.DPI), cmp.Or(page.FontSize, standard.FontSize)
	return page
}

func (f *pageFlags) validatePage() error {
	if err := f.page().Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

// present puts a figure on the page. What a bare page leaves out is printed.
func (f *pageFlags) present(cmd *cobra.Command, figure *plots.Figure) *plots.Figure {
	if f.title != "" {
		figure.Titled(f.title)
	}
	if f.changes.Bare {
		notef(cmd, "caption: %s", figure.Caption())
	}
	return figure.On(f.page())
}

// inches is a flag that takes a length with its unit.
type inches float64

func (l *inches) Type() string   { return "length" }
func (l *inches) String() string { return strconv.FormatFloat(float64(*l), 'g', -1, 64) }

func (l *inches) Set(text string) error {
	unit := 1.0
	for suffix, perInch := range map[string]float64{"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			text, unit = number, perInch
			break
		}
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || value <= 0 {
		return errors.New("give a positive length, such as 3.5in, 89mm, 8.9cm or 252pt")
	}
	*l = inches(value / unit)
	return nil
}
