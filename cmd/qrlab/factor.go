package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/cmd/qrlab/internal/filejob"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

func init() { register(newFactorCommand) }

type factorFlags struct {
	jobFlags
	request   filejob.Factoring
	shard     shard
	deflation float64
}

func newFactorCommand() *cobra.Command {
	f := factorFlags{request: filejob.Factoring{Mode: filejob.Raw}}
	cmd := &cobra.Command{
		Use:   "factor FILE",
		Short: "Factor the matrices of a file",
		Long: `Factor the matrices of a file, and check the factors.

FILE is .npy, .npz, safetensors, Matrix Market or a table of text, gzipped or not;
FILE:name picks an array, and - is standard input. The last two dimensions are a
matrix and any others the batch. The work is done in float32 for a file of 16- or
32-bit floats or when a precision is named, and otherwise in float64.

Modes:
  raw       h and tau, as LAPACK's geqrf returns them
  reduced   q (m×k) and r (k×n), where k = min(m, n)
  complete  q (m×m) and r (m×n)
  r         r (k×n) alone`,
		Example: `  qrlab factor a.csv --mode reduced
  qrlab factor batch.npy -o factors.npz --precision bf16x3
  qrlab factor model.safetensors:layer.0.weight --mode r --pivot -o r.npz`,
		Args: files("one FILE", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	choiceFlag(cmd, &f.request.Mode, "mode", "what to return", filejob.Raw, filejob.Reduced, filejob.Complete, filejob.ROnly)
	flags := cmd.Flags()
	flags.BoolVar(&f.request.Positive, "positive", false, "make R's diagonal non-negative (the mode then defaults to reduced)")
	flags.BoolVar(&f.request.Pivot, "pivot", false, "pivot the columns, and also return perm and rank")
	flags.BoolVar(&f.request.NoCheck, "no-check", false, "do not measure the residual and orthogonality")
	shardFlag(cmd, &f.shard)
	f.add(cmd, "save the results in this .npz `file`")
	flags.Float64Var(&f.deflation, "deflation", 0, "drop the rest of a matrix once its norm is under this `fraction` of the whole")
	return cmd
}

// files requires a number of arguments.
func files(what string, count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("%s takes %s, but was given %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}

func (f *factorFlags) run(cmd *cobra.Command, name string) error {
	request := f.request
	request.Shard, request.Arithmetic = filejob.Shard(f.shard), fmt.Sprintln(f.precision, f.deflation)
	if request.Positive && !cmd.Flag("mode").Changed {
		request.Mode = filejob.Reduced
	}
	if request.Positive && request.Mode == filejob.Raw {
		return usagef("--positive needs --mode reduced, complete or r: h and tau keep LAPACK's signs")
	}
	if strings.EqualFold(filepath.Ext(f.output), ".npy") && (request.Mode != filejob.ROnly || request.Pivot || f.shard.Count > 0) && f.output != name {
		return usagef("these results are several arrays, so the output's name must end in .npz")
	}
	file, err := f.text.open(cmd, name)
	if err != nil {
		return err
	}
	result, err := f.factor(cmd, &request, file)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		err = printJSON(cmd, newFactorSummary(request, f.card, file, result))
	} else {
		err = printFactored(cmd, request, f.card, file, result)
	}
	if err != nil {
		return err
	}
	return f.judge(cmd, result.Accuracy)
}

func (f *factorFlags) factor(cmd *cobra.Command, request *filejob.Factoring, file *matio.File) (*filejob.Factored, error) {
	defer closeInput(cmd, file)
	config, finish, err := f.configure(cmd, file)
	if err != nil {
		return nil, err
	}
	defer finish()
	request.Config = config
	request.Options = append(request.Options, qrlib.WithDeflation(f.deflation))
	return request.Run(cmd.Context(), file)
}

// judge fails where the library broke its promise, and warns where the user's
// own choices cost accuracy.
func (f *factorFlags) judge(cmd *cobra.Command, accuracy filejob.Accuracy) error {
	if tiny := accuracy.Subnormal; tiny.Count > 0 {
		warnf(cmd, "%s so small that R cannot be stored accurately; scale the input up", nameTally(tiny, "is", "are"))
	}
	if accuracy.OverGate.Count == 0 {
		return nil
	}
	text := nameTally(accuracy.OverGate, "has", "have") + " errors over the gate"
	if (f.precision == string(qrlib.Auto) || f.precision == string(qrlib.Fast)) && f.builder == "" && f.deflation == 0 {
		return fmt.Errorf("the check failed: %s", text)
	}
	warnf(cmd, "%s; the default options are more accurate", text)
	return nil
}

func nameTally(t filejob.Tally, singular, plural string) string {
	if t.Count == 1 {
		return fmt.Sprintf("matrix %d %s", t.First, singular)
	}
	return fmt.Sprintf("matrix %d and %d more %s", t.First, t.Count-1, plural)
}

// factorSummary is the output of --json. Errors that were not measured are null.
type factorSummary struct {
	Device         string          `json:"device"`
	AsGPU          string          `json:"as_gpu,omitempty"`
	Precision      qrlib.Precision `json:"precision"`
	Variant        qrlib.Variant   `json:"variant"`
	Dtype          string          `json:"dtype"`
	Mode           string          `json:"mode"`
	Shape          []int           `json:"shape"`
	First          int             `json:"first"`
	Batch          int             `json:"batch"`
	M              int             `json:"m"`
	N              int             `json:"n"`
	Seconds        float64         `json:"seconds"`
	Residual       jsonNumber      `json:"residual"`
	ColumnResidual jsonNumber      `json:"column_residual"`
	Orthogonality  jsonNumber      `json:"orthogonality"`
	Rank           *int            `json:"rank,omitempty"` // the lowest
	Output         string          `json:"output,omitempty"`
	Results        map[string]any  `json:"results,omitempty"`
}

func newFactorSummary(request filejob.Factoring, card cardFlags, file *matio.File, r *filejob.Factored) factorSummary {
	s := factorSummary{
		Device: request.Device.String(), AsGPU: card.asGPU,
		Precision: r.Precision, Variant: r.Variant, Dtype: dtypeName(request.Float64), Mode: request.Mode,
		Shape: file.Dims(), First: r.First, Batch: r.Count, M: file.Shape().M, N: file.Shape().N, Seconds: r.Time.Seconds(),
		Residual: jsonNumber(r.Residual), ColumnResidual: jsonNumber(r.ColumnResidual), Orthogonality: jsonNumber(r.Orthogonality),
		Output: request.Output, Results: smallResults(r.Arrays),
	}
	if request.NoCheck {
		none := jsonNumber(math.NaN())
		s.Residual, s.ColumnResidual, s.Orthogonality = none, none, none
	}
	if r.Ranks.Count > 0 {
		s.Rank = &r.Ranks.Min
	}
	return s
}

func printFactored(cmd *cobra.Command, request filejob.Factoring, card cardFlags, file *matio.File, r *filejob.Factored) error {
	table := newTable(cmd)
	fmt.Fprintf(table, "input\t%s\n", describeInput(file))
	leading := max(len(file.Dims())-2, 0)
	if request.Shard.Count > 0 {
		leading = 1
		fmt.Fprintf(table, "shard\t%d/%d: %d of the matrices, from index %d\n", request.Shard.Index, request.Shard.Count, r.Count, r.First)
	}
	fmt.Fprintf(table, "device\t%s: %s\n", request.Device, card.deviceName(request.Device))
	fmt.Fprintf(table, "method\t%s, variant %s, precision %s\n", dtypeName(request.Float64), r.Variant, r.Precision)
	fmt.Fprintf(table, "time\t%s\n", formatSeconds(r.Time.Seconds()))
	if !request.NoCheck {
		fmt.Fprintf(table, "residual\t%.2g\northogonality\t%.2g\n", r.Residual, r.Orthogonality)
	}
	if r.Ranks.Count > 0 {
		fmt.Fprintf(table, "rank\t%s\n", r.Ranks)
	}
	if request.Output != "" {
		fmt.Fprintf(table, "output\t%s: %s\n", request.Output, listArrays(r.Arrays))
	}
	if err := table.Flush(); err != nil || request.Output != "" {
		return err
	}
	digits := 7
	if request.Float64 {
		digits = 10
	}
	return printArrays(cmd, r.Arrays, leading, digits)
}

func describeInput(file *matio.File) string {
	return fmt.Sprintf("%s: %s %s", file.Name(), filejob.FormatDims(file.Dims()), file.Type())
}
