package matio

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// appendCells splits a line at the delimiters outside double quotes, and trims
// spaces and quotes from each cell. A run of spaces and tabs is one delimiter.
func appendCells(cells []string, text string, delimiter rune) []string {
	// Most lines need no more than a search for one byte.
	plain := strings.IndexByte(text, '"') < 0 && (delimiter != ' ' || strings.IndexByte(text, '\t') < 0)
	for more := true; more; {
		end := strings.IndexByte(text, byte(delimiter))
		if !plain {
			end = cellEnd(text, byte(delimiter))
		}
		cell := text
		if more = end >= 0; more {
			cell, text = text[:end], text[end+1:]
		}
		if cell = strings.TrimSpace(cell); cell == "" && delimiter == ' ' {
			continue
		}
		if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(cell[1 : len(cell)-1])
		}
		cells = append(cells, cell)
	}
	return cells
}

// cellEnd is the index of the first delimiter outside quotes, or -1.
func cellEnd(text string, delimiter byte) int {
	quoted := false
	for i := range len(text) {
		if c := text[i]; c == '"' {
			quoted = !quoted
		} else if !quoted && (c == delimiter || (delimiter == ' ' && c == '\t')) {
			return i
		}
	}
	return -1
}

// splitAtEachSpace does not take a run of spaces for one delimiter.
func splitAtEachSpace(text string) []string {
	var cells []string
	for end := cellEnd(text, ' '); end >= 0; end = cellEnd(text, ' ') {
		cells, text = append(cells, text[:end]), text[end+1:]
	}
	return append(cells, text)
}

// quotedCells counts the pairs of quotes in a row, but for those doubled within a cell.
func quotedCells(r row) int {
	return strings.Count(strings.ReplaceAll(r.text, `""`, ""), `"`) / 2
}

func trimEmptyCells(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// isEmptyLine reports whether a line is blank, or holds only delimiters and quotes.
func isEmptyLine(text string) bool {
	return !startsLikeNumber(text) && !strings.ContainsFunc(text, func(r rune) bool { return !isSeparator(r) })
}

func isSeparator(r rune) bool {
	return r == ',' || r == ';' || r == '|' || r == '"' || unicode.IsSpace(r)
}

// holdsNumber reports whether any word of a text is a number.
func holdsNumber(text string) bool {
	return strings.ContainsAny(text, "0123456789") && slices.ContainsFunc(strings.FieldsFunc(text, isSeparator), isNumber)
}

// count gives the number of cells for which is holds.
func count(cells []string, is func(string) bool) int {
	n := 0
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}

func isFilled(cell string) bool { return cell != "" }

// allNumbers reports whether there are numbers in the cells and nothing else.
func allNumbers(cells []string) bool {
	return slices.ContainsFunc(cells, isFilled) && !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
}

// startsLikeNumber is a quick test that most numbers pass and most words fail.
func startsLikeNumber(text string) bool {
	return text != "" && (isDigit(text[0]) || text[0] == '-' || text[0] == '+' || text[0] == '.')
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isWhole reports whether a cell is digits, with or without a minus sign.
func isWhole(cell string) bool {
	digits := strings.TrimPrefix(cell, "-")
	return digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// isFraction reports whether a cell is a number spelled in any other way.
func isFraction(cell string) bool { return isNumber(cell) && !isWhole(cell) }

// isName reports whether a cell is text such as heads a column. Numbers are not,
// and neither are mistyped ones ("1.2.3", "1O", "5%") or marks of a missing one.
func isName(cell string) bool {
	if cell == "" || isNumberOrMissing(cell) {
		return false
	}
	letters, digits := 0, 0
	for _, r := range cell {
		if unicode.IsLetter(r) || r == unicode.ReplacementChar {
			letters++
		} else if unicode.IsDigit(r) {
			digits++
		}
	}
	first := []rune(cell)[0]
	return digits == 0 || letters > 1 || unicode.IsLetter(first) || first == unicode.ReplacementChar
}

// isDash reports whether a cell is a mark for no value, which may also stand for no unit.
func isDash(cell string) bool { return cell == "-" || cell == "." || cell == "–" || cell == "—" }

func isWords(cell string) bool { return isName(cell) && !isDash(cell) }

var (
	dateOrTime = regexp.MustCompile(`^(?:\d{4}[-/]\d\d?|\d{4}\.\d\d?\.\d|\d\d?[-/]\d\d?[-/]\d\d|\d\d?\.\d\d?\.\d\d|\d\d?:\d\d|\d{4}Q[1-4])`)
	identifier = regexp.MustCompile(`^[\pL.][\pL\d._]*$`)
)

// isLabel reports whether a cell is what names a row: words, a date or a time.
func isLabel(cell string) bool { return isWords(cell) || dateOrTime.MatchString(cell) }

// isIdentifier reports whether a cell is a name that R would give a column.
func isIdentifier(cell string) bool { return identifier.MatchString(cell) }

// missingMarks are what R, SQL, Python and spreadsheets write for no value.
var missingMarks = map[string]bool{
	"NA": true, "<NA>": true, "N/A": true, "n/a": true, "NULL": true, "null": true, "None": true, `\N`: true, "?": true,
	"#N/A": true, "#DIV/0!": true, "#VALUE!": true, "#REF!": true, "#NUM!": true, "#NAME?": true, "#NULL!": true,
	"#NV": true, "#WERT!": true, "#ZAHL!": true, "#SPILL!": true, "#ERROR!": true,
}

func isMissing(cell string) bool { return missingMarks[cell] }

func isNumberOrMissing(cell string) bool { return isNumber(cell) || isMissing(cell) }
