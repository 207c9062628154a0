package matio

import (
	"regexp"
	"slices"
	"strings"
)

// usualCommentMarks start a comment line. Only the first also starts a remark after a row.
var usualCommentMarks = []string{"#", "%", "//", "```"}

// cutComment parts a line into its content and its comment. The content of a line
// that is all comment is empty.
func (c config) cutComment(text string) (content, comment string) {
	marks := c.commentMarks
	if len(marks) == 0 {
		return text, ""
	}
	if !startsLikeNumber(text) {
		trimmed := strings.TrimLeft(text, " \t")
		for _, mark := range marks {
			if strings.HasPrefix(trimmed, mark) && !isHashedValue(trimmed) {
				return "", trimmed
			}
		}
	}
	at := strings.Index(text, marks[0])
	if at < 1 || text[at-1] != ' ' || isHashedValue(text[at:]) || strings.Contains(text, `"`) {
		return text, ""
	}
	if before, rest := text[:at-1], text[at:]; !isInLabel(before, rest) {
		return before, rest
	}
	return text, ""
}

// isInLabel reports whether the mark at the start of rest belongs to the first
// cell of a row, as in "Item #3,1,2".
func isInLabel(before, rest string) bool {
	const marks = "\t;|,"
	end := strings.IndexAny(rest, marks)
	if end < 0 || strings.ContainsAny(before, marks) || allNumbers(strings.Fields(before)) {
		return false
	}
	return !isWords(appendCells(nil, rest, rune(rest[end]))[1])
}

// A spreadsheet's error, such as #N/A, starts like a comment; so does the "####"
// of a narrow column.
var hashedValue = regexp.MustCompile(`^#(?:[A-Z/0]+[!?]?|#{2,})(?:[\t;|, ]|$)`)

func isHashedValue(text string) bool {
	value := hashedValue.FindString(text)
	if value == "" {
		return false
	}
	rest := text[len(value):]
	return isMissing(strings.TrimRight(value, "\t;|, ")) ||
		(value[1] == '#' && slices.ContainsFunc(delimiters, func(d rune) bool { return allNumbers(appendCells(nil, rest, d)) }))
}

// passComment reports a comment that holds numbers, and refuses one that may be a
// row, or that changes what the rows mean.
func (t *table) passComment(l line, wholeLine bool) error {
	if wholeLine {
		if err := t.octave.check(line{l.number, strings.TrimSpace(l.text)}); err != nil {
			return err
		}
	}
	if wholeLine && !t.commentGiven && l.number > t.lastAbove && t.mayBeLabelledRow(l.text) {
		return doubtfulComment(l)
	}
	if !t.skipped.commentNoted && holdsNumber(l.text) {
		t.skipped.commentNoted = true
		t.note("skipped comments that hold numbers, from line %d on: %s", l.number, quote(l.text))
	}
	return nil
}

func doubtfulComment(l line) error {
	mark := usualCommentMarks[slices.IndexFunc(usualCommentMarks, func(mark string) bool { return strings.HasPrefix(l.text, mark) })]
	return l.errorf("%s may be a comment or a labelled row; say --comment none or --comment '%s'", quote(l.text), mark)
}

// mayBeLabelledRow reports whether a comment would be a row if its mark were the
// start of a label, as in "% change,3,4".
func (t *table) mayBeLabelledRow(comment string) bool {
	if slices.Contains(t.columns, 0) || slices.Contains(t.margins, 0) || strings.Trim(comment, "#%/` ") == "" || strings.HasPrefix(comment, "```") {
		return false
	}
	cells := appendCells(nil, comment, t.delimiter)
	if t.delimiter == ' ' { // the label may be several words, and a missing value none
		if values := len(t.columns); len(cells) > values && count(cells[len(cells)-values:], isNumberOrMissing) == values {
			return true
		}
		cells = splitAtEachSpace(comment)
	}
	return len(cells) >= t.used && !slices.ContainsFunc(t.columns, func(j int) bool { return isWords(cells[j]) })
}
