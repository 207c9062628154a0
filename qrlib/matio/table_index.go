package matio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// findIndex returns the cell that labels the rows, or -1. Unless the caller names
// it, that is a first column which the file marks as one: by its text, by
// quotes, or by a header that leaves it without a name.
func (t *table) findIndex(above, rows []row, commented []string) (int, error) {
	if t.index = -1; t.indexColumn == NoIndex {
		return -1, nil
	}
	if t.indexColumn != "" {
		return findColumn(t.indexColumn, t.findNames(above, commented), t.width)
	}
	if t.width < 2 {
		return -1, nil
	}
	var header row
	if len(above) > 0 {
		header = above[len(above)-1]
	}
	fits, short := t.fits(header.cells), len(header.cells) == t.width-1
	if t.skipRows < 0 && hasUnnamedIndex(header, rows[0]) && slices.ContainsFunc(column(rows, 0), isFilled) {
		if t.picks == nil && slices.ContainsFunc(column(rows, 0), isFraction) {
			return -1, header.errorf("the first column has no name, so it may be an index; %s", indexRemedy)
		}
		return 0, nil
	}

	lead := slices.IndexFunc(rows[0].cells, isFilled) // past any margin
	labels := column(rows, max(lead, 0))
	if (fits || short || commented != nil) && lead >= 0 && !slices.ContainsFunc(labels, isNumber) && slices.ContainsFunc(labels, isLabel) {
		t.textLabels = true
		return lead, nil
	}
	if t.skipRows >= 0 || fits {
		return -1, nil
	}
	if !slices.ContainsFunc(rows, func(r row) bool { return !hasQuotedLabel(r) }) {
		return 0, nil
	}
	if short && mayBeRowNames(header, labels) && !t.mayBeOneColumn(header, rows) {
		return -1, header.errorf("the header has %s for %d columns, so the first may be an index; %s", plural(t.width-1, "name"), t.width, indexRemedy)
	}
	return -1, nil
}

const indexRemedy = "say --index-column 1 if it is, or --index-column " + NoIndex

// hasUnnamedIndex reports whether a header names every column of a row but the
// first, as pandas and R's write.csv do.
func hasUnnamedIndex(header, r row) bool {
	if len(header.cells) != len(r.cells) || len(r.cells) < 2 || header.cells[0] != "" || header.cells[1] == "" {
		return false
	}
	for j := 1; j < len(r.cells); j++ {
		if header.cells[j] == "" && r.cells[j] != "" {
			return false
		}
	}
	return true
}

// checkLevels refuses what may be an index or a header of several levels, as pandas writes
// a MultiIndex: more columns without a name at the left, or a first row without a label.
func (t *table) checkLevels(header row, rows []row) error {
	first := rows[0]
	if t.index >= 0 && first.cells[t.index] == "" {
		return first.errorf("this row has no label, so it may belong to the header; say --index-column %d, and --skip-rows %d if it does", t.index+1, first.number)
	}
	unnamed := slices.IndexFunc(header.cells, isFilled)
	if t.picks != nil || len(header.cells) != t.width || unnamed <= t.columns[0] {
		return nil
	}
	for _, j := range t.columns {
		if j > unnamed && header.cells[j] == "" { // a title, rather than names
			return nil
		}
	}
	return header.errorf("column %d has no name, so it may be part of an index; say --columns %d-%d if it is, or --index-column %s",
		t.columns[0]+1, unnamed+1, t.used, NoIndex)
}

// hasQuotedLabel reports whether a row quotes its first cell and no number after
// it, as R writes row names. A comma in the cell would be another reason for quotes.
func hasQuotedLabel(r row) bool {
	if !strings.HasPrefix(r.text, `"`) || (isNumber(r.cells[0]) && strings.Contains(r.cells[0], ",")) {
		return false
	}
	return quotedCells(r) <= 1+count(r.cells[1:], isName)
}

// mayBeRowNames reports whether a first column and a header one name short can be
// what R's write.table gives without quotes, rather than data under a title.
func mayBeRowNames(header row, labels []string) bool {
	if len(labels) > 2 && (countsFrom(0, labels) || countsFrom(1, labels)) && len(header.cells) > 1 {
		return true
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(labels)
	isRowNumber := func(cell string) bool { return isWhole(cell) && cell[0] != '-' }
	return distinct && count(labels, isRowNumber) == len(labels) && count(header.cells, isIdentifier) == len(header.cells) && !isSentence(header.text)
}

var sentence = regexp.MustCompile(`^\s*\p{Lu}\p{Ll}+(?: \p{Ll}{2,})+\s*$`)

// isSentence reports whether a line reads as a title, like "My matrix".
func isSentence(text string) bool { return sentence.MatchString(text) }

// noteIndex reports a column that was left out unasked, or kept though it may be an index.
func (t *table) noteIndex(rows []row) {
	labels := column(rows, 0)
	switch text := fmt.Sprintf("took %s for the labels of the rows", nameOfColumn(t.index)); {
	case t.textLabels:
		t.noteOfWords("%s", text)
	case t.index >= 0:
		t.note("%s; --index-column %s keeps it", text, NoIndex)
	case t.width > 1 && len(labels) > 2 && (countsFrom(0, labels) || countsFrom(1, labels)):
		t.note("kept the first column, which counts the rows; if it is an index, say --index-column 1")
	}
}

func nameOfColumn(j int) string {
	if j == 0 {
		return "the first column"
	}
	return fmt.Sprintf("column %d", j+1)
}
