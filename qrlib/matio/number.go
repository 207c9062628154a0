package matio

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const typesetMinus = "\u2212"

var (
	errNotNumber = errors.New("is not a number")
	errRange     = errors.New("is too large for float64")

	// Fortran writes the exponent with D or Q, and drops the letter for a third digit.
	fortranNumber = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))[dDqQ]([+-]?\d+)$|^([+-]?\d*\.\d+)([+-]\d{3})$`)

	// plainMarks respells the minus sign, and as a space each mark that groups
	// thousands under either decimal mark.
	plainMarks = strings.NewReplacer(typesetMinus, "-", "'", " ", "\u2019", " ", "\u00a0", " ", "\xa0", " ", "\u202f", " ", "\u2009", " ")

	// groupedNumber matches thousands in groups, by the decimal mark.
	groupedNumber = map[rune]*regexp.Regexp{
		'.': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?:\.\d*)?$`),
		',': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?:,\d*)?$`),
	}
)

// parseNumber reads a number as C or Fortran prints it.
func parseNumber(word string) (float64, error) {
	// Go also reads 0x1p3 and 1_000.
	if strings.IndexByte(word, '_') >= 0 || (len(word) > 2 && (isX(word[1]) || isX(word[2]))) {
		return 0, errNotNumber
	}
	x, err := strconv.ParseFloat(word, 64)
	switch {
	case err == nil:
		return x, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	}
	return parseUnusual(strings.Clone(word))
}

// parseDigits is the quick way for a count, which has no sign or mark and needs no rounding.
func parseDigits(word string) (x float64, ok bool) {
	const exactDigits = 15
	if word == "" || len(word) > exactDigits {
		return 0, false
	}
	var whole int64
	for i := range len(word) {
		if !isDigit(word[i]) {
			return 0, false
		}
		whole = 10*whole + int64(word[i]-'0')
	}
	return float64(whole), true
}

func isX(c byte) bool { return c == 'x' || c == 'X' }

// parseUnusual reads the spellings that Go does not know.
func parseUnusual(word string) (float64, error) {
	if parts := fortranNumber.FindStringSubmatch(word); parts != nil {
		return parseNumber(parts[1] + parts[3] + "e" + parts[2] + parts[4])
	}
	if strings.EqualFold(word, "-nan") {
		return parseNumber("nan")
	}
	if strings.Contains(word, typesetMinus) {
		return parseNumber(strings.ReplaceAll(word, typesetMinus, "-"))
	}
	return 0, errNotNumber
}

// parseCell reads a number as a spreadsheet writes it, with the given decimal mark.
func parseCell(cell string, decimal rune) (float64, error) {
	x, err := parseUngrouped(cell, decimal)
	if err == nil || !errors.Is(err, errNotNumber) {
		return x, err
	}
	plain := strings.Trim(plainMarks.Replace(cell), " ")
	if groupedNumber[decimal].MatchString(plain) {
		return parseUngrouped(strings.ReplaceAll(strings.ReplaceAll(plain, " ", ""), string(otherMark(decimal)), ""), decimal)
	}
	return 0, errNotNumber
}

func parseUngrouped(cell string, decimal rune) (float64, error) {
	if decimal == '.' {
		return parseNumber(cell)
	}
	comma := strings.IndexByte(cell, ',')
	switch {
	case strings.IndexByte(cell, '.') >= 0, comma == len(cell)-1: // "1," is more likely punctuation
		return 0, errNotNumber
	case comma < 0:
		return parseNumber(cell)
	}
	return parseNumber(cell[:comma] + "." + cell[comma+1:])
}

func otherMark(decimal rune) rune {
	if decimal == '.' {
		return ','
	}
	return '.'
}

// readsAs reports whether a cell is a number under a decimal mark.
func readsAs(cell string, decimal rune) bool {
	_, err := parseCell(cell, decimal)
	return !errors.Is(err, errNotNumber)
}

func isNumber(cell string) bool { return cell != "" && (readsAs(cell, '.') || readsAs(cell, ',')) }

// badNumber words the failure to read a word.
func badNumber(word string, err error) error {
	if _, notComplex := strconv.ParseComplex(strings.Replace(word, "j", "i", 1), 128); notComplex == nil && strings.ContainsAny(word, "ij") {
		return fmt.Errorf("%s: %w", quote(word), errComplex)
	}
	return fmt.Errorf("%s %w", quote(word), err)
}
