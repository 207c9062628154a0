package filejob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib/matio"
)

// smallElements is the most elements of a result that is kept to be shown.
const smallElements = 400

// Array is a result of a job. Values is nil unless the job has no output file
// and the array is small.
type Array struct {
	matio.Header
	Values []float64
}

// Size is the number of elements.
func (a Array) Size() float64 {
	size := 1.0
	for _, d := range a.Dims {
		size *= float64(d)
	}
	return size
}

// newArray describes an array with the dimensions of a batch, then those of one result.
func newArray[T matio.Number](name string, leading []int, dims ...int) Array {
	return Array{Header: matio.Header{Name: name, Type: fmt.Sprintf("%T", T(0)), Dims: append(append([]int{}, leading...), dims...)}}
}

// sink takes a job's results, for its file or else to keep.
type sink struct {
	arrays []Array
	writer *matio.Writer
	err    error // the first failure
}

func newSink(path string, arrays []Array) (*sink, error) {
	s := &sink{arrays: arrays}
	var headers []matio.Header
	for i, a := range arrays {
		headers = append(headers, a.Header)
		if path == "" && a.Size() <= smallElements {
			arrays[i].Values = []float64{}
		}
	}
	if path != "" {
		s.writer, s.err = matio.Create(path, headers...)
	}
	return s, s.err
}

// put adds to the named array, if the sink has one.
func put[T matio.Number](s *sink, name string, data []T) {
	i := slices.IndexFunc(s.arrays, func(a Array) bool { return a.Name == name })
	switch {
	case i < 0 || s.err != nil:
	case s.writer != nil:
		s.err = matio.Append(s.writer, name, data)
	case s.arrays[i].Values != nil:
		s.arrays[i].Values = append(s.arrays[i].Values, convert[float64](data)...)
	}
}

func (s *sink) commit() error {
	if s.writer == nil {
		return nil
	}
	return s.writer.Commit()
}

func (s *sink) discard() {
	if s.writer != nil {
		s.writer.Discard()
	}
}

func convert[To, From matio.Number | int](data []From) []To {
	out := make([]To, len(data))
	for i, x := range data {
		out[i] = To(x)
	}
	return out
}

// FormatDims writes dimensions as 2×3×4.
func FormatDims(dims []int) string {
	if len(dims) == 0 {
		return "scalar"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", "×")
}
