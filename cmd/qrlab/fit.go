package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/lm"
	"github.com/qrlab/qrlab/qrlib"
)

func init() { register(newFitCommand) }

type fitFlags struct {
	rank        rankFlags
	text        textFlags
	y, weights  string
	x           []string
	ridge       float64
	noIntercept bool
	dtype       string
}

func newFitCommand() *cobra.Command {
	f := fitFlags{dtype: "float64"}
	cmd := &cobra.Command{
		Use:   "fit TABLE --y NAME",
		Short: "Fit a linear model to the columns of a table",
		Long: `Explain one column of a table by others, and print the coefficients with their
standard errors, as R's lm would. A predictor that is a combination of those before
it is left out, and shown as NA.

A column is given by its name in the header, or by its number from 1.`,
		Example: `  qrlab fit trial.csv --y response
  qrlab fit trial.csv --y response --x age,dose --weights count
  qrlab fit spectra.txt --y 1 --x 2-200 --ridge 0.1`,
		Args: files("one file, the table", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.y, "y", "", "the `column` to explain")
	flags.StringSliceVar(&f.x, "x", nil, "the `columns` that explain it: names, numbers, or ranges such as 2-5 (default: all the others)")
	flags.StringVar(&f.weights, "weights", "", "the `column` of weights, in inverse proportion to the variances; zero leaves a row out")
	flags.Float64Var(&f.ridge, "ridge", 0, "add `λ` times the sum of the squared coefficients, but for the intercept")
	flags.BoolVar(&f.noIntercept, "no-intercept", false, "leave out the constant term")
	f.rank.add(cmd)
	choiceFlag(cmd, &f.dtype, "dtype", "type to work in", "float32", "float64")
	f.text.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("x", "columns")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, name string) error {
	if f.y == "" {
		return usagef("name the column to explain with --y")
	}
	if !(f.ridge >= 0) || math.IsInf(f.ridge, 1) {
		return usagef("--ridge must be finite and not negative, not %g", f.ridge)
	}
	if cmd.Flag("x").Changed && len(f.x) == 0 {
		return usagef("--x needs at least one column")
	}
	problem, err := f.read(cmd, name)
	if err != nil {
		return err
	}
	device, err := openDevice(cmd)
	if err != nil {
		return err
	}
	problem.Intercept, problem.Ridge, problem.RelativeRank, problem.Covariance = !f.noIntercept, f.ridge, f.rank.relative, wantsJSON(cmd)
	problem.Options = append(f.rank.options(), qrlib.WithDevice(device))
	fit := lm.Fit[float64]
	if f.dtype == "float32" {
		fit = lm.Fit[float32]
	}
	summary, err := fit(cmd.Context(), problem)
	if errors.As(err, new(*qrlib.MatrixError)) { // the table itself is finite
		return fmt.Errorf("%s: the fit leaves the range of %s; change the units of the columns", name, f.dtype)
	} else if err != nil {
		return err
	}
	for _, warning := range summary.Warnings {
		warnf(cmd, "%s", withFlags(warning.Message))
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, newFitSummary(device, f.dtype, problem, summary))
	}
	return printFit(cmd, problem, summary)
}
