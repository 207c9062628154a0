package matio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// market is the header of a Matrix Market file.
type market struct {
	coordinate bool    // entries come with their indices, not column by column
	pattern    bool    // entries have no value, and count as 1
	vector     bool    // there is one index
	mirror     float64 // A(j,i) = mirror·A(i,j); 0 for a general matrix
	m, n       int
	entries    int
}

var marketMirrors = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}

func isMarket(text string) bool {
	const banner = "matrixmarket"
	rest, commented := strings.CutPrefix(strings.TrimSpace(text), "%")
	rest = strings.TrimPrefix(rest, "%")
	return commented && len(rest) >= len(banner) && strings.EqualFold(rest[:len(banner)], banner)
}

func parseMarket(text string, c config) (array, error) {
	var lines []line // the banner, the size and the entries
	for l := range filledLines(text) {
		if lines == nil || !strings.HasPrefix(strings.TrimSpace(l.text), "%") {
			lines = append(lines, l)
		}
	}
	var h market
	if err := h.parseBanner(lines[0].text); err != nil {
		return array{}, lines[0].errorf("%w", err)
	}
	if len(lines) < 2 {
		return array{}, fmt.Errorf("%w: there is no size after the banner", errTruncated)
	}
	if err := h.parseSize(lines[1].text, c); err != nil {
		return array{}, lines[1].errorf("%w", err)
	}
	entries := lines[2:]
	if len(entries) < h.entries {
		return array{}, fmt.Errorf("%w: line %d promises %d entries, one a line, and %d follow", errTruncated, lines[1].number, h.entries, len(entries))
	}
	if len(entries) > h.entries {
		return array{}, entries[h.entries].errorf("more entries than the %d that line %d promises", h.entries, lines[1].number)
	}

	a := array{dims: []int{h.m, h.n}, element: npyElements["f8"], values: make([]float64, h.m*h.n)}
	if h.vector {
		a.dims = a.dims[:1]
	}
	if h.coordinate {
		return a, h.readCoordinates(&a, entries)
	}
	return a, h.readColumns(a.values, entries)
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

// fields splits a line, giving a vector's lines the column 1 that a matrix's have.
func (h *market) fields(text string) []string {
	words := strings.Fields(text)
	if h.vector && len(words) > 0 {
		return slices.Insert(words, 1, "1")
	}
	return words
}

func (h *market) parseSize(text string, c config) error {
	targets, meaning := []*int{&h.m, &h.n}, "rows and columns"
	if h.coordinate {
		targets, meaning = append(targets, &h.entries), "rows, columns and entries"
	}
	words := h.fields(text)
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
	if err := c.afford(fmt.Sprintf("too large: a dense %d×%d matrix", h.m, h.n), 8*float64(h.m)*float64(h.n)); err != nil {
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

func (h *market) readColumns(values []float64, entries []line) error {
	for j := 0; len(entries) > 0; j++ {
		top := 0
		if h.mirror > 0 {
			top = j
		} else if h.mirror < 0 {
			top = j + 1
		}
		for i := top; i < h.m; i++ {
			word := strings.TrimSpace(entries[0].text)
			x, err := parseNumber(word)
			if err != nil {
				return entries[0].errorf("%w", badNumber(word, err))
			}
			h.add(values, i, j, x)
			entries = entries[1:]
		}
	}
	return nil
}

// readCoordinates sums repeated entries, as SciPy and MATLAB do. It refuses an
// entry given on both sides of a symmetric matrix, which they would double.
func (h *market) readCoordinates(a *array, entries []line) error {
	listed := make([]uint64, (h.m*h.n+63)/64)
	isListed := func(i, j int) bool { return listed[(i*h.n+j)/64]>>((i*h.n+j)%64)&1 == 1 }
	for _, l := range entries {
		i, j, x, err := h.parseEntry(l.text)
		switch {
		case err != nil:
			return l.errorf("%w", err)
		case h.mirror < 0 && i == j && x != 0:
			return l.errorf("the diagonal of a skew-symmetric matrix must be zero")
		case h.mirror != 0 && i != j && isListed(j, i):
			return l.errorf("both (%d, %d) and (%d, %d) are listed, but the banner says that one implies the other", i+1, j+1, j+1, i+1)
		case isListed(i, j):
			a.note("entries listed more than once were summed")
		}
		listed[(i*h.n+j)/64] |= 1 << ((i*h.n + j) % 64)
		h.add(a.values, i, j, x)
	}
	return nil
}

// parseEntry returns indices counted from 0.
func (h *market) parseEntry(text string) (i, j int, x float64, err error) {
	words, meaning := h.fields(text), "a row, a column and a value"
	if h.pattern {
		words, meaning = append(words, "1"), "a row and a column"
	}
	if len(words) != 3 {
		return 0, 0, 0, fmt.Errorf("%s is not %s", quote(text), meaning)
	}
	i, rowErr := strconv.Atoi(words[0])
	j, columnErr := strconv.Atoi(words[1])
	if rowErr != nil || columnErr != nil {
		return 0, 0, 0, fmt.Errorf("%s is not %s", quote(text), meaning)
	}
	if i < 1 || i > h.m || j < 1 || j > h.n {
		return 0, 0, 0, fmt.Errorf("entry (%d, %d) is outside the %d×%d matrix, whose indices start at 1", i, j, h.m, h.n)
	}
	if x, err = parseNumber(words[2]); err != nil {
		return 0, 0, 0, badNumber(words[2], err)
	}
	return i - 1, j - 1, x, nil
}

func (h *market) add(values []float64, i, j int, x float64) {
	values[i*h.n+j] += x
	if h.mirror != 0 && i != j {
		values[j*h.n+i] += h.mirror * x
	}
}
