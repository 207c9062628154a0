package matio

import (
	"errors"
	"regexp"
	"strings"
)

// Some formats look like a table, but their numbers are not the matrix's rows.
// Each is refused by name, with a way to save what can be read.

var (
	boeingType    = regexp.MustCompile(`(?i)^[RCPIQ][SUHZR][AE](?:\s+\d+){3,4}\s*$`)
	boeingFormats = regexp.MustCompile(`(?i)^\s*\(\d*I\d+\)`)
	scaleFactor   = regexp.MustCompile(`^\s*[\d.]+(?:[eE][+-]?\d+)?\s+\*\s*$`)

	octaveType  = regexp.MustCompile(`^[#%] type: (?:global )?(.*(?:matrix|scalar|range|string|struct|cell|bool))$`)
	octavePlain = regexp.MustCompile(`^(?:(?:float )?matrix|(?:float |u?int\d+ )?scalar|bool)$`)
)

func (t *table) refuseOtherFormats(head []line) error {
	if len(head) > 3 && boeingType.MatchString(head[2].text) && boeingFormats.MatchString(head[3].text) {
		return errors.New("this is a Harwell-Boeing or Rutherford-Boeing file; get the matrix in Matrix Market form, or convert it with scipy.io.hb_read and mmwrite")
	}
	for _, l := range head {
		if l.number > t.skipRows && strings.Contains(l.text, "*") && scaleFactor.MatchString(l.text) {
			return l.errorf("%s scales a matrix that MATLAB or Octave rounded for display; save it with writematrix(A, 'a.csv') or save -ascii -double", quote(l.text))
		}
	}
	return nil
}

// octaveFile follows the comments in which Octave's save describes its variables.
type octaveFile struct {
	nameLine, typeLine int // of the latest variable
}

func (o *octaveFile) check(comment line) error {
	const remedy = "save one full matrix A with: A = full(A); save -ascii -double a.txt A"
	text := comment.text[1:]
	switch {
	case strings.HasPrefix(text, " name: "):
		o.nameLine = comment.number
	case o.nameLine > 0 && comment.number == o.nameLine+1:
		kind := octaveType.FindStringSubmatch(comment.text)
		if kind == nil {
			return nil
		}
		if o.typeLine > 0 {
			return comment.errorf("this Octave file holds several variables; %s", remedy)
		}
		if o.typeLine = comment.number; !octavePlain.MatchString(kind[1]) {
			return comment.errorf("Octave does not write the type %s row by row; %s", quote(kind[1]), remedy)
		}
	case o.typeLine > 0 && comment.number == o.typeLine+1 && strings.HasPrefix(text, " ndims: "):
		return comment.errorf("Octave does not write an array of this kind row by row; %s", remedy)
	}
	return nil
}
