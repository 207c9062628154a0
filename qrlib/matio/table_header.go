package matio

import (
	"slices"
	"strconv"
	"strings"
)

// findRows sets aside what is above and below the numbers. The danger is to take
// a damaged row for a title, so a line that could be either is an error.
func (t *table) findRows() error {
	if t.skipRows >= 0 {
		return nil
	}
	first := t.firstRow()
	if first < 0 {
		return t.explainNoRows()
	}
	above, width := t.rows[:first], count(t.cells(t.rows[first]), isFilled)
	t.rows = t.rows[first:]
	t.dropFooter(width)
	if len(above) == 0 {
		return t.checkNumberedHeader()
	}

	nearest := above[len(above)-1]
	if err := t.readHeader(nearest, width); err != nil {
		return err
	}
	// One column has no width to tell a row by, but a number below a heading is one.
	if width == 1 && len(above) > 1 && slices.ContainsFunc(strings.Fields(nearest.text), isNumber) {
		return t.explainDamaged(nearest, nearest)
	}
	named := t.labels == 1 // whether a header stands between a line and the rows
	for _, l := range slices.Backward(above) {
		cells := t.cells(l)
		if (l != nearest || t.labels == 0) && resemblesRow(cells, width, named) {
			return t.explainDamaged(l, nearest)
		}
		named = named || count(cells, isName) >= width
	}
	if len(above) == 1 {
		t.note("took line %d for a header: %s", nearest.number, quote(nearest.text))
	} else {
		t.note("took lines %d to %d for a header", above[0].number, nearest.number)
	}
	return nil
}

// firstRow finds the first line of numbers, or of a name and numbers under a
// header. It returns -1 if there is none.
func (t *table) firstRow() int {
	first := slices.IndexFunc(t.rows, func(l line) bool { return allNumbers(t.cells(l)) })
	if first >= 0 {
		// This is how pandas heads the columns of a plain array: ",0,1,2".
		cells, rest := t.cells(t.rows[first]), t.rows[first+1:]
		if cells[0] == "" && countsFrom(0, cells[1:]) && len(rest) > 0 && t.hasLabels(rest) {
			first++
		}
		return first
	}
	first = slices.IndexFunc(t.rows, func(l line) bool { return allNumbers(t.cells(l)[1:]) })
	if first > 0 && t.hasLabels(t.rows[first:]) {
		header, width := t.cells(t.rows[first-1]), len(t.cells(t.rows[first]))
		if len(header) == width || len(header) == width-1 {
			return first
		}
	}
	return -1
}

// hasLabels reports whether the first cells of the rows are all names, or count
// from 0 or 1.
func (t *table) hasLabels(rows []line) bool {
	labels := make([]string, len(rows))
	for i, l := range rows {
		labels[i] = t.cells(l)[0]
	}
	return count(labels, isName) == len(labels) || countsFrom(0, labels) || countsFrom(1, labels)
}

func countsFrom(start int, cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

// readHeader learns from the line above the rows whether they start with labels.
func (t *table) readHeader(l line, width int) error {
	header, cells := t.cells(l), t.cells(t.rows[0])
	names := count(header, isFilled)
	if len(header) == len(cells) {
		t.header = header
	}
	switch {
	case isName(cells[0]):
		t.labels = 1
	case cells[0] != "" && header[0] == "" && names == width-1 && len(header) == len(cells): // pandas, R's write.csv
		if t.labels = 1; !t.hasLabels(t.rows) {
			return l.errorf("the first column has no name, so it may be an index; remove it, or keep it with --skip-rows %d", l.number)
		}
	case len(header) == width-1 && t.hasLabels(t.rows): // R's write.table, or a title of so many words
		if text := t.rows[0].text; strings.HasPrefix(text, `"`) && strings.Count(text, `"`) == 2 {
			t.labels = 1
		} else if len(t.rows) > 2 && names > 1 {
			return l.errorf("the header has %s for %d columns, so the first may be an index; remove it, or keep it with --skip-rows %d", plural(names, "name"), width, l.number)
		}
	case t.delimiter != ' ' && names > 1 && len(header) == names && names != width && names != len(cells) && !strings.Contains(l.text, string(t.delimiter)+" "):
		return l.errorf("the header has %d names, but line %d has %s (if this line is a title, use --skip-rows %d)", names, t.rows[0].number, plural(width, "value"), l.number)
	}
	if t.labels == 1 {
		t.note("took the first column for the labels of the rows")
	}
	return nil
}

// resemblesRow reports whether a line that is not all numbers may still be a row
// of the matrix. Above a header it takes more to think so.
func resemblesRow(cells []string, width int, aboveHeader bool) bool {
	filled, numbers := count(cells, isFilled), count(cells, isNumber)
	if aboveHeader {
		return filled == width && 2*numbers > width && !isName(cells[0])
	}
	return 2*numbers > filled || (filled == width && count(cells, isName) < filled)
}

// dropFooter sets aside closing remarks: lines of words, fewer than a row has.
func (t *table) dropFooter(width int) {
	end := len(t.rows)
	for ; end > 1; end-- {
		cells := t.cells(t.rows[end-1])
		if names := count(cells, isName); names != count(cells, isFilled) || names >= width || !isNumber(t.cells(t.rows[0])[0]) {
			break
		}
	}
	if end < len(t.rows) {
		t.note("took the text from line %d on for a footer", t.rows[end].number)
		t.rows = t.rows[:end]
	}
}

// checkNumberedHeader refuses a first row of 0, 1, 2… over rows that all have
// fractions, which is what pandas writes for unnamed columns.
func (t *table) checkNumberedHeader() error {
	if cells := t.cells(t.rows[0]); len(cells) < 2 || len(t.rows) < 2 || !countsFrom(0, cells) {
		return nil
	}
	for _, l := range t.rows[1:] {
		if slices.ContainsFunc(t.cells(l), func(cell string) bool { return !strings.ContainsAny(cell, ".,eE") }) {
			return nil
		}
	}
	first := t.rows[0]
	return first.errorf("%s may be column numbers or a row; use --skip-rows %d to drop it, or --skip-rows %d to keep it", quote(first.text), first.number, first.number-1)
}

// explainDamaged names the first cell that keeps a line from being a row.
func (t *table) explainDamaged(l, lastAbove line) error {
	for j, cell := range t.cells(l) {
		if cell != "" && !isNumber(cell) {
			return l.errorf("column %d: %w (if this line is a header, use --skip-rows %d)", j+1, badNumber(cell, errNotNumber), lastAbove.number)
		}
	}
	return l.errorf("%s is not a row of numbers", quote(l.text))
}

// explainNoRows blames the first line with a digit outside a name, if there is one.
func (t *table) explainNoRows() error {
	for _, l := range t.rows {
		if cells := t.cells(l); count(cells, isName) < count(cells, isFilled) {
			for j, cell := range cells {
				if cell != "" && !isNumber(cell) {
					return l.errorf("column %d: %w, and no line holds only numbers", j+1, badNumber(cell, errNotNumber))
				}
			}
		}
	}
	return t.rows[0].errorf("%s is not a row of numbers, and the file has none", quote(t.rows[0].text))
}
