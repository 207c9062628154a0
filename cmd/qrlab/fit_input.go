package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/lm"
	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// read gives the response, the predictors and the weights.
func (f *fitFlags) read(cmd *cobra.Command, name string) (problem lm.Problem, err error) {
	roles := []string{f.y}
	if f.weights != "" {
		roles = append(roles, f.weights)
	}
	file, err := f.open(cmd, name, roles)
	if err != nil {
		return problem, err
	}
	defer closeInput(cmd, file)
	columns, err := readTable(file)
	if err != nil {
		return problem, err
	}
	places := []int{0, 1}[:len(roles)] // with --x, they were read first
	if f.x == nil {
		if places, err = findColumns(file, roles); err != nil {
			return problem, err
		}
	} else if file.Columns() == nil {
		nameByNumber(columns, slices.Concat(roles, f.x))
	}
	problem.Response = columns[places[0]]
	if f.weights != "" {
		problem.Weights = columns[places[1]]
	}
	for j, column := range columns {
		if slices.Contains(places, j) {
			continue
		}
		if column.Name == problem.Response.Name {
			return problem, usagef("%q cannot be both --y and one of --x", column.Name)
		}
		problem.Predictors = append(problem.Predictors, column)
	}
	if err := checkValues(problem); err != nil {
		return problem, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return problem, nil
}

// open reads only the columns that count if --x names them, so the others may hold text.
func (f *fitFlags) open(cmd *cobra.Command, name string, roles []string) (*matio.File, error) {
	var options []matio.Option
	isNumber := func(column string) bool { _, err := strconv.Atoi(column); return err == nil }
	switch {
	case slices.ContainsFunc(roles, func(column string) bool { return len(numbersOf(column)) > 1 }):
		return nil, usagef("--y and --weights each take one column, not a range")
	case f.x != nil:
		options = append(options, matio.WithColumns(slices.Concat(roles, f.x)...))
	case !slices.ContainsFunc(roles, isNumber):
	case f.text.columns != nil || (f.text.indexColumn != "" && f.text.indexColumn != matio.NoIndex):
		return nil, usagef("with --columns or --index-column, give --y and --weights by name; or list the predictors with --x")
	default: // a number counts every column of the file, so none may be set aside
		options = append(options, matio.WithIndexColumn(matio.NoIndex))
	}
	file, err := f.text.open(cmd, name, options...)
	if err != nil && strings.Contains(err.Error(), "--columns picks") {
		err = errors.New(strings.Replace(err.Error(), "--columns picks", "--x picks", 1))
	}
	return file, err
}

// readTable gives every column of a file. As in R, the j-th is Vj if it has no name.
func readTable(file *matio.File) ([]lm.Column, error) {
	shape := file.Shape()
	if shape.Batch != 1 || shape.M == 0 {
		return nil, fmt.Errorf("%s: a table is one matrix with some rows, not %v; 'qrlab solve' takes a batch", file.Name(), shape)
	}
	// The table, its columns, the design, and the library's weighted, factored and pivoted copies.
	const copies, entryBytes = 8, 8
	if err := hostmem.Check("fitting "+file.Name(), copies*entryBytes*float64(shape.M)*float64(shape.N+1)); err != nil {
		return nil, err
	}
	table, err := matio.ReadRange[float64](file, 0, 1)
	if err != nil {
		return nil, err
	}
	columns, names := make([]lm.Column, shape.N), file.Columns()
	for j := range columns {
		columns[j] = lm.Column{Name: fmt.Sprintf("V%d", j+1), Values: make([]float64, shape.M)}
		if names != nil && names[j] != "" {
			columns[j].Name = names[j]
		}
	}
	for at, x := range table.Data {
		columns[at%shape.N].Values[at/shape.N] = x
	}
	return columns, nil
}

// findColumns gives the place in a file of each column, by its name or else its number.
func findColumns(file *matio.File, columns []string) (places []int, err error) {
	if _, err := matio.ReadColumns[float64](file, columns...); err != nil { // it says what is wrong with a name
		return nil, err
	}
	for _, column := range columns {
		place := slices.Index(file.Columns(), strings.TrimSpace(column))
		if place < 0 {
			place = numbersOf(column)[0] - 1
		}
		places = append(places, place)
	}
	return places, nil
}

// nameByNumber names the columns that were picked from a file without a header.
func nameByNumber(columns []lm.Column, picks []string) {
	next := 0
	for _, pick := range picks {
		numbers := numbersOf(pick)
		for number := numbers[0]; number <= numbers[len(numbers)-1]; number++ {
			columns[next].Name = fmt.Sprintf("V%d", number)
			next++
		}
	}
}

// numbersOf is the number of "3", the two ends of "2-5", or nil for a name.
func numbersOf(pick string) (numbers []int) {
	for part := range strings.SplitSeq(pick, "-") {
		number, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// checkValues refuses a bad weight, and NaN or Inf in a row that counts.
func checkValues(p lm.Problem) error {
	weights := p.Weights.Values
	for i, w := range weights {
		if !(w >= 0) || math.IsInf(w, 1) {
			return fmt.Errorf("the weight %q is %g in row %d of the data, but it must be finite and not negative", p.Weights.Name, w, i+1)
		}
	}
	if weights != nil && slices.Max(weights) == 0 {
		return fmt.Errorf("the weight %q is zero in every row", p.Weights.Name)
	}
	for _, column := range append([]lm.Column{p.Response}, p.Predictors...) {
		for i, x := range column.Values {
			if math.IsNaN(x-x) && (weights == nil || weights[i] > 0) {
				return fmt.Errorf("%q is %g in row %d of the data; drop the row, or give it a weight of zero", column.Name, x, i+1)
			}
		}
	}
	return nil
}
