package matio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// Columns gives the name of each column of the matrix, from the header of a table
// of text. It is nil if there is no header, and for every other format.
func (f *File) Columns() []string { return slices.Clone(f.names) }

// ColumnNumbers gives, for each column of the matrix, its number in a table of text.
// The numbers count from 1, as for [WithColumns], and skip an index or a column that
// was not picked. It is nil for every other format.
func (f *File) ColumnNumbers() []int { return slices.Clone(f.numbers) }

// ReadColumns returns some columns of a file's one matrix, in the order given.
// Each is a name from [File.Columns], a column's number in the matrix, counted
// from 1, or a range such as "2-5". An unknown one is an error that lists the names.
//
// If other columns of a table hold text or lack values, open it [WithColumns].
func ReadColumns[T qrlib.Float](f *File, columns ...string) (*qrlib.Batch[T], error) {
	if f == nil {
		return nil, fmt.Errorf("%w: the file is nil", qrlib.ErrShape)
	}
	shape := f.Shape()
	if shape.Batch != 1 {
		return nil, f.explain(fmt.Errorf("%w: columns are picked from one matrix, not from %v", qrlib.ErrShape, shape))
	}
	picked, err := pickColumns(columns, f.names, shape.N)
	if err != nil {
		return nil, f.explain(err)
	}
	all, err := ReadRange[T](f, 0, 1)
	if err != nil {
		return nil, err
	}
	out, err := allocate[T](qrlib.Shape{Batch: 1, M: shape.M, N: len(picked)}, f.config)
	if err != nil {
		return nil, f.explain(err)
	}
	for i := range shape.M {
		for k, j := range picked {
			out.Data[i*out.N+k] = all.Data[i*shape.N+j]
		}
	}
	return out, nil
}

// pickColumns turns names, numbers and ranges into indices among width columns.
func pickColumns(picks, names []string, width int) ([]int, error) {
	var columns []int
	for _, pick := range picks {
		from, to, _ := strings.Cut(pick, "-")
		first, firstErr := findColumn(from, nil, width)
		last, lastErr := findColumn(to, nil, width)
		if isRange := firstErr == nil && lastErr == nil && first <= last; !isRange || slices.Contains(names, pick) {
			var err error
			if first, err = findColumn(pick, names, width); err != nil {
				return nil, err
			}
			last = first
		}
		for j := first; j <= last; j++ {
			columns = append(columns, j)
		}
	}
	return columns, nil
}

// findColumn finds a column by its name, or else by its number from 1.
func findColumn(pick string, names []string, width int) (int, error) {
	if pick = strings.TrimSpace(pick); pick == "" {
		return 0, errors.New("the name of a column cannot be empty")
	}
	if j := slices.Index(names, pick); j >= 0 {
		if k := slices.Index(names[j+1:], pick); k >= 0 {
			return 0, fmt.Errorf("columns %d and %d are both named %q; give a number", j+1, j+k+2, pick)
		}
		return j, nil
	}
	if number, err := strconv.Atoi(pick); err == nil && number >= 1 && number <= width {
		return number - 1, nil
	}
	named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	if len(named) == 0 {
		return 0, fmt.Errorf("there is no column %q: no header names the columns, whose numbers run from 1 to %d (with --skip-rows N, line N names them)", pick, width)
	}
	return 0, fmt.Errorf("there is no column %q; the columns are %s (or 1 to %d)", pick, listNames(named), width)
}
