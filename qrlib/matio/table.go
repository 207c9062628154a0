package matio

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/internal/hostmem"
)

// A table of text is read under one rule: every line and cell that holds a number
// is in the matrix, or is reported in a note. A file that can mean two things is
// refused, with the option that settles it.
//
// The head of the file decides the layout: the delimiter, the first row and the
// columns. Every line then streams through that layout, and one that does not
// fit it is an error.
type table struct {
	array
	config
	layout
	decimals decimals
	room     int64    // bytes that the values may take
	cells    []string // of the current line

	footer    line  // the first line of words under the rows
	footerErr error // what is wrong with that line, if another row follows it
	skipped   skipped
	octave    octaveFile
	commas    splitNumbers
}

// skipped are the lines under the header that may have stood for missing values.
type skipped struct {
	firstEmptyRow, firstBlank, blanks int
	commentNoted                      bool
}

func parseTable(lines *lineReader, c config) (array, error) {
	t := &table{config: c, room: c.room(), decimals: decimals{mark: c.decimal, given: c.decimal != 0}}
	t.values, t.element = &values{}, npyElements["f8"]
	if err := t.findLayout(lines); err != nil {
		return array{}, err
	}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if err := t.readLine(l); err != nil {
			return array{}, err
		}
	}
	if err := cmp.Or(lines.err(), t.decimals.settle(t.values, t.delimiter), t.commas.err); err != nil {
		return array{}, err
	}
	t.dims = []int{t.values.count / len(t.columns), len(t.columns)}
	t.noteSkipped()
	return t.array, nil
}

func (t *table) readLine(l line) error {
	if l.number <= t.skipRows {
		return nil
	}
	content, comment := t.cutComment(l.text)
	if comment != "" {
		if err := t.passComment(line{l.number, comment}, content == ""); err != nil || content == "" {
			return err
		}
	}
	if l.text = content; l.number <= t.lastAbove {
		return nil
	}
	if isEmptyLine(l.text) {
		return t.passEmptyLine(l)
	}
	t.cells = appendCells(t.cells[:0], l.text, t.delimiter)
	if t.isFooter(l) {
		if t.footerErr == nil {
			t.footer, t.footerErr = l.clone(), t.explainText(l)
		}
		return nil
	}
	if t.footerErr != nil {
		return t.footerErr
	}
	if err := t.checkWidth(l); err != nil {
		return err
	}
	return t.readRow(l)
}

// passEmptyLine keeps count of a line that is blank, or holds only delimiters.
func (t *table) passEmptyLine(l line) error {
	switch s := &t.skipped; {
	case t.width == 1 && l.text == `""`: // how a CSV file tells an empty cell from a blank line
		return l.errorf("column 1 is empty")
	case t.width > 1 && strings.ContainsRune(l.text, t.delimiter):
		s.firstEmptyRow = cmp.Or(s.firstEmptyRow, l.number)
	case len(t.columns) == 1:
		s.firstBlank = cmp.Or(s.firstBlank, l.number)
		s.blanks++
	}
	return nil
}

// isFooter reports whether the current line can be a closing remark: words, and
// fewer than a row has cells.
func (t *table) isFooter(l line) bool {
	filled := count(t.cells, isFilled)
	if t.skipRows >= 0 || filled >= t.filled || l.number == t.first.number {
		return false
	}
	// Where rows hold text too, one that lacks all its values is words as well.
	if t.index >= 0 || t.picks != nil {
		if len(t.cells) >= t.used || (t.delimiter == ' ' && filled == 1) {
			return false
		}
	}
	return count(t.cells, isWords) == filled && strings.Count(l.text, `"`)%2 == 0
}

