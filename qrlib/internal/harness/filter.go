package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// Filter picks cases by the words of their names. A case must have one of the
// words of every term.
type Filter [][]string

// ParseFilter reads terms separated by spaces, each of words separated by
// commas: "512x512 ones,gram scale=1e30". The empty filter picks everything.
func ParseFilter(text string) Filter {
	var f Filter
	for term := range strings.FieldsSeq(text) {
		var words []string
		for word := range strings.SplitSeq(term, ",") {
			words = append(words, normalWord(word))
		}
		f = append(f, words)
	}
	return f
}

var setting = regexp.MustCompile(`^(\w+=)(.+)$`)

// normalWord spells a shape or a number one way only.
func normalWord(word string) string {
	if parts := setting.FindStringSubmatch(word); parts != nil {
		if x, err := strconv.ParseFloat(parts[2], 64); err == nil {
			word = fmt.Sprint(parts[1], x)
		}
	}
	return strings.ReplaceAll(strings.ToLower(word), "×", "x")
}

// Picks reports whether the filter picks the case of this shape and name.
// Beside the name's words, a case has those of its shape: 2x7x3, 7x3, batch=2,
// m=7 and n=3, and 7 alone if the matrices are 7×7.
func (f Filter) Picks(shape qrlib.Shape, name string) bool {
	if len(f) == 0 {
		return true
	}
	words := strings.Fields(fmt.Sprintf("%s %v %dx%d batch=%d m=%[3]d n=%[4]d", name, shape, shape.M, shape.N, shape.Batch))
	if shape.M == shape.N {
		words = append(words, strconv.Itoa(shape.N))
	}
	for i, word := range words {
		words[i] = normalWord(word)
	}
	for _, term := range f {
		if !slices.ContainsFunc(term, func(word string) bool { return slices.Contains(words, word) }) {
			return false
		}
	}
	return true
}
