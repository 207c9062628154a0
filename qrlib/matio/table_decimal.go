package matio

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// decimals reads the numbers of a table, and learns from them whether the decimal
// mark is the point or the comma. Each line here is one cell.
type decimals struct {
	mark    rune // 0 until a cell decides
	given   bool // by the caller
	witness line // the cell that decided
	grouped bool // whether a cell surely groups thousands with the other mark
	whole   bool // whether a cell has no mark

	point, comma doubts
}

// doubts are the cells such as 1.234, whose mark may start a fraction or group
// thousands. They are read as fractions until the table has ended.
type doubts struct {
	first line
	at    positions
}

func (d *decimals) doubtsOf(mark rune) *doubts {
	if mark == '.' {
		return &d.point
	}
	return &d.comma
}

// read returns the number in a cell, which will have this position among the values.
func (d *decimals) read(cell line, position int) (float64, error) {
	if x, ok := parseDigits(cell.text); ok {
		d.whole = true
		return x, nil
	}
	if d.given {
		x, err := parseCell(cell.text, d.mark)
		if errors.Is(err, errNotNumber) && isNumber(cell.text) {
			err = fmt.Errorf("%s is not a number with %q as the decimal mark", quote(cell.text), d.mark)
		}
		return x, err
	}
	if mark := doubtfulMark(cell.text); mark != 0 && mark != d.mark {
		doubts := d.doubtsOf(mark)
		if doubts.at == nil {
			doubts.first = cell.clone()
		}
		doubts.at.add(position)
		return parseCell(cell.text, mark)
	}
	if d.mark == 0 {
		if strings.IndexByte(cell.text, '.') < 0 && strings.IndexByte(cell.text, ',') < 0 {
			d.whole = true
			return parseCell(cell.text, '.')
		}
		if d.mark, d.witness = '.', cell.clone(); !readsAs(cell.text, '.') {
			d.mark = ','
		}
	}
	x, err := parseCell(cell.text, d.mark)
	if err != nil && errors.Is(err, errNotNumber) && isNumber(cell.text) {
		return 0, fmt.Errorf("%s has a decimal %s, but %s on line %d has a decimal %s",
			quote(cell.text), markNames[otherMark(d.mark)], quote(d.witness.text), d.witness.number, markNames[d.mark])
	}
	d.grouped = d.grouped || strings.IndexByte(cell.text, byte(otherMark(d.mark))) >= 0
	return x, err
}

var markNames = map[rune]string{'.': "point", ',': "comma"}

// doubtfulMark returns the mark of a cell such as 1.234 or -12,345, and otherwise 0.
func doubtfulMark(cell string) rune {
	at := len(cell) - 4
	if at < 1 || (cell[at] != '.' && cell[at] != ',') {
		return 0
	}
	lead := strings.TrimLeft(cell[:at], "+-"+typesetMinus)
	if len(lead) > 3 || !isWhole(lead) || lead[0] == '0' || !isDigit(cell[at+1]) || !isWhole(cell[at+1:]) {
		return 0
	}
	return rune(cell[at])
}

// settle decides the doubts when every cell has been read, and corrects their values.
func (d *decimals) settle(v *values, delimiter rune) error {
	switch {
	case d.mark != 0:
	case d.comma.at != nil && delimiter == ';': // semicolons are there to free the comma
		d.mark = ','
	case d.comma.at != nil:
		return d.comma.ambiguous()
	case d.point.at != nil && delimiter == ';' && d.whole:
		return d.point.ambiguous()
	default:
		d.mark = '.'
	}
	thousands := d.doubtsOf(otherMark(d.mark))
	if thousands.at == nil {
		return nil
	}
	if !d.grouped { // 1.234 beside 1,5 may be a slip of the hand
		return thousands.ambiguous()
	}
	for i := range v.count {
		if thousands.at.has(i) {
			*v.at(i) = math.Round(1000 * *v.at(i))
		}
	}
	return nil
}

func (d *doubts) ambiguous() error {
	return d.first.errorf("%s is ambiguous: its mark may start a fraction or group thousands; say --decimal point or --decimal comma", quote(d.first.text))
}

// splitNumbers catches a comma taken for a delimiter that was inside a number,
// which leaves a cell such as the "05" of 1,05 or the "000" of 1,000.
type splitNumbers struct {
	err    error
	padded bool // the file pads its numbers with zeros, so they prove nothing
}

func (s *splitNumbers) watch(l line, cells []string) {
	for j, cell := range cells {
		switch {
		case s.padded || len(cell) < 2 || cell[0] != '0' || !isDigit(cell[1]):
		case j == 0:
			s.padded, s.err = true, nil
		case s.err == nil:
			s.err = l.errorf("the comma before %s may be inside a number; say --delimiter comma if it is not, or else --delimiter space and --decimal", quote(cell))
		}
	}
}
