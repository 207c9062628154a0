package matio

import (
	"slices"
	"strconv"
	"strings"
)

// findRows parts the head into the header and the rows. The danger is to take a
// damaged row for a header, so whatever might be a row counts as one, and is then
// refused like any later row.
func (t *table) findRows(head []row) (above, rows []row, err error) {
	first := findSoundRow(head)
	if first < 0 {
		return nil, nil, explainNoRows(head)
	}
	for sound := head[first]; first > 0 && t.continuesRows(head[:first], sound); {
		first--
	}
	if isNumberedHeader(head[first:]) {
		first++
	}
	above, rows = head[:first], head[first:]
	if len(above) == 0 {
		return nil, rows, t.checkFirstRow(rows)
	}
	if err := checkHeader(above, rows[0]); err != nil {
		return nil, nil, err
	}
	last := above[len(above)-1]
	t.lastAbove = last.number
	note := t.noteOfWords
	if slices.ContainsFunc(above, func(r row) bool { return holdsNumber(r.text) }) {
		note = t.note
	}
	if len(above) == 1 {
		note("took line %d for a header: %s", last.number, quote(last.text))
	} else {
		note("took lines %d to %d for a header", above[0].number, last.number)
	}
	return above, rows, nil
}

// findSoundRow finds the first line of nothing but numbers. Where rows hold text
// too, it finds the first line with a number that is as wide as most such lines.
// It returns -1 if no line has a number.
func findSoundRow(head []row) int {
	if first := slices.IndexFunc(head, func(r row) bool { return allNumbers(r.cells) }); first >= 0 {
		return first
	}
	usual, lines := 0, map[int]int{}
	for _, r := range head {
		if width := len(r.cells); slices.ContainsFunc(r.cells, isNumber) {
			if lines[width]++; lines[width] > lines[usual] {
				usual = width
			}
		}
	}
	return slices.IndexFunc(head, func(r row) bool { return len(r.cells) == usual && slices.ContainsFunc(r.cells, isNumber) })
}

// continuesRows reports whether the last of some lines is a row like the sound
// one below it, by what it has in the places of that row's numbers.
func (t *table) continuesRows(lines []row, sound row) bool {
	r := lines[len(lines)-1]
	var cells []string
	for j, cell := range sound.cells {
		if isNumber(cell) && (j > 0 || count(sound.cells[1:], isNumber) == 0) { // the first may be a label
			cells = append(cells, r.cell(j))
		}
	}
	hasText := !allNumbers(sound.cells)
	asWide := len(r.cells) == len(sound.cells) || (t.delimiter == ' ' && len(splitAtEachSpace(r.text)) == len(sound.cells))
	if !asWide && !hasText {
		return false
	}
	if slices.ContainsFunc(cells, isNumberOrMissing) {
		return true
	}
	if slices.ContainsFunc(cells, isWords) {
		return false
	}
	// No values at all: a row if it has a label, or else a title or a row of dashes for units.
	underNames := slices.ContainsFunc(lines[:len(lines)-1], func(h row) bool {
		return len(h.cells) == len(sound.cells) && len(h.cells) > 1 && count(h.cells[1:], isWords) == len(h.cells)-1
	})
	namesOneColumn := len(lines) == 1 && len(r.cells) == 1 && !strings.HasSuffix(r.text, " ")
	labelled := slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isDash(cell) })
	return labelled && (underNames || (hasText && !namesOneColumn))
}

// isNumberedHeader recognizes how pandas heads a plain array and its index: ",0,1,2".
func isNumberedHeader(rows []row) bool {
	cells := rows[0].cells
	if len(rows) < 2 || len(cells) < 2 || cells[0] != "" || !countsFrom(0, cells[1:]) {
		return false
	}
	labels := column(rows[1:], 0)
	return labels[0] != "" && !slices.ContainsFunc(labels, isFraction)
}

// checkHeader refuses a header with a line in it that may be a damaged row.
func checkHeader(above []row, first row) error {
	last, width := above[len(above)-1], count(first.cells, isFilled)
	if isNumberedHeader([]row{last, first}) {
		above = above[:len(above)-1]
	} else if width == 1 && len(first.cells) == 1 && len(above) > 1 && holdsNumber(last.text) {
		// One column has no width to tell a row by, but a number below a heading is one.
		return explainDamaged(last, last)
	}
	named := false // whether the names of the columns stand between a line and the rows
	for _, r := range slices.Backward(above) {
		filled, numbers, names := count(r.cells, isFilled), count(r.cells, isNumber), count(r.cells, isName)
		damaged := 2*numbers > filled || (filled == width && names < filled) || (names == 0 && slices.ContainsFunc(r.cells, isNumberOrMissing))
		if named {
			damaged = filled == width && 2*numbers > width && !isName(r.cells[0])
		}
		if damaged {
			return explainDamaged(r, last)
		}
		named = named || (names >= width && numbers == 0) || hasUnnamedIndex(r, first)
	}
	return nil
}

// checkFirstRow looks for a header made of numbers. It is in doubt, and refused,
// if it is spelled unlike the rows under it.
func (t *table) checkFirstRow(rows []row) error {
	first, rest := rows[0], rows[1:]
	if len(rest) == 0 || !allNumbers(first.cells) {
		return nil
	}
	doubtful := quotedCells(first) == len(first.cells) && count(first.cells, isWhole) == len(first.cells) && quotedCells(rest[0]) < len(rest[0].cells)
	numbered := countsFrom(0, first.cells) // as pandas names the columns of a plain array
	if numbered {
		whole := slices.ContainsFunc(rest, func(r row) bool { return slices.ContainsFunc(r.cells, isWhole) })
		padded := slices.ContainsFunc(column(rest, 0), func(cell string) bool { return strings.HasSuffix(cell, ".0") })
		doubtful = doubtful || (!whole && (len(first.cells) > 1 || padded))
	}
	switch {
	case doubtful:
		return first.errorf("%s may name the columns or be a row; use --skip-rows %d to drop it, or --skip-rows %d to keep it", quote(first.text), first.number, first.number-1)
	case numbered:
		t.note("took line %d for a row: %s; if it numbers the columns, use --skip-rows %[1]d", first.number, quote(first.text))
	}
	return nil
}

func countsFrom(start int, cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

func column(rows []row, j int) []string {
	cells := make([]string, len(rows))
	for i, r := range rows {
		cells[i] = r.cell(j)
	}
	return cells
}

// explainDamaged names the first cell that keeps a line from being a row.
func explainDamaged(r, lastAbove row) error {
	for j, cell := range r.cells {
		if cell != "" && !isNumber(cell) {
			return r.errorf("column %d: %w (if this line is a header, use --skip-rows %d)", j+1, badNumber(cell, errNotNumber), lastAbove.number)
		}
	}
	return r.errorf("%s is not like the rows below it (if this line is a header, use --skip-rows %d)", quote(r.text), lastAbove.number)
}

// explainNoRows blames the first cell that is no name, if there is one.
func explainNoRows(head []row) error {
	for _, r := range head {
		for j, cell := range r.cells {
			if cell != "" && !isName(cell) {
				return r.errorf("column %d: %w, and no line holds one", j+1, badNumber(cell, errNotNumber))
			}
		}
	}
	return head[0].errorf("%s is not a row of numbers, and none follows", quote(head[0].text))
}
