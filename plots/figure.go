package plots

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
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
	page   Page

	body   func(draw.Canvas) // nil if there are no data
	height vg.Length         // of the body, on a page that sets none
	// least is the smallest legible body. Without it, the body is a pair of axes
	// that keeps its proportions on a narrow page.
	least vg.Point
	// heightAt replaces height in a body whose height follows from its width.
	heightAt func(width vg.Length) vg.Length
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

// Caption gives all the words above the legend: the title, the notes and the source.
func (f *Figure) Caption() string {
	var sentences []string
	for _, line := range slices.Concat([]string{f.title}, f.notes, []string{f.source}) {
		if line != "" {
			sentences = append(sentences, strings.TrimSuffix(line, ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// first keeps at most limit items, and notes on the figure what it drops.
func first[T any](f *Figure, items []T, limit int, what string) []T {
	if len(items) > limit {
		f.Noted(fmt.Sprintf("Only the first %d of %d %s are drawn.", limit, len(items), what))
		return items[:limit]
	}
	return items
}

// setRows sizes a body that is a row for each name over an axis. The data need
// some width beside the names.
func (f *Figure) setRows(names []string, height, leastHeight, leastWidth vg.Length) {
	rows := vg.Length(len(names))
	f.height = axisHeight + height*rows
	f.least = vg.Point{X: min(widest(noteText, names), labelWidth) + leastWidth, Y: axisHeight + leastHeight*rows}
}
