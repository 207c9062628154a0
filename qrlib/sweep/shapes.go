package sweep

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// maxShapes bounds what one range may stand for, so that a slip cannot fill the memory.
const maxShapes = 10000

var (
	sizeRange = regexp.MustCompile(`^\+?(\d+)(?:\.\.(\d+)(?:\+(\d+)|\*(\d+(?:\.\d+)?))?)?$`)

	errShape      = errors.New("give positive sizes as BxMxN or MxN, such as 640x512x512; a size may be a range, such as 16..512, 16..512*4 or 100..500+100")
	errManyShapes = fmt.Errorf("the ranges span more than %d shapes", maxShapes)
)

// ParseShapes reads a shape, written BxMxN or MxN, in which any size may be a range:
//
//	16..512        16, 32, 64, … up to 512
//	16..512*1.5    each 1.5 times the last, rounded
//	100..500+100   100, 200, 300, …
//
// If M and N are written alike they move together, which gives square matrices.
// Any other ranges are taken in every combination.
func ParseShapes(text string) ([]qrlib.Shape, error) {
	parts := strings.Split(strings.ReplaceAll(strings.ToLower(text), "×", "x"), "x")
	if len(parts) == 2 {
		parts = append([]string{"1"}, parts...)
	}
	if len(parts) != 3 {
		return nil, errShape
	}
	var sizes [3][]int
	for i, part := range parts {
		var err error
		if sizes[i], err = parseSizes(part); err != nil {
			return nil, err
		}
	}
	square := parts[1] == parts[2]
	var shapes []qrlib.Shape
	for _, batch := range sizes[0] {
		for _, m := range sizes[1] {
			columns := sizes[2]
			if square {
				columns = []int{m}
			}
			for _, n := range columns {
				shapes = append(shapes, qrlib.Shape{Batch: batch, M: m, N: n})
			}
			if len(shapes) > maxShapes {
				return nil, errManyShapes
			}
		}
	}
	return shapes, nil
}

// parseSizes reads one size or a range of them.
func parseSizes(text string) ([]int, error) {
	match := sizeRange.FindStringSubmatch(text)
	if match == nil {
		return nil, errShape
	}
	number := func(digits string, absent float64) float64 {
		if digits == "" {
			return absent
		}
		value, _ := strconv.ParseFloat(digits, 64) // too many digits give +Inf
		return value
	}
	first := number(match[1], 0)
	last, step, factor := number(match[2], first), number(match[3], 0), number(match[4], 2)
	if match[3] != "" {
		factor = 1
	}
	switch {
	case first < 1 || last > maxBytes:
		return nil, errShape
	case last < first:
		return nil, fmt.Errorf("the range %s runs backwards", text)
	case step == 0 && factor <= 1:
		return nil, fmt.Errorf("the range %s does not advance", text)
	}
	var sizes []int
	for size, steps := first, 0; math.Round(size) <= last; size, steps = size*factor+step, steps+1 {
		if steps == maxShapes {
			return nil, errManyShapes
		}
		if rounded := int(math.Round(size)); len(sizes) == 0 || rounded > sizes[len(sizes)-1] {
			sizes = append(sizes, rounded)
		}
	}
	return sizes, nil
}
