package matio

import (
	"regexp"
	"slices"
	"strings"
)

// delimiters are in order of precedence: a line that two of them would split
// into numbers, such as "1;2,5", belongs to the earlier one.
var (
	delimiters     = []rune{'\t', ';', '|', ',', ' '}
	delimiterNames = map[rune]string{'\t': "tab", ';': "semicolon", '|': "pipe", ',': "comma", ' ': "space"}
)

// sampledLines is how many lines vote on the delimiter.
const sampledLines = 200

// splitCells splits a line at the delimiters outside double quotes, and trims
// spaces and quotes from each cell. A run of spaces is one delimiter.
func splitCells(text string, delimiter rune) []string {
	var cells []string
	start, quoted := 0, false
	finish := func(end int) {
		cell := strings.TrimSpace(text[start:end])
		start = end + 1
		if cell == "" && delimiter == ' ' {
			return
		}
		if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(cell[1 : len(cell)-1])
		}
		cells = append(cells, cell)
	}
	for i := range len(text) {
		if c := rune(text[i]); c == '"' {
			quoted = !quoted
		} else if !quoted && (c == delimiter || (delimiter == ' ' && c == '\t')) {
			finish(i)
		}
	}
	finish(len(text))
	return cells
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
	filled := count(cells, isFilled)
	return filled > 0 && count(cells, isNumber) == filled
}

// findDelimiter lets lines from all over the file vote. A line of numbers
// outweighs any other, since titles are full of spaces and commas.
func findDelimiter(lines []line) rune {
	votes := map[rune]int{}
	for i := 0; i < len(lines); i += len(lines)/sampledLines + 1 {
		text := lines[i].text
		strong := slices.IndexFunc(delimiters, func(d rune) bool { return splitsIntoNumbers(text, d) })
		if strong >= 0 {
			votes[delimiters[strong]] += sampledLines * 100
			continue
		}
		for _, d := range delimiters {
			if cells := splitCells(text, d); len(cells) > 1 {
				votes[d] += min(count(cells, isNumber), 100)
			}
		}
	}
	best := ' '
	for _, d := range slices.Backward(delimiters) {
		if votes[d] > 0 && votes[d] >= votes[best] {
			best = d
		}
	}
	return best
}

func splitsIntoNumbers(text string, delimiter rune) bool {
	cells := splitCells(text, delimiter)
	if delimiter == ',' && !strings.Contains(text, `"`) && slices.ContainsFunc(cells, hasSpace) {
		return false // "1,2 345,6" is two numbers, not three
	}
	if delimiter == '\t' && count(cells, isFilled) < 2 {
		return false // an indented line
	}
	return len(cells) > 1 && allNumbers(cells)
}

func hasSpace(cell string) bool { return strings.Contains(cell, " ") }

var (
	// Excel takes the delimiter from a first line of this form.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t;|, ])"?[\t;|, ]*$`)
	// A spreadsheet's error, such as #N/A, starts like a comment; so does the
	// "####" of a narrow column.
	hashedValue = regexp.MustCompile(`^#(?:[A-Z/0]+[!?]?|#{2,})(?:[\t;|, ]|$)`)
)

// stripComment removes a line that starts with #, % or //, a Markdown fence,
// and the rest of a line from " #".
func stripComment(text string) string {
	trimmed := strings.TrimSpace(text)
	for _, mark := range []string{"#", "%", "//", "```"} {
		if strings.HasPrefix(trimmed, mark) && !isHashedValue(trimmed) {
			return ""
		}
	}
	if i := strings.Index(text, " #"); i >= 0 && !isHashedValue(text[i+1:]) && !strings.Contains(text, `"`) {
		return text[:i]
	}
	return text
}

func isHashedValue(text string) bool {
	value := hashedValue.FindString(text)
	if value == "" {
		return false
	}
	rest := text[len(value):]
	return isMissing(strings.TrimRight(value, "\t;|, ")) ||
		(value[1] == '#' && slices.ContainsFunc(delimiters, func(d rune) bool { return allNumbers(splitCells(rest, d)) }))
}
