package qrlib

import (
	"fmt"
	"strings"
)

// printedSide is the most matrices, rows or columns that a batch prints.
const printedSide = 10

// String prints the matrices to six digits, leaving out the middle of a large
// batch or matrix.
func (b *Batch[T]) String() string {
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
		parts = append(parts, b.formatMatrix(matrix))
	}
	return strings.Join(parts, "\n\n")
}

func (b *Batch[T]) formatMatrix(matrix int) string {
	rows, columns := printedIndices(b.M), printedIndices(b.N)
	lines := make([]string, len(rows))
	cells := make([]string, len(rows))
	for _, j := range columns {
		width := 1
		for at, i := range rows {
			cells[at] = "…"
			if i >= 0 && j >= 0 {
				cells[at] = fmt.Sprintf("%.6g", b.At(matrix, i, j)+0) // adding zero turns −0 into 0
				width = max(width, len(cells[at]))
			}
		}
		for at := range lines {
			lines[at] += fmt.Sprintf(" %*s", width, cells[at])
		}
	}
	for at, line := range lines {
		lines[at] = "[" + line[1:] + "]"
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