// checkWidth refuses a row that has more or fewer cells than the first.
func (t *table) checkWidth(l line) error {
	if len(t.cells) >= t.used && count(t.cells[min(t.width, len(t.cells)):], isFilled) == 0 {
		for _, j := range t.margins {
			if j < len(t.cells) && t.cells[j] != "" {
				return t.first.errorf("column %d is empty, but not on line %d%s", j+1, l.number, t.headerHint(t.first))
			}
		}
		return nil
	}
	if err := t.explainText(l); err != nil {
		return err
	}
	hint := ""
	if t.values.count == len(t.columns) {
		hint = t.headerHint(t.first)
	}
	return l.errorf("the rows are ragged: this one has %s and line %d has %d%s", plural(count(t.cells, isFilled), "value"), t.first.number, t.filled, hint)
}

func (t *table) readRow(l line) error {
	if 8*int64(t.values.count+len(t.columns)) > t.room {
		return l.errorf("too large: the rows so far fill the %s of memory that there is", hostmem.Format(float64(t.room)))
	}
	if t.textLabels && startsLikeNumber(t.cells[t.index]) && isNumber(t.cells[t.index]) {
		return l.errorf("column %d holds the number %s among text; if it labels the rows, say --index-column %[1]d", t.index+1, quote(t.cells[t.index]))
	}
	for _, j := range t.columns {
		x, err := t.decimals.read(line{l.number, t.cells[j]}, t.values.count)
		if err != nil {
			return t.explainCell(l, j, err)
		}
		t.values.add(x)
	}
	if t.commaInDoubt {
		t.commas.watch(l, t.cells)
	}
	return nil
}

// explainText names the first cell of the current line that should be a number
// and is not. It returns nil if there is none.
func (t *table) explainText(l line) error {
	for j, cell := range t.cells {
		isLabel := j == t.index && len(t.cells) > 1
		if cell != "" && !isNumber(cell) && !isLabel && (t.picks == nil || count(t.cells, isNumber) == 0) {
			return l.errorf("column %d: %w%s", j+1, badNumber(cell, errNotNumber), t.headerHint(l))
		}
	}
	return nil
}

// explainCell words the failure to read cell j, with the options that may mend it.
func (t *table) explainCell(l line, j int, err error) error {
	cell := t.cells[j]
	switch {
	case cell == "":
		return l.errorf("column %d is empty%s", j+1, t.headerHint(l))
	case isMissing(cell):
		return l.errorf("column %d has no value, only %s", j+1, quote(cell))
	case errors.Is(err, errRange):
		return l.errorf("column %d: %w", j+1, badNumber(cell, err))
	case !errors.Is(err, errNotNumber):
		return l.errorf("column %d: %w", j+1, err)
	}
	remedy := ""
	if j == 0 && t.width > 1 && t.picks == nil {
		remedy = "; if the column labels the rows, say --index-column 1"
	} else if t.width > 1 {
		remedy = "; --columns picks the columns to read"
	}
	return l.errorf("column %d: %w%s%s", j+1, badNumber(cell, err), remedy, t.headerHint(l))
}

// headerHint offers to skip a line, if it is the first row and might be a header.
// A line with numbers that stands under the names is a row, which skipping would lose.
func (t *table) headerHint(l line) string {
	if l.number != t.first.number || (t.names != nil && holdsNumber(l.text)) {
		return ""
	}
	return fmt.Sprintf(" (if line %d is a header, use --skip-rows %[1]d)", l.number)
}

func (t *table) noteSkipped() {
	if len(t.margins) > 0 {
		t.note("left out %s", plural(len(t.margins), "empty column"))
	}
	if s := t.skipped; s.firstEmptyRow > 0 {
		t.note("skipped rows of empty cells, from line %d on", s.firstEmptyRow)
	}
	if s := t.skipped; s.blanks > 0 {
		t.note("skipped %s without a value, from line %d on", plural(s.blanks, "line"), s.firstBlank)
	}
	if t.footerErr != nil {
		t.note("took the text from line %d on for a footer: %s", t.footer.number, quote(t.footer.text))
	}
}
