package matio

import (
	"slices"
	"strings"
)

// delimiters are in order of precedence: a line that two of them would split
// into numbers, such as "1;2,5", belongs to the earlier one.
var delimiters = []rune{'\t', ';', '|', ',', ' '}

// So many lines vote on the delimiter, with so many of their first bytes.
const (
	sampledLines = 200
	sampledBytes = 4 << 10
)

// The kinds of evidence for a delimiter, from the strongest. Titles are full of
// spaces and commas, so they only break a tie.
const (
	rowsOfNumbers = iota
	rowsWithLabels
	numberCells
	linesOfWords
	evidenceKinds
)

// findDelimiter lets lines from all over the head vote. Decimal is the decimal
// mark, if the caller gave it.
func findDelimiter(lines []line, decimal rune) (rune, error) {
	var sample []string
	for i := 0; i < len(lines); i += len(lines)/sampledLines + 1 {
		sample = append(sample, shorten(lines[i].text))
	}
	// Tabs that part nothing on any line only indent.
	tabbed := slices.ContainsFunc(sample, func(text string) bool { return count(appendCells(nil, text, '\t'), isFilled) > 1 })
	votes := map[rune][]int{}
	for _, d := range delimiters {
		votes[d] = make([]int, evidenceKinds)
	}
	for _, text := range sample {
		vote(votes, text, tabbed)
	}
	best := ' '
	for _, d := range slices.Backward(delimiters) {
		if slices.Max(votes[d][:linesOfWords]) > 0 && slices.Compare(votes[d], votes[best]) >= 0 {
			best = d
		}
	}
	switch {
	case best != ',':
	case decimal == ',' && !slices.ContainsFunc(lines, quotesComma):
		return ' ', nil // one column
	case slices.Equal(votes[','], votes[' ']):
		return 0, lines[len(lines)-1].errorf("the cells may be parted by commas or by spaces; say --delimiter comma or --delimiter space")
	}
	return best, nil
}

func vote(votes map[rune][]int, text string, tabbed bool) {
	for _, d := range delimiters {
		if (d != '\t' || tabbed) && splitsIntoNumbers(text, d) {
			votes[d][rowsOfNumbers]++
			return
		}
	}
	for _, d := range delimiters {
		cells := appendCells(nil, text, d)
		if len(cells) < 2 || (d == '\t' && !tabbed) {
			continue
		}
		numbers := count(cells, isNumber)
		switch {
		case numbers == 0:
			votes[d][linesOfWords]++
		case count(cells[1:], isNumberOrMissing) == count(cells[1:], isFilled):
			votes[d][rowsWithLabels]++
		default:
			votes[d][numberCells] += numbers
		}
	}
}

func splitsIntoNumbers(text string, delimiter rune) bool {
	cells := appendCells(nil, text, delimiter)
	if delimiter == ',' && !strings.Contains(text, `"`) && slices.ContainsFunc(cells, hasSpace) {
		return false // "1,2 345,6" is two numbers, not three
	}
	return len(cells) > 1 && allNumbers(cells)
}

func hasSpace(cell string) bool { return strings.Contains(cell, " ") }

// quotesComma reports whether a line has a number with a comma between quotes.
func quotesComma(l line) bool {
	return slices.ContainsFunc(appendCells(nil, l.text, ','), func(cell string) bool { return strings.Contains(cell, ",") && isNumber(cell) })
}

// shorten cuts a long line after a digit that ends a cell.
func shorten(text string) string {
	for end := sampledBytes; end < len(text); end++ {
		if isDigit(text[end-1]) && isSeparator(rune(text[end])) && strings.Count(text[:end], `"`)%2 == 0 {
			return text[:end]
		}
		if end > 2*sampledBytes {
			break
		}
	}
	return text
}
