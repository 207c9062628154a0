package qrlib

import (
	"fmt"
	"strings"
)

// printedSide is the most matrices, rows or columns that a batch prints.
const printedSide = 10

// entryFormat is that of an entry, unless another is asked for.
const entryFormat = "%.6g"

// String prints the matrices to six digits. Of a large batch or matrix it leaves
// out the middle, and gives the shape.
func (b *Batch[T]) String() string { return b.formatEntries(entryFormat) }

// Format makes the verbs of floating-point numbers, such as %.3f and %.17g, apply
// to each entry. With %v and %s the batch prints as [Batch.String] does.
func (b *Batch[T]) Format(to fmt.State, verb rune) {
	format := fmt.FormatString(to, verb)
	switch {
	case strings.ContainsRune("eEfFgG", verb):
		fmt.Fprint(to, b.formatEntries(format))
	case format == "%#v" && b != nil:
		fmt.Fprintf(to, "&%#v", *b)
	default:
		fmt.Fprintf(to, format, b.String())
	}
}

func (b *Batch[T]) formatEntries(format string) string {
	if err := b.Validate(); err != nil {
		return err.Error()
	}
	if len(b.Data) == 0 {
		return "empty batch " + b.Shape.String()
	}
	var parts []string
	for _, matrix := range printedIndices(b.Batch) {
		if matrix < 0 {
			parts = append(parts, "…")
			continue
		}
		parts = append(parts, bracketRows(b.printedCells(matrix, format)))
	}
	text := strings.Join(parts, "\n\n")
	if max(b.Batch, b.M, b.N) > printedSide {
		text += "\n" + b.shapeAndType()
	}
	return text
}

func (b *Batch[T]) shapeAndType() string { return fmt.Sprintf("%v %T", b.Shape, T(0)) }

// printedCells gives the text of the entries of a matrix that are printed.
func (b *Batch[T]) printedCells(matrix int, format string) (rows [][]string) {
	for _, i := range printedIndices(b.M) {
		var row []string
		for _, j := range printedIndices(b.N) {
			cell := "…"
			if i >= 0 && j >= 0 {
				cell = fmt.Sprintf(format, b.At(matrix, i, j)+0) // adding zero turns −0 into 0
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// bracketRows aligns the columns to the right.
func bracketRows(rows [][]string) string {
	lines := make([]string, len(rows))
	for j := range rows[0] {
		width := 0
		for _, row := range rows {
			width = max(width, len([]rune(row[j])))
		}
		for i, row := range rows {
			lines[i] += fmt.Sprintf(" %*s", width, row[j])
		}
	}
	for i, line := range lines {
		lines[i] = "[" + line[1:] + "]"
	}
	return strings.Join(lines, "\n")
}

// printedIndices lists the indices under n to print, with −1 for a gap.
func printedIndices(n int) []int {
	if n > printedSide {
		return []int{0, 1, 2, -1, n - 3, n - 2, n - 1}
	}
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

func plural(count int, noun string) string {
	if count == 1 {
		return noun
	}
	return noun + "s"
}
