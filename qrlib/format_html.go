package qrlib

import (
	"fmt"
	"html"
	"strings"
)

// HTML gives what [Batch.String] prints as tables, side by side, for a notebook.
func (b *Batch[T]) HTML() string {
	if b.Validate() != nil || len(b.Data) == 0 {
		return paragraph(b.String())
	}
	return paragraph(b.shapeAndType()) + b.matrixTables("matrix")
}

// HTML gives what [Factorization.String] prints as tables, for a notebook.
func (f *Factorization[T]) HTML() string {
	if f == nil || f.H.Validate() != nil {
		return paragraph(f.String())
	}
	text := paragraph(f.heading()) + f.R().matrixTables("R")
	if f.Perm != nil {
		text += headedTable(f.pivotRows())
	}
	return text
}

// HTML gives what [Solution.String] prints as tables, for a notebook.
func (s Solution[T]) HTML() string {
	if s.X.Validate() != nil {
		return paragraph(s.X.String())
	}
	text := s.X.matrixTables("X") + headedTable(s.printedRows())
	for _, warning := range s.printedWarnings() {
		text += paragraph(warning)
	}
	return text
}

// matrixTables heads each matrix with the name and its index.
func (b *Batch[T]) matrixTables(name string) string {
	var text strings.Builder
	text.WriteString(`<div style="display:flex;flex-wrap:wrap;gap:0 2em;align-items:center">`)
	for _, matrix := range printedIndices(b.Batch) {
		if matrix < 0 {
			text.WriteString(paragraph("…"))
			continue
		}
		fmt.Fprintf(&text, `<table style="margin-left:0;margin-right:0"><caption style="white-space:nowrap">%s %d</caption>%s</table>`, name, matrix, tableRows("td", b.printedCells(matrix, entryFormat)))
	}
	return text.String() + "</div>"
}

func headedTable(rows [][]string) string {
	return "<table><thead>" + tableRows("th", rows[:1]) + "</thead>" + tableRows("td", rows[1:]) + "</table>"
}

func tableRows(tag string, rows [][]string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString("<tr>")
		for _, cell := range row {
			fmt.Fprintf(&text, `<%s style="text-align:right">%s</%[1]s>`, tag, html.EscapeString(cell))
		}
		text.WriteString("</tr>")
	}
	return text.String()
}

func paragraph(text string) string { return "<p>" + html.EscapeString(text) + "</p>" }
