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
	"github.com/qrlab/qrlab/qrlib"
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
	if err := hostmem.Check("fitting "+file.Name(), f.bytesToFit(file.Shape(), wantsJSON(cmd))); err != nil {
		return problem, err
	}
	columns, err := readTable(file)
	if err != nil {
		return problem, err
	}
	places := []int{0, 1}[:len(roles)] // with --x, they were read first
	if f.x == nil {
		if places, err = findColumns(file, roles); err != nil {
			return problem, err
		}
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
	if slices.ContainsFunc(roles, func(column string) bool { return len(numbersOf(column)) > 1 }) {
		return nil, usagef("--y and --weights each take one column, not a range")
	}
	if f.x != nil {
		options = append(options, matio.WithColumns(slices.Concat(roles, f.x)...))
	}
	file, err := f.text.open(cmd, name, options...)
	if err != nil && strings.Contains(err.Error(), "--columns picks") {
		err = errors.New(strings.Replace(err.Error(), "--columns picks", "--x picks", 1))
	}
	return file, err
}

// bytesToFit is the most memory that fitting a table takes, with its covariance if that is printed.
func (f *fitFlags) bytesToFit(table qrlib.Shape, covariance bool) float64 {
	const (
		// The table, its columns, the design, and the library's weighted, factored and pivoted copies.
		copies, entryBytes = 8, 8
		// An entry of the covariance is held as a number, and as text in JSON's two growing buffers.
		printedBytes = 160
	)
	rows, terms := float64(table.M), float64(table.N+1)
	if f.ridge > 0 {
		rows += terms
	}
	bytes := copies * entryBytes * rows * terms
	if covariance {
		bytes += printedBytes * terms * terms
	}
	return bytes
}

// readTable gives every column of a file. As in R, the file's j-th is Vj if it has no name.
func readTable(file *matio.File) ([]lm.Column, error) {
	shape := file.Shape()
	if shape.Batch != 1 || shape.M == 0 || shape.N == 0 {
		return nil, fmt.Errorf("%s: a table is one matrix with some rows and columns, not %v; 'qrlab solve' takes a batch", file.Name(), shape)
	}
	table, err := matio.ReadRange[float64](file, 0, 1)
	if err != nil {
		return nil, err
	}
	columns, names := make([]lm.Column, shape.N), file.Columns()
	for j, number := range numbersInFile(file) {
		columns[j] = lm.Column{Name: fmt.Sprintf("V%d", number), Values: make([]float64, shape.M)}
		if names != nil && names[j] != "" {
			columns[j].Name = names[j]
		}
	}
	for at, x := range table.Data {
		columns[at%shape.N].Values[at/shape.N] = x
	}
	return columns, nil
}

// numbersInFile gives the number by which a user knows each column of the matrix.
// It counts every column of the file, an index too.
func numbersInFile(file *matio.File) []int {
	numbers := file.ColumnNumbers()
	for len(numbers) < file.Shape().N { // not a table of text
		numbers = append(numbers, len(numbers)+1)
	}
	return numbers
}

// findColumns gives the place in the matrix of each column, by its name or else its number in the file.
func findColumns(file *matio.File, columns []string) (places []int, err error) {
	for _, column := range columns {
		place, number := slices.Index(file.Columns(), strings.TrimSpace(column)), numbersOf(column)
		if place < 0 && number != nil {
			numbers := numbersInFile(file)
			if place = slices.Index(numbers, number[0]); place < 0 {
				return nil, fmt.Errorf("%s: column %d is not among those that were read, which lie from %d to %d",
					file.Name(), number[0], slices.Min(numbers), slices.Max(numbers))
			}
		} else if _, err := matio.ReadColumns[float64](file, column); err != nil { // it says what is wrong with a name
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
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
