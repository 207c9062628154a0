package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func init() { register(newVerifyCommand) }

// shownFailures is how many failed cases are listed without --verbose.
const shownFailures = 25

func newVerifyCommand() *cobra.Command {
	var grid verify.Grid
	var algorithm algorithmFlags
	var verbose bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the library's accuracy on a grid of hard inputs",
		Long: `Factor every input family at sizes from 1×1 to 4096×4096 and 100000×64, in batches that
reach each path of the planner, and check every matrix in float64. Precision auto is held to its
promise, fast and fp32 to the gate, and other modes to being finite. A second run must give the same bits.`,
		Example: `  qrlab verify --quick
  qrlab verify --precision auto,fast
  qrlab verify --filter "512x512 ones,rowscale" --verbose`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if grid.Device, err = openDevice(cmd); err != nil {
				return err
			}
			bars, start := stageBars{cmd: cmd}, time.Now()
			grid.Float64, grid.Options, grid.Progress = algorithm.dtype == "float64", algorithm.options(), bars.report
			results, err := grid.Run(cmd.Context())
			if bars.end(); len(results) == 0 {
				return err
			}
			summary := summarizeVerify(grid, results, time.Since(start))
			summary.Device = algorithm.card.deviceName(grid.Device)
			if wantsJSON(cmd) {
				return cmp.Or(printJSON(cmd, summary), err, summary.verdict(results))
			}
			return cmp.Or(printVerify(cmd, summary, results, verbose), err, summary.verdict(results))
		},
	}
	// The algorithm's flags are the usual ones, but for a list of precisions.
	usual := &cobra.Command{}
	algorithm.add(usual)
	precisionsFlag(cmd, &grid.Precisions, "precisions to check (default auto)")
	cmd.Flags().AddFlagSet(usual.Flags())
	cmd.Flags().BoolVar(&grid.Quick, "quick", false, "only the part that a CPU does in a minute")
	cmd.Flags().StringVar(&grid.Filter, "filter", "", filterUsage)
	cmd.Flags().Uint64Var(&grid.Seed, "seed", 0, "choose other random matrices")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list every case")
	return cmd
}

// verifySummary is what verify prints with --json.
type verifySummary struct {
	Device   string          `json:"device"`
	DType    string          `json:"dtype"`
	Seconds  float64         `json:"seconds"`
	Cases    int             `json:"cases"`
	Failed   int             `json:"failed"`
	Skipped  int             `json:"skipped"`
	Matrices int             `json:"matrices"`
	Sizes    []verifiedSize  `json:"sizes"`
	Failures []verifyFailure `json:"failures"`
}

type verifiedSize struct {
	M         int             `json:"m"`
	N         int             `json:"n"`
	Precision qrlib.Precision `json:"precision"`
	Batches   []int           `json:"batches"`
	Variants  []qrlib.Variant `json:"variants"`
	Cases     int             `json:"cases"`
	Failed    int             `json:"failed"`
	Skipped   int             `json:"skipped"`
	Worst     errorsJSON      `json:"worst"`
	Bound     errorsJSON      `json:"bound"`
}

type errorsJSON struct {
	Residual       jsonNumber `json:"residual"`
	ColumnResidual jsonNumber `json:"column_residual"`
	Orthogonality  jsonNumber `json:"orthogonality"`
}

func errorsToJSON(e verify.Errors) errorsJSON {
	return errorsJSON{jsonNumber(e.Residual), jsonNumber(e.ColumnResidual), jsonNumber(e.Orthogonality)}
}

type verifyFailure struct {
	Batch     int             `json:"batch"`
	M         int             `json:"m"`
	N         int             `json:"n"`
	Input     string          `json:"input"`
	Precision qrlib.Precision `json:"precision"`
	Failure   string          `json:"failure"`
}

