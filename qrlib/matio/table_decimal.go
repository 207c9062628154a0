package matio

import "strings"

// sighting is a cell that is evidence of something.
type sighting struct {
	line line
	cell string
}

// marks is what the cells of a table show of one mark, the point or the comma.
type marks struct {
	decimal  *sighting // a number only if this is the decimal mark, such as 1.5
	grouping *sighting // both marks in one number, this one last
	doubtful *sighting // three digits after the mark: 1.234 could be either
}

// findDecimal decides between the decimal point and the decimal comma.
func (t *table) findDecimal() error {
	if t.decimal != 0 {
		return nil
	}
	seen, whole := t.sightMarks()
	point, comma := seen['.'], seen[',']
	switch {
	case point.decimal != nil && comma.decimal != nil:
		return comma.decimal.line.errorf("%s has a decimal comma, but %s on line %d has a decimal point",
			quote(comma.decimal.cell), quote(point.decimal.cell), point.decimal.line.number)
	case point.decimal != nil:
		t.decimal = '.'
	case comma.decimal != nil:
		t.decimal = ','
	case comma.doubtful != nil && t.delimiter == ';': // semicolons are there to free the comma
		t.decimal = ','
	case comma.doubtful != nil:
		return comma.doubtful.ambiguous()
	case point.doubtful != nil && t.delimiter == ';' && whole:
		return point.doubtful.ambiguous()
	default:
		t.decimal = '.'
	}
	// Without a number that has both marks, 1.234 beside 1,5 may be a slip of the hand.
	if other := seen[otherMark(t.decimal)].doubtful; other != nil && seen[t.decimal].grouping == nil {
		return other.ambiguous()
	}
	return t.checkSplitNumbers()
}

// sightMarks surveys the cells. It also reports whether any is a whole number.
func (t *table) sightMarks() (seen map[rune]*marks, whole bool) {
	seen = map[rune]*marks{'.': {}, ',': {}}
	point, comma := seen['.'], seen[',']
	for _, l := range t.rows {
		for _, cell := range t.cells(l)[t.labels:] {
			hasPoint, hasComma := strings.Contains(cell, "."), strings.Contains(cell, ",")
			whole = whole || (cell != "" && !hasPoint && !hasComma)
			if (!hasPoint || point.decimal != nil) && !hasComma && comma.decimal == nil {
				continue // nothing new, in the usual kind of file
			}
			record := func(s **sighting) {
				if *s == nil {
					*s = &sighting{l, cell}
				}
			}
			byPoint, byComma := readsAs(cell, '.'), readsAs(cell, ',')
			switch {
			case byPoint && byComma && hasPoint:
				record(&point.doubtful)
			case byPoint && byComma && hasComma:
				record(&comma.doubtful)
			case byPoint != byComma:
				mark := comma
				if byPoint {
					mark = point
				}
				record(&mark.decimal)
				if hasPoint && hasComma {
					record(&mark.grouping)
				}
			}
		}
	}
	return seen, whole
}

func (s *sighting) ambiguous() error {
	return s.line.errorf("%s is ambiguous: its mark may start a fraction or group thousands; say --decimal point or --decimal comma", quote(s.cell))
}

// checkSplitNumbers catches a comma taken for a delimiter that was inside a
// number, which leaves a cell such as the "05" of 1,05 or the "000" of 1,000.
func (t *table) checkSplitNumbers() error {
	if t.delimiter != ',' || !t.guessedDelimiter || t.header != nil {
		return nil
	}
	var found error
	for _, l := range t.rows {
		for j, cell := range t.cells(l) {
			if len(cell) < 2 || cell[0] != '0' || cell[1] < '0' || cell[1] > '9' {
				continue
			}
			if j == 0 {
				return nil // the file pads its numbers with zeros
			}
			if found == nil {
				found = l.errorf("the comma before %s may be inside a number; say --delimiter comma if it is not, or else --delimiter space and --decimal", quote(cell))
			}
		}
	}
	return found
}
