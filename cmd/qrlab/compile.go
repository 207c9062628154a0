package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func init() { register(newCompileCommand) }

// verifySuite stands for the grid of 'qrlab verify'.
const verifySuite = "verify"

func newCompileCommand() *cobra.Command {
	var f gridFlags
	var target string
	cmd := &cobra.Command{
		Use:   "compile",
		Short: "Fill the kernel cache ahead of time",
		Long: `Compile the kernels that some cases need into the cache, which QRLAB_CACHE can move.
With --target this needs NVRTC but no GPU. Without --suite or --shape it takes the ranked suite.`,
		Example: `  qrlab compile --target h100 --suite ranked,shapes,verify --precision auto,fast
  qrlab compile --shape 1000x128x128 --op factor,qr`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if target == "" {
				device, err := qrlib.OpenDevice(deviceName(cmd))
				if err != nil {
					return err
				}
				if target = device.String(); !device.IsGPU() {
					return usagef("there is no GPU to compile for; give --target %s", orList(qrlib.Targets()[1:]))
				}
			}
			compiled, err := compileFor(cmd, target, f)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, map[string]any{"target": target, "compiled": compiled, "cache": cuda.CacheFolder()})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s has the kernels for %s: %d newly compiled\n", cuda.CacheFolder(), target, compiled)
			return err
		},
	}
	f.add(cmd, verifySuite)
	choiceFlag(cmd, &target, "target", "a GPU that need not be present", qrlib.Targets()[1:]...)
	return cmd
}

// compileFor returns the number of kernels that the cache lacked.
func compileFor(cmd *cobra.Command, target string, f gridFlags) (compiled int, err error) {
	bars := stageBars{cmd: cmd}
	defer bars.end()
	progress := func(stage string, done, total int) {
		if bars.report(stage, done, total); done == total {
			compiled += total
		}
	}
	if len(f.suites)+len(f.axes.Shapes) == 0 {
		f.suites = []string{"ranked"}
	}
	if slices.Contains(f.suites, verifySuite) {
		f.suites = slices.DeleteFunc(f.suites, func(name string) bool { return name == verifySuite })
		// The cases of one shape stand for the combinations of type and algorithm.
		methods := f
		methods.axes.Families, methods.axes.Conds, methods.axes.Ops, methods.axes.Filter = nil, nil, nil, ""
		for _, c := range methods.span(sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 1, N: 1}}}, nil) {
			algorithm := algorithmFlags{variant: c.Variant, builder: c.Builder, width: c.Width, innerWidth: c.InnerWidth, card: f.card}
			grid := verify.Grid{
				Float64: c.DType == sweep.Float64, Precisions: []qrlib.Precision{qrlib.Precision(c.Precision)},
				Options: algorithm.options(), Filter: f.axes.Filter, Progress: progress,
			}
			if err := grid.Compile(cmd.Context(), target); err != nil {
				return compiled, err
			}
		}
		if len(f.suites)+len(f.axes.Shapes) == 0 {
			return compiled, nil
		}
	}
	groups, err := f.groups([]string{sweep.CuSOLVER})
	if err == nil {
		err = sweep.Compile(cmd.Context(), target, allCases(groups), sweep.Config{Options: f.options(), Progress: progress})
	}
	return compiled, err
}
