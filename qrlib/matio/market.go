package matio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// market is a Matrix Market file as it is read.
type market struct {
	coordinate bool    // entries come with their indices, not column by column
	pattern    bool    // entries have no value, and count as 1
	vector     bool    // there is one index
	mirror     float64 // A(j,i) = mirror·A(i,j); 0 for a general matrix
	m, n       int
	entries    int

	lines    *lineReader
	sizeLine int
	read     int       // entries so far
	values   []float64 // row by row
}

var marketMirrors = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}

func isMarket(text string) bool {
	const banner = "matrixmarket"
	rest, commented := strings.CutPrefix(strings.TrimSpace(text), "%")
	rest = strings.TrimPrefix(rest, "%")
	return commented && len(rest) >= len(banner) && strings.EqualFold(rest[:len(banner)], banner)
}

// parseMarket reads the lines after the banner, in a file of at most size bytes.
func parseMarket(banner line, lines *lineReader, size int64, c config) (array, error) {
	h := market{lines: lines}
	if err := h.parseBanner(banner.text); err != nil {
		return array{}, banner.errorf("%w", err)
	}
	l, ok := h.nextLine()
	if !ok {
		return array{}, cmp.Or(lines.err(), fmt.Errorf("%w: there is no size after the banner", errTruncated))
	}
	if err := h.parseSize(l.text, c); err != nil {
		return array{}, l.errorf("%w", err)
	}
	if h.sizeLine = l.number; int64(h.entries) > size/2 {
		return array{}, fmt.Errorf("%w: line %d promises %d entries, and there is no room for them", errTruncated, l.number, h.entries)
	}

	h.values = make([]float64, h.m*h.n)
	a := array{dims: []int{h.m, h.n}, element: npyElements["f8"], values: valuesOf(h.values)}
	if h.vector {
		a.dims = a.dims[:1]
	}
	var err error
	if h.coordinate {
		err = h.readCoordinates(&a)
	} else {
		err = h.readColumns()
	}
	if err != nil {
		return array{}, err
	}
	if l, ok := h.nextLine(); ok {
		return array{}, l.errorf("more entries than the %d that line %d promises", h.entries, h.sizeLine)
	}
	return a, lines.err()
}

// nextLine passes over comments and blank lines, and trims the line that it returns.
func (h *market) nextLine() (line, bool) {
	for {
		l, ok := h.lines.next()
		if l.text = strings.TrimSpace(l.text); !ok || (l.text != "" && l.text[0] != '%') {
			return l, ok
		}
	}
}

func (h *market) nextEntry() (line, error) {
	l, ok := h.nextLine()
	if !ok {
		return l, cmp.Or(h.lines.err(), fmt.Errorf("%w: line %d promises %d entries, one a line, and %d follow", errTruncated, h.sizeLine, h.entries, h.read))
	}
	h.read++
	return l, nil
}

func (h *market) parseBanner(text string) error {
	words := strings.Fields(strings.ToLower(text))
	if len(words) != 5 {
		return errors.New("the banner must be like '%%MatrixMarket matrix coordinate real general'")
	}
	if words[3] == "complex" {
		return errComplex
	}
	for i, known := range [][]string{
		{"matrix", "vector"},
		{"coordinate", "array"},
		{"real", "double", "integer", "unsigned-integer", "pattern"},
		{"general", "symmetric", "skew-symmetric", "hermitian"},
	} {
		if !slices.Contains(known, words[i+1]) {
			return fmt.Errorf("%s in the banner is none of %s", quote(words[i+1]), strings.Join(known, ", "))
		}
	}
	h.vector, h.coordinate, h.pattern = words[1] == "vector", words[2] == "coordinate", words[3] == "pattern"
	h.mirror = marketMirrors[words[4]]
	if h.pattern && !h.coordinate {
		return errors.New("a pattern must be in coordinate form")
	}
	return nil
}

