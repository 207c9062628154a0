package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
)

// printedColumns is the widest matrix that is printed.
const printedColumns = 12

// listArrays gives names and dimensions, as "h 3×2, tau 2".
func listArrays(arrays []filejob.Array) string {
	return strings.Join(namesOf(arrays, func(a filejob.Array) string { return a.Name + " " + filejob.FormatDims(a.Dims) }), ", ")
}

// printArrays prints results in full to so many digits, or says how to get them.
// The first leading dimensions of each are the batch.
func printArrays(cmd *cobra.Command, arrays []filejob.Array, leading, digits int) error {
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', tabwriter.AlignRight)
	var unprinted []filejob.Array
	for _, a := range arrays {
		dims := a.Dims[leading:]
		rows, columns := 1, 1
		if len(dims) > 0 {
			columns = dims[len(dims)-1]
		}
		if len(dims) == 2 {
			rows = dims[0]
		} else if leading == 0 && a.Name == "x" { // one solution reads best downwards
			rows, columns = columns, 1
		}
		switch {
		case a.Size() == 0:
			fmt.Fprintf(out, "\n%s is empty (%s)\n", a.Name, filejob.FormatDims(a.Dims))
			continue
		case a.Values == nil || columns > printedColumns:
			unprinted = append(unprinted, a)
			continue
		}
		for i, matrix := range slices.Collect(slices.Chunk(a.Values, rows*columns)) {
			if len(dims) == 2 && leading > 0 {
				fmt.Fprintf(out, "\n%s of matrix %d\n", a.Name, i)
			} else if i == 0 {
				fmt.Fprintf(out, "\n%s\n", a.Name)
			}
			for row := range slices.Chunk(matrix, columns) {
				for _, x := range row {
					fmt.Fprintf(out, "%s\t", strconv.FormatFloat(x+0, 'g', digits, 64)) // adding zero turns −0 into 0
				}
				fmt.Fprintln(out)
			}
		}
	}
	if len(unprinted) > 0 {
		fmt.Fprintf(out, "\nToo large to print: %s. Save results with -o.\n", listArrays(unprinted))
	}
	return out.Flush()
}

// nested arranges values as lists within lists, as NumPy's tolist does.
func nested(values []float64, dims []int) any {
	if len(dims) == 0 {
		return jsonNumber(values[0])
	}
	list := make([]any, dims[0])
	for i := range list {
		size := len(values) / len(list)
		list[i] = nested(values[i*size:(i+1)*size], dims[1:])
	}
	return list
}

// smallResults gives the arrays that a job kept, for JSON. Empty ones are left out.
func smallResults(arrays []filejob.Array) map[string]any {
	results := map[string]any{}
	for _, a := range arrays {
		if len(a.Values) > 0 {
			results[a.Name] = nested(a.Values, a.Dims)
		}
	}
	return results
}

// formatSeconds gives three digits in a unit that suits.
func formatSeconds(seconds float64) string {
	switch {
	case seconds >= 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds >= 0.9995:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return fmt.Sprintf("%.3g ms", 1000*seconds)
}
