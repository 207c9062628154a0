package matio

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	errNotNumber = errors.New("is not a number")
	errRange     = errors.New("is too large for float64")

	// Fortran writes the exponent with D or Q, and drops the letter for a third digit.
	fortranNumber = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))[dDqQ]([+-]?\d+)$|^([+-]?\d*\.\d+)([+-]\d{3})$`)

	// groupedNumber matches thousands in groups, by the decimal mark.
	groupedNumber = map[rune]*regexp.Regexp{
		'.': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:[,` + groupMarks + `]\d{3})+(?:\.\d*)?$`),
		',': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:[.` + groupMarks + `]\d{3})+(?:,\d*)?$`),
	}
)

// groupMarks separate thousands under either decimal mark.
const groupMarks = " '\u2019\u00a0\u202f\u2009"

// parseNumber reads a number as C or Fortran prints it.
func parseNumber(word string) (float64, error) {
	if strings.ContainsAny(word, "xX_") { // Go's own spellings
		return 0, errNotNumber
	}
	x, err := strconv.ParseFloat(word, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		if parts := fortranNumber.FindStringSubmatch(word); parts != nil {
			x, err = strconv.ParseFloat(parts[1]+parts[3]+"e"+parts[2]+parts[4], 64)
		} else if strings.EqualFold(word, "-nan") {
			return parseNumber("nan")
		}
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errNotNumber
	}
	return x, nil
}

// parseCell reads a number as a spreadsheet writes it, with the given decimal mark.
func parseCell(cell string, decimal rune) (float64, error) {
	if decimal == '.' {
		if x, err := parseNumber(cell); !errors.Is(err, errNotNumber) {
			return x, err
		}
	}
	if strings.ContainsAny(cell, string(otherMark(decimal))+groupMarks) {
		if !groupedNumber[decimal].MatchString(cell) {
			return 0, errNotNumber
		}
		cell = strings.Map(func(r rune) rune {
			if r == otherMark(decimal) || strings.ContainsRune(groupMarks, r) {
				return -1
			}
			return r
		}, cell)
	}
	if strings.HasSuffix(cell, ",") { // punctuation, more likely than "1,"
		return 0, errNotNumber
	}
	return parseNumber(strings.Replace(cell, ",", ".", 1))
}

func otherMark(decimal rune) rune { return '.' + ',' - decimal }

// readsAs reports whether a cell is a number under a decimal mark.
func readsAs(cell string, decimal rune) bool {
	_, err := parseCell(cell, decimal)
	return !errors.Is(err, errNotNumber)
}

func isNumber(cell string) bool { return readsAs(cell, '.') || readsAs(cell, ',') }

// isName reports whether a cell is text such as heads a column. Numbers are not,
// and neither are mistyped ones ("1.2.3", "1O", "5%") or marks of a missing one.
func isName(cell string) bool {
	if cell == "" || isNumber(cell) || isMissing(cell) {
		return false
	}
	letters, digits := 0, 0
	for _, r := range cell {
		if unicode.IsLetter(r) {
			letters++
		} else if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits == 0 || letters > 1 || unicode.IsLetter([]rune(cell)[0])
}

// missingMarks are what R, SQL, Python and spreadsheets write for no value.
var missingMarks = map[string]bool{
	"NA": true, "N/A": true, "n/a": true, "NULL": true, "null": true, "None": true, "?": true,
	"#N/A": true, "#DIV/0!": true, "#VALUE!": true, "#REF!": true, "#NUM!": true, "#NAME?": true, "#NULL!": true,
	"#NV": true, "#WERT!": true, "#ZAHL!": true, "#SPILL!": true, "#ERROR!": true,
}

func isMissing(cell string) bool { return missingMarks[cell] }

// badNumber words the failure to read a word.
func badNumber(word string, err error) error {
	if _, notComplex := strconv.ParseComplex(strings.Replace(word, "j", "i", 1), 128); notComplex == nil && strings.ContainsAny(word, "ij") {
		return fmt.Errorf("%s: %w", quote(word), errComplex)
	}
	return fmt.Errorf("%s %w", quote(word), err)
}
