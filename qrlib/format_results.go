package qrlib

import (
	"fmt"
	"strconv"
	"strings"
)

// String says how the batch was factored, and prints R. After pivoting it also
// gives each matrix's rank and order of columns.
func (f *Factorization[T]) String() string {
	if f == nil || f.H.Validate() != nil {
		return "no factorization"
	}
	text := f.heading() + "\nR\n" + f.R().String()
	if f.Perm != nil {
		text += "\n" + formatTable(f.pivotRows())
	}
	return text
}

func (f *Factorization[T]) heading() string {
	text := "QR of " + f.H.shapeAndType()
	if f.Variant() != "" { // one built by hand has none
		text += fmt.Sprintf(" on %s: variant %s, precision %s", f.Device().Name(), f.Variant(), f.Precision())
	}
	return text
}

func (f *Factorization[T]) pivotRows() [][]string {
	return rowsByMatrix([]string{"rank", "columns"}, min(len(f.Perm), len(f.Rank)), func(i int) []string {
		return []string{strconv.Itoa(f.Rank[i]), printedList("%d", f.Perm[i])}
	})
}

// String prints X and then the report.
func (s Solution[T]) String() string { return "X\n" + s.X.String() + "\n" + s.Report.String() }

// String prints a line for each system, and then the warnings.
func (r Report) String() string {
	return strings.Join(append([]string{formatTable(r.printedRows())}, r.printedWarnings()...), "\n")
}

func (r Report) printedRows() [][]string {
	return rowsByMatrix([]string{"rank", "condition", "residual"}, min(len(r.Rank), len(r.Condition), len(r.Residual)), func(i int) []string {
		return []string{strconv.Itoa(r.Rank[i]), fmt.Sprintf("%.3g", r.Condition[i]), printedList("%.3g", r.Residual[i])}
	})
}

func (r Report) printedWarnings() (lines []string) {
	for _, w := range r.Warnings[:min(len(r.Warnings), printedSide)] {
		lines = append(lines, "warning: "+w.String())
	}
	if more := len(r.Warnings) - printedSide; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more %s", more, plural(more, "warning")))
	}
	return lines
}

// rowsByMatrix gives a header, and a numbered row for each matrix that is printed.
func rowsByMatrix(header []string, matrices int, cells func(matrix int) []string) [][]string {
	rows := [][]string{append([]string{"matrix"}, header...)}
	for _, i := range printedIndices(matrices) {
		if i < 0 {
			rows = append(rows, append([]string{"…"}, make([]string, len(header))...))
			continue
		}
		rows = append(rows, append([]string{strconv.Itoa(i)}, cells(i)...))
	}
	return rows
}

func printedList[E any](format string, values []E) string {
	var words []string
	for _, i := range printedIndices(len(values)) {
		if i < 0 {
			words = append(words, "…")
			continue
		}
		words = append(words, fmt.Sprintf(format, values[i]))
	}
	return strings.Join(words, ", ")
}
