package matio

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	maxDims     = 64 // NumPy's own limit
	maxElements = math.MaxInt >> 13
	// No data bounds the other dimensions of an empty array, yet they cost time.
	maxEmptyExtent = math.MaxInt32
)

// checkDims refuses dimensions that no array has, so that later products of
// them cannot overflow.
func checkDims(dims []int) error {
	if len(dims) > maxDims {
		return fmt.Errorf("the array has %d dimensions; at most %d are allowed", len(dims), maxDims)
	}
	extent, limit := 1.0, float64(maxElements)
	for _, d := range dims {
		if d < 0 {
			return fmt.Errorf("the shape %s has a negative dimension", formatDims(dims))
		}
		if d == 0 {
			limit = maxEmptyExtent
		}
		extent *= float64(max(d, 1))
	}
	if extent > limit {
		return fmt.Errorf("the shape %s is too large for any file or memory", formatDims(dims))
	}
	return nil
}

func product(dims []int) int {
	p := 1
	for _, d := range dims {
		p *= d
	}
	return p
}

// formatDims writes a Python tuple.
func formatDims(dims []int) string {
	words := make([]string, len(dims))
	for i, d := range dims {
		words[i] = strconv.Itoa(d)
	}
	if len(dims) == 1 {
		return "(" + words[0] + ",)"
	}
	return "(" + strings.Join(words, ", ") + ")"
}
