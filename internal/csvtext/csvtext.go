// Package csvtext keeps a spreadsheet from taking a CSV cell's text for a formula.
package csvtext

import (
	"strings"
	"unicode"
)

// Guard puts an apostrophe before text that a spreadsheet would evaluate.
func Guard(text string) string {
	if looksLikeFormula(text) {
		return "'" + text
	}
	return text
}

// Unguard removes the apostrophe that Guard adds.
func Unguard(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && looksLikeFormula(text) {
		return text
	}
	return cell
}

func looksLikeFormula(text string) bool {
	return strings.IndexAny(text, "\t\r") == 0 || strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@") == 0
}