func (h *market) parseSize(text string, c config) error {
	targets, meaning := []*int{&h.m, &h.n}, "rows and columns"
	if h.coordinate {
		targets, meaning = append(targets, &h.entries), "rows, columns and entries"
	}
	words := strings.Fields(text)
	if h.vector {
		words = slices.Insert(words, 1, "1") // the one column
	}
	for i, target := range targets {
		var err error
		if len(words) == len(targets) {
			*target, err = strconv.Atoi(words[i])
		}
		if len(words) != len(targets) || err != nil || *target < 0 {
			return fmt.Errorf("%s does not give the numbers of %s", quote(text), meaning)
		}
	}
	if h.mirror != 0 && h.m != h.n {
		return fmt.Errorf("a symmetric matrix must be square, not %d×%d", h.m, h.n)
	}
	const entryBytes = 8 + 1.0/8 // a value, and a bit for whether it is listed
	if err := c.afford(fmt.Sprintf("a dense %d×%d matrix", h.m, h.n), entryBytes*float64(h.m)*float64(h.n)); err != nil {
		return err
	}
	switch {
	case h.coordinate:
	case h.mirror == 0:
		h.entries = h.m * h.n
	default: // a triangle, with its diagonal or without
		h.entries = h.n * (h.n + int(h.mirror)) / 2
	}
	return checkDims([]int{h.m, h.n})
}

func (h *market) readColumns() error {
	for j := 0; h.read < h.entries; j++ {
		top := 0
		if h.mirror > 0 {
			top = j
		} else if h.mirror < 0 {
			top = j + 1
		}
		for i := top; i < h.m; i++ {
			l, err := h.nextEntry()
			if err != nil {
				return err
			}
			x, err := parseNumber(l.text)
			if err != nil {
				return l.errorf("%w", badNumber(l.text, err))
			}
			h.set(i, j, x)
		}
	}
	return nil
}

// readCoordinates sums repeated entries, as SciPy and MATLAB do. It refuses an
// entry given on both sides of a symmetric matrix, which they would double.
func (h *market) readCoordinates(a *array) error {
	listed, summed := make(positions, (h.m*h.n+63)/64), false
	for h.read < h.entries {
		l, err := h.nextEntry()
		if err != nil {
			return err
		}
		i, j, x, err := h.parseEntry(l.text)
		switch {
		case err != nil:
			return l.errorf("%w", err)
		case h.mirror < 0 && i == j && x != 0:
			return l.errorf("the diagonal of a skew-symmetric matrix must be zero")
		case h.mirror != 0 && i != j && listed.has(j*h.n+i):
			return l.errorf("both (%d, %d) and (%d, %d) are listed, but the banner says that one implies the other", i+1, j+1, j+1, i+1)
		case listed.has(i*h.n + j):
			x, summed = x+h.values[i*h.n+j], true
		}
		listed.add(i*h.n + j)
		h.set(i, j, x)
	}
	if summed {
		a.note("entries listed more than once were summed")
	}
	return nil
}

// parseEntry returns indices counted from 0.
func (h *market) parseEntry(text string) (i, j int, x float64, err error) {
	i, value := cutIndex(text)
	if j = 1; !h.vector {
		j, value = cutIndex(value)
	}
	x = 1
	if !h.pattern {
		x, err = parseNumber(value)
	}
	if i < 0 || j < 0 || h.pattern != (value == "") || (err != nil && strings.ContainsAny(value, " \t")) {
		meaning := "a row, a column and a value"
		if h.pattern {
			meaning = "a row and a column"
		}
		return 0, 0, 0, fmt.Errorf("%s is not %s", quote(text), meaning)
	}
	if i < 1 || i > h.m || j < 1 || j > h.n {
		return 0, 0, 0, fmt.Errorf("entry (%d, %d) is outside the %d×%d matrix, whose indices start at 1", i, j, h.m, h.n)
	}
	if err != nil {
		return 0, 0, 0, badNumber(value, err)
	}
	return i - 1, j - 1, x, nil
}

// cutIndex takes a number from the start of a text, with the spaces after it. The
// index is negative if there is none.
func cutIndex(text string) (index int, rest string) {
	end := 0
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	index, err := strconv.Atoi(text[:end])
	if err != nil {
		return -1, text
	}
	for end < len(text) && isBlank(text[end]) {
		end++
	}
	return index, text[end:]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func (h *market) set(i, j int, x float64) {
	h.values[i*h.n+j] = x
	if h.mirror != 0 && i != j {
		h.values[j*h.n+i] = h.mirror * x
	}
}
