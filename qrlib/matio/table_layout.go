package matio

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// The head of a table ends after headRows lines that are not comments, or
// sooner, at headBytes, if it has fewRows of them.
const (
	headRows  = 10000
	headBytes = 1 << 20
	fewRows   = 3
	lineBytes = 32 // what a held line takes besides its text
)

// layout is what the head of a table says of all its rows. Cells count from 0.
type layout struct {
	lastAbove int  // the number of the header's last line, or 0
	first     line // the first row

	width   int   // the cells of the first row
	filled  int   // those that are not empty
	used    int   // the cells that every row must have
	columns []int // the cells that make the matrix
	margins []int // the cells that must be empty
	index   int   // the cell that labels a row, or -1

	textLabels   bool // the index is one only because it holds no numbers
	commaInDoubt bool // nothing but the rows says that the comma is the delimiter
}

// row is a line of the head, in cells.
type row struct {
	line
	cells []string
}

// cell is empty beyond the end of the row.
func (r row) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// Excel takes the delimiter from a first line of this form.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t;|, ])"?[\t;|, ]*$`)

// findLayout studies the head of the file, and hands it back to be read.
func (t *table) findLayout(lines *lineReader) error {
	head, err := t.readHead(lines)
	if err != nil {
		return err
	}
	lines.unread(head)
	if err := t.refuseOtherFormats(head); err != nil {
		return err
	}
	var contents []line
	for _, l := range head {
		if l.text, _ = t.cutComment(l.text); !isEmptyLine(l.text) {
			contents = append(contents, l)
		}
	}
	// With --skip-rows, only the last line skipped is in the head. It may name the columns.
	skipped := 0
	if len(contents) > 0 && contents[0].number <= t.skipRows {
		skipped = 1
	}
	if len(contents) == skipped {
		return t.explainNoContent(head)
	}
	guessed := t.delimiter == 0
	if guessed {
		if t.delimiter, err = findDelimiter(contents[skipped:], t.decimal); err != nil {
			return err
		}
	}
	rows := make([]row, len(contents))
	for i, l := range contents {
		rows[i] = row{l, appendCells(nil, l.text, t.delimiter)}
	}

	above, rows := rows[:skipped], rows[skipped:]
	if t.skipRows < 0 {
		if above, rows, err = t.findRows(rows); err != nil {
			return err
		}
	}
	t.first, t.width, t.filled = rows[0].line, len(rows[0].cells), count(rows[0].cells, isFilled)
	t.commaInDoubt = guessed && t.delimiter == ',' && (len(above) == 0 || t.skipRows >= 0 || len(above[len(above)-1].cells) != t.width)
	// A footer says nothing of the columns.
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.number != t.first.number && !slices.ContainsFunc(r.cells, isNumber) })
	return t.findColumns(above, rows, t.commentedHeader(head))
}

// explainNoContent points to a comment that may have been meant as a row.
func (t *table) explainNoContent(head []line) error {
	for _, l := range head {
		if l.number > t.skipRows && holdsNumber(l.text) {
			return l.errorf("%s was taken for a comment, and the file holds no rows of numbers; see --comment", quote(l.text))
		}
	}
	return errors.New("the file holds no rows of numbers")
}

// readHead returns the lines that decide the layout.
func (t *table) readHead(lines *lineReader) ([]line, error) {
	var head []line
	rows, rowBytes, held := 0, 0, 0
	for rows < headRows && (rows < fewRows || rowBytes < headBytes) {
		l, ok := lines.next()
		if !ok {
			return head, lines.err()
		}
		if l.number == 1 {
			if hint := separatorLine.FindStringSubmatch(l.text); hint != nil {
				t.delimiter = cmp.Or(t.delimiter, rune(hint[1][0]))
				continue
			}
		}
		if l.number < t.skipRows {
			continue
		}
		head = append(head, l.clone())
		if content, _ := t.cutComment(l.text); !isEmptyLine(content) {
			rows, rowBytes = rows+1, rowBytes+len(l.text)
		}
		if held += lineBytes + len(l.text); held > lines.longest {
			if rows < fewRows {
				return nil, lines.tooLong(l.number)
			}
			break
		}
	}
	return head, nil
}

// commentedHeader gives the cells of a comment just above the first row, which
// is where NumPy's savetxt puts the names of the columns.
func (t *table) commentedHeader(head []line) []string {
	i := slices.IndexFunc(head, func(l line) bool { return l.number == t.first.number-1 })
	if i < 0 {
		return nil
	}
	content, comment := t.cutComment(head[i].text)
	cells := appendCells(nil, strings.TrimLeft(comment, "#%/ "), t.delimiter)
	if content != "" || len(cells) != t.width || count(cells, isName) != len(cells) {
		return nil
	}
	return cells
}