func summarizeVerify(grid verify.Grid, results []verify.Result, elapsed time.Duration) verifySummary {
	all := verifySummary{DType: dtypeName(grid.Float64), Seconds: elapsed.Seconds(), Failures: []verifyFailure{}}
	for _, s := range verify.Summarize(results) {
		all.Cases, all.Failed, all.Skipped, all.Matrices = all.Cases+s.Cases, all.Failed+s.Failed, all.Skipped+s.Skipped, all.Matrices+s.Matrices
		all.Sizes = append(all.Sizes, verifiedSize{
			s.M, s.N, s.Precision, s.Batches, s.Variants, s.Cases, s.Failed, s.Skipped, errorsToJSON(s.Worst), errorsToJSON(s.Bound),
		})
	}
	for _, r := range results {
		if r.Failure != "" {
			all.Failures = append(all.Failures, verifyFailure{r.Shape.Batch, r.Shape.M, r.Shape.N, r.Spec.String(), r.Precision, r.Failure})
		}
	}
	return all
}

func (s verifySummary) verdict(results []verify.Result) error {
	switch {
	case s.Failed > 0:
		return fmt.Errorf("%d of %d cases failed", s.Failed, s.Cases)
	case s.Skipped == s.Cases:
		return fmt.Errorf("no case could run: %s", results[0].Skipped)
	}
	return nil
}

func printVerify(cmd *cobra.Command, all verifySummary, results []verify.Result, verbose bool) error {
	out := cmd.OutOrStdout()
	for _, line := range caseLines(results, verbose) {
		fmt.Fprintln(out, line)
	}
	table := newTable(cmd)
	fmt.Fprintln(table, "size\tprecision\tbatches\tvariant\tcases\tfailed\tresidual\tcolumn residual\torthogonality\thardest input")
	for _, s := range verify.Summarize(results) {
		if s.Skipped == s.Cases {
			fmt.Fprintf(table, "%d×%d\t%s\t\t\t%d\t\t\t\t\tskipped: beyond the variant's or the device's limits\n", s.M, s.N, s.Precision, s.Cases)
			continue
		}
		fmt.Fprintf(table, "%d×%d\t%s\t%s\t%s\t%d\t%d\t%s\t%s\t%s\t%v batch=%d\n", s.M, s.N, s.Precision, commaList(s.Batches), commaList(s.Variants),
			s.Cases-s.Skipped, s.Failed, againstBound(s.Worst.Residual, s.Bound.Residual), againstBound(s.Worst.ColumnResidual, s.Bound.ColumnResidual),
			againstBound(s.Worst.Orthogonality, s.Bound.Orthogonality), s.Hardest.Spec, s.Hardest.Shape.Batch)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\nEach error is the worst, with its share of the bound.\n%d cases passed, %d failed, %d skipped: %d matrices of %s on %s in %.1f s\n",
		all.Cases-all.Failed-all.Skipped, all.Failed, all.Skipped, all.Matrices, all.DType, all.Device, all.Seconds)
	return err
}

// caseLines lists every case, or else an even sample of the failures.
func caseLines(results []verify.Result, verbose bool) []string {
	var lines []string
	if !verbose {
		results = slices.DeleteFunc(slices.Clone(results), func(r verify.Result) bool { return r.Failure == "" })
	}
	shown := len(results)
	if !verbose {
		shown = min(shown, shownFailures)
	}
	for i := range shown {
		r, mark := results[i*len(results)/shown], "ok"
		if r.Failure != "" {
			mark = "FAIL"
		} else if r.Skipped != "" {
			mark = "skip"
		}
		lines = append(lines, fmt.Sprintf("%-4s %v", mark, r))
	}
	if shown < len(results) {
		lines = append(lines, fmt.Sprintf("and %d more failures, which --verbose lists", len(results)-shown))
	}
	if shown > 0 {
		lines = append(lines, "")
	}
	return lines
}

func againstBound(value, bound float64) string {
	if math.IsInf(bound, 1) || math.IsNaN(value) {
		return fmt.Sprintf("%.1e", value)
	}
	return fmt.Sprintf("%.1e %3.0f%%", value, 100*value/bound)
}

func commaList[T any](items []T) string {
	return strings.Join(namesOf(items, func(item T) string { return fmt.Sprint(item) }), ",")
}
