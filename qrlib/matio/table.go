package matio

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// table is a text of rows and columns, as its parts are told apart.
type table struct {
	array
	config
	rows    []line   // at first every line; in the end, those of the matrix
	header  []string // the cells of the line above the rows, if it names columns
	columns []int    // the cells of a row that belong to the matrix
	labels  int      // 1 if the first column names the rows

	emptyRows        []int // the numbers of the lines that hold only delimiters
	guessedDelimiter bool
}

func parseTable(text string, c config) (array, error) {
	t := &table{config: c}
	t.collect(text)
	for _, step := range []func() error{t.findRows, t.findColumns, t.findDecimal, t.readValues} {
		if len(t.rows) == 0 {
			return array{}, errors.New("the file holds no rows of numbers")
		}
		if err := step(); err != nil {
			return array{}, err
		}
	}
	return t.array, nil
}

func (t *table) cells(l line) []string { return splitCells(l.text, t.delimiter) }

// collect keeps the lines that hold something, and finds the delimiter.
func (t *table) collect(text string) {
	for l := range filledLines(text) {
		if l.number == 1 {
			if hint := separatorLine.FindStringSubmatch(l.text); hint != nil {
				if t.delimiter == 0 {
					t.delimiter = rune(hint[1][0])
				}
				continue
			}
		}
		switch l.text = stripComment(l.text); {
		case l.number <= t.skipRows || strings.TrimSpace(l.text) == "":
		case strings.Trim(l.text, "\t;|,\" ") == "":
			t.emptyRows = append(t.emptyRows, l.number)
		default:
			t.rows = append(t.rows, l)
		}
	}
	if t.delimiter == 0 {
		t.delimiter, t.guessedDelimiter = findDelimiter(t.rows), true
		if t.delimiter == ',' && t.decimal == ',' && !strings.Contains(text, `"`) {
			t.delimiter = ' ' // one column
		}
	}
}

// findColumns drops the columns that are empty in every row and have no name,
// as a spreadsheet saves its margins.
func (t *table) findColumns() error {
	var filled []bool
	for _, l := range t.rows {
		for j, cell := range t.cells(l) {
			if j == len(filled) {
				filled = append(filled, j < len(t.header) && t.header[j] != "")
			}
			filled[j] = filled[j] || cell != ""
		}
	}
	for j := t.labels; j < len(filled); j++ {
		if filled[j] {
			t.columns = append(t.columns, j)
		}
	}
	if len(t.columns) == 0 {
		return t.rows[0].errorf("%s is not a row of numbers", quote(t.rows[0].text))
	}
	last := t.columns[len(t.columns)-1]
	if gap := slices.Index(filled[t.columns[0]:last], false); gap >= 0 && t.header == nil && t.delimiter != '\t' {
		return t.rows[0].errorf("column %d is empty, in every row", t.columns[0]+gap+1)
	}
	if dropped := len(filled) - t.labels - len(t.columns); dropped > 0 {
		t.note("left out %s", plural(dropped, "empty column"))
	}
	t.noteGaps()
	return t.checkWidths()
}

// noteGaps tells of skipped lines that may have stood for missing values.
func (t *table) noteGaps() {
	first, last := t.rows[0].number, t.rows[len(t.rows)-1].number
	if i := slices.IndexFunc(t.emptyRows, func(number int) bool { return first < number && number < last }); i >= 0 {
		t.note("skipped rows of empty cells, from line %d on", t.emptyRows[i])
	} else if skipped := last - first + 1 - len(t.rows); skipped > 0 && len(t.columns) == 1 {
		t.note("skipped %s without a value", plural(skipped, "line"))
	}
}

// checkWidths refuses a ragged table.
func (t *table) checkWidths() error {
	width, first := t.columns[len(t.columns)-1]+1, t.rows[0]
	firstCells := t.cells(first)
	for _, l := range t.rows {
		cells := t.cells(l)
		if min(len(cells), width) == min(len(firstCells), width) {
			continue
		}
		for _, cell := range cells {
			if cell != "" && !isNumber(cell) {
				return l.errorf("%w", badNumber(cell, errNotNumber))
			}
		}
		hint := ""
		if l == t.rows[min(1, len(t.rows)-1)] {
			hint = fmt.Sprintf(" (if line %d is a header, use --skip-rows %[1]d)", first.number)
		}
		return l.errorf("the rows are ragged: this one has %s and line %d has %d%s",
			plural(count(cells, isFilled), "value"), first.number, count(firstCells, isFilled), hint)
	}
	return nil
}

func (t *table) readValues() error {
	t.dims, t.element = []int{len(t.rows), len(t.columns)}, npyElements["f8"]
	for _, l := range t.rows {
		cells := t.cells(l)
		for _, j := range t.columns {
			x, err := parseCell(cells[j], t.decimal)
			switch {
			case cells[j] == "":
				return l.errorf("column %d is empty", j+1)
			case isMissing(cells[j]):
				return l.errorf("column %d has no value, only %s", j+1, quote(cells[j]))
			case errors.Is(err, errNotNumber) && isNumber(cells[j]):
				return l.errorf("column %d: %s is not a number with %q as the decimal mark", j+1, quote(cells[j]), t.decimal)
			case err != nil:
				return l.errorf("column %d: %w", j+1, badNumber(cells[j], err))
			}
			t.values = append(t.values, x)
		}
	}
	return nil
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
