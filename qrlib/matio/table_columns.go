package matio

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// findColumns decides which cells of a row are the index and which the matrix,
// and names them. Commented are the names in a comment, if there are such.
func (t *table) findColumns(above, rows []row, commented []string) (err error) {
	var header row
	if len(above) > 0 {
		header = above[len(above)-1]
	}
	if t.index, err = t.findIndex(above, rows, commented); err != nil {
		return err
	}
	names := t.findNames(above, commented)
	if len(above) > 0 && t.skipRows < 0 {
		if err := cmp.Or(t.checkHeaderWidth(header, rows), t.checkSingleSpaces(header, rows)); err != nil {
			return err
		}
	}
	t.keepFilledColumns(header, rows[0])
	if t.picks != nil {
		t.margins, t.textLabels = nil, false
		if t.columns, err = pickColumns(t.picks, names, t.width); err != nil {
			return err
		}
		t.used = max(t.used, slices.Max(t.columns)+1)
	}
	if len(t.columns) == 0 {
		return t.first.errorf("%s has no values besides its label", quote(t.first.text))
	}
	if t.indexColumn == "" && t.skipRows < 0 {
		if err := t.checkLevels(header, rows); err != nil {
			return err
		}
	}
	for _, j := range t.columns {
		if t.numbers = append(t.numbers, j+1); names != nil {
			t.names = append(t.names, names[j])
		}
	}
	if t.picks == nil && t.indexColumn == "" {
		t.noteIndex(rows)
	}
	return nil
}

// keepFilledColumns leaves out the columns that have neither a name nor a first
// value, as a spreadsheet saves its margins.
func (t *table) keepFilledColumns(header, first row) {
	headed := t.fits(header.cells) && t.skipRows < 0
	isUsed := func(j int) bool { return first.cells[j] != "" || (headed && header.cell(j) != "") }
	for j := range t.width {
		if isUsed(j) {
			t.used = j + 1
		}
	}
	for j := range t.width {
		// Without a header, a gap between values is a missing one. Tabs are also used to align.
		isGap := len(t.columns) > 0 && j < t.used && !headed && t.delimiter != '\t'
		switch {
		case j == t.index:
			t.used = max(t.used, j+1)
		case isUsed(j) || isGap:
			t.columns = append(t.columns, j)
		default:
			t.margins = append(t.margins, j)
		}
	}
}

// fits reports whether a line has a cell for each of the first row's, leaving
// aside empty ones at the end.
func (t *table) fits(cells []string) bool {
	first := appendCells(nil, t.first.text, t.delimiter)
	return len(cells) == t.width || len(trimEmptyCells(cells)) == len(trimEmptyCells(first))
}

// findNames gives a name for each cell of a row, or nil.
func (t *table) findNames(above []row, commented []string) []string {
	if len(above) == 0 {
		return commented
	}
	// Units and rules stand under the names. Between spaces, a title would pass for names.
	i := len(above) - 1
	for i > 0 && len(above[i-1].cells) == len(above[i].cells) && count(above[i-1].cells, isFilled) >= count(above[i].cells, isFilled) {
		if isRule := !strings.ContainsFunc(above[i].text, unicode.IsLetter); t.delimiter == ' ' && !isRule {
			break
		}
		i--
	}
	switch cells := above[i].cells; {
	case t.index == 0 && len(cells) == t.width-1: // R gives its row names no heading
		return append([]string{""}, cells...)
	case t.fits(cells):
		return append(slices.Clone(cells), make([]string, t.width)...)[:t.width]
	case len(cells) == t.width+1 && strings.HasSuffix(cells[0], ":"): // "Data: y x"
		return cells[1:]
	}
	return commented
}

// checkHeaderWidth refuses names that are more or fewer than the columns.
func (t *table) checkHeaderWidth(header row, rows []row) error {
	names := count(header.cells, isFilled)
	isList := t.delimiter != ' ' && names > 1 && names == len(header.cells) && !strings.Contains(header.text, string(t.delimiter)+" ")
	isForIndex := names == t.width-1 && (t.index == 0 || t.indexColumn == NoIndex)
	if isList && names != t.filled && names != t.width && !isForIndex {
		return header.errorf("the header has %d names, but line %d has %s (if this line is a title, use --skip-rows %d)", names, t.first.number, plural(t.filled, "value"), header.number)
	}
	if t.indexColumn == "" && t.mayBeOneColumn(header, rows) {
		const remedy = "say --decimal comma for one column, or --delimiter comma for two"
		if !isSentence(header.text) {
			return t.first.errorf("%s under one name may be one number or two; %s", quote(t.first.text), remedy)
		}
		t.note("took the comma in %s for a delimiter; %s", quote(t.first.text), remedy)
	}
	return nil
}

var commaNumber = regexp.MustCompile(`^\s*[+-]?\d+,\d+(?:[eE][+-]?\d+)?\s*$`)

// mayBeOneColumn reports whether rows of two cells are also single numbers with a
// decimal comma, under a header of one name.
func (t *table) mayBeOneColumn(header row, rows []row) bool {
	return t.commaInDoubt && len(header.cells) == 1 && !slices.ContainsFunc(rows, func(r row) bool { return !commaNumber.MatchString(r.text) })
}

// checkSingleSpaces catches a table with one space between cells and a value
// missing from every row, which looks whole when runs of spaces count as one.
func (t *table) checkSingleSpaces(header row, rows []row) error {
	names := splitAtEachSpace(header.text)
	if t.delimiter != ' ' || slices.Contains(names[1:], "") || count(header.cells, isIdentifier) < len(header.cells) || isSentence(header.text) {
		return nil
	}
	if slices.ContainsFunc(rows, func(r row) bool { return len(splitAtEachSpace(r.text)) != len(names) }) {
		return nil
	}
	for j, cell := range splitAtEachSpace(t.first.text) {
		if cell == "" && names[j] != "" {
			return t.first.errorf("column %d is empty (if line %d is a title, use --skip-rows %[2]d)", j+1, header.number)
		}
	}
	return nil
}
