package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

func init() { register(newSolveCommand) }

// rankFlags choose the rule for the rank, in solve and fit.
type rankFlags struct {
	tolerance float64
	relative  bool
}

func (f *rankFlags) add(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.tolerance, "rank-tolerance", 0, "`size` under which a pivot of A with unit columns counts as zero (default from the rounding error, about 64ε)")
	cmd.Flags().BoolVar(&f.relative, "relative-rank", false, "decide the rank as NumPy does: in the columns' own units, against the longest")
}

func (f *rankFlags) options() []qrlib.Option {
	options := []qrlib.Option{qrlib.WithRankTolerance(f.tolerance)}
	if f.relative {
		options = append(options, qrlib.WithRelativeRank())
	}
	return options
}

// withFlags puts the command's flags in a warning of the library's.
var withFlags = strings.NewReplacer("the relative rank rule", "--relative-rank", "use float64", "use --dtype float64").Replace

type solveFlags struct {
	jobFlags
	rank     rankFlags
	bColumns []string
}

func newSolveCommand() *cobra.Command {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve A B",
		Short: "Solve least-squares problems",
		Long: `Find the X that minimizes ‖A·X − B‖ for each matrix of A, and among such X the one
of least norm. A may be tall, square or wide, and of any rank.

A and B are files as for 'qrlab factor'. For A of shape (..., m, n), B is
(..., m, p), or (..., m) for one right-hand side each. Either may also be a single
matrix, which then serves the other's whole batch.`,
		Example: `  qrlab solve design.csv observed.csv
  qrlab solve data.csv data.csv --columns age,dose --b-columns response
  qrlab solve systems.npz:a systems.npz:b -o x.npy`,
		Args: files("two files, A and B", 2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	f.rank.add(cmd)
	f.add(cmd, "save X in this .npy `file`, or with residual, rank and condition in an .npz")
	cmd.Flags().StringSliceVar(&f.bColumns, "b-columns", nil, "read only these `columns` of B; --columns picks those of A")
	return cmd
}

func (f *solveFlags) run(cmd *cobra.Command, aName, bName string) error {
	a, err := f.text.open(cmd, aName)
	if err != nil {
		return err
	}
	b, err := f.openB(cmd, bName)
	if err != nil {
		closeInput(cmd, a)
		return err
	}
	request := filejob.Solving{KeepAll: wantsJSON(cmd)}
	result, err := f.solve(cmd, &request, a, b)
	if err != nil {
		return err
	}
	shown := result.Warnings[:min(len(result.Warnings), 5)]
	for _, warning := range shown {
		warnf(cmd, "%s", withFlags(warning.String()))
	}
	if more := result.Warned - len(shown); more > 0 {
		warnf(cmd, "and %d more; --json lists them all", more)
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, newSolveSummary(request, f.card, a, result))
	}
	return printSolved(cmd, request, f.card, a, b, result)
}

// openB opens the right-hand sides, whose columns have a flag of their own.
func (f *solveFlags) openB(cmd *cobra.Command, name string) (*matio.File, error) {
	options := []matio.Option{matio.WithColumns(f.bColumns...)}
	if len(f.bColumns) > 0 { // B need not have the index column of A
		options = append(options, matio.WithIndexColumn(""))
	}
	b, err := f.text.open(cmd, name, options...)
	if err != nil && strings.Contains(err.Error(), "--columns picks") {
		err = errors.New(strings.Replace(err.Error(), "--columns picks", "--b-columns picks", 1))
	}
	return b, err
}

func (f *solveFlags) solve(cmd *cobra.Command, request *filejob.Solving, a, b *matio.File) (*filejob.Solved, error) {
	defer closeInput(cmd, b)
	defer closeInput(cmd, a)
	config, finish, err := f.configure(cmd, a, b)
	if err != nil {
		return nil, err
	}
	defer finish()
	request.Config = config
	request.Options = append(request.Options, f.rank.options()...)
	return request.Run(cmd.Context(), a, b)
}

// solveSummary is the output of --json. Its lists have an entry for each matrix.
type solveSummary struct {
	Device    string         `json:"device"`
	AsGPU     string         `json:"as_gpu,omitempty"`
	Dtype     string         `json:"dtype"`
	Shape     []int          `json:"shape"`
	Seconds   float64        `json:"seconds"`
	Rank      []int          `json:"rank"`
	Condition any            `json:"condition"`
	Residual  []any          `json:"residual"`
	Warnings  []solveWarning `json:"warnings"`
	Output    string         `json:"output,omitempty"`
	X         any            `json:"x,omitempty"`
}

type solveWarning struct {
	Matrix  int               `json:"matrix"`
	Kind    qrlib.WarningKind `json:"kind"`
	Message string            `json:"message"`
}

func newSolveSummary(request filejob.Solving, card cardFlags, a *matio.File, r *filejob.Solved) solveSummary {
	s := solveSummary{
		Device: request.Device.String(), AsGPU: card.asGPU, Dtype: dtypeName(request.Float64), Shape: a.Dims(), Seconds: r.Time.Seconds(),
		Rank: append([]int{}, r.Rank...), Condition: nested(r.Condition, []int{len(r.Condition)}),
		Residual: []any{}, Warnings: []solveWarning{}, Output: request.Output, X: smallResults(r.Arrays)["x"],
	}
	for _, residuals := range r.Residual {
		s.Residual = append(s.Residual, nested(residuals, []int{len(residuals)}))
	}
	for _, warning := range r.Warnings {
		s.Warnings = append(s.Warnings, solveWarning(warning))
	}
	return s
}

func printSolved(cmd *cobra.Command, request filejob.Solving, card cardFlags, a, b *matio.File, r *filejob.Solved) error {
	digits, worst := 7, ""
	if request.Float64 {
		digits = 15
	}
	if r.Systems > 1 {
		worst = " at most"
	}
	table := newTable(cmd)
	fmt.Fprintf(table, "A\t%s\nB\t%s\n", describeInput(a), describeInput(b))
	fmt.Fprintf(table, "device\t%s: %s\n", request.Device, card.deviceName(request.Device))
	fmt.Fprintf(table, "method\t%s\ntime\t%s\n", dtypeName(request.Float64), formatSeconds(r.Time.Seconds()))
	if r.Ranks.Count > 0 {
		fmt.Fprintf(table, "rank\t%s\ncondition\t%.3g%s\n", r.Ranks, r.MaxCondition, worst)
		if b.Shape().N > 1 {
			worst = " at most"
		}
		fmt.Fprintf(table, "residual\t%.*g%s\n", min(digits, 8), r.MaxResidual, worst)
	}
	if request.Output != "" {
		fmt.Fprintf(table, "output\t%s: %s\n", request.Output, listArrays(r.Arrays))
	}
	if err := table.Flush(); err != nil || request.Output != "" {
		return err
	}
	if r.Systems == 1 { // the summary has said the rest
		return printArrays(cmd, r.Arrays[:1], len(r.Leading), digits)
	}
	return printArrays(cmd, r.Arrays, len(r.Leading), digits)
}
