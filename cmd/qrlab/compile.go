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
			compiled, passedOver, err := compileFor(cmd, target, f)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, map[string]any{"target": target, "compiled": compiled, "not_compiled": passedOver, "cache": cuda.CacheFolder()})
			}
			if f.card.asGPU != "" {
				target += " as " + f.card.asGPU
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s has the kernels for %s: %d newly compiled\n", cuda.CacheFolder(), target, compiled)
			return err
		},
	}
	f.add(cmd, verifySuite)
	choiceFlag(cmd, &target, "target", "a GPU that need not be present", qrlib.Targets()[1:]...)
	return cmd
}

// compilation fills the cache for one target, and keeps count.
type compilation struct {
	cmd      *cobra.Command
	target   string
	bars     stageBars
	compiled int      // the kernels that the cache lacked
	planned  int      // the library's cases that the target can run
	reasons  []string // why it cannot run the others
}

// compileFor returns the number of kernels that the cache lacked, and why the target cannot run some cases.
func compileFor(cmd *cobra.Command, target string, f gridFlags) (compiled int, passedOver []string, err error) {
	c := compilation{cmd: cmd, target: target, bars: stageBars{cmd: cmd}, reasons: []string{}}
	defer c.bars.end()
	if len(f.suites)+len(f.axes.Shapes) == 0 {
		f.suites = []string{"ranked"}
	}
	if slices.Contains(f.suites, verifySuite) {
		f.suites = slices.DeleteFunc(f.suites, func(name string) bool { return name == verifySuite })
		if err := c.addVerifyGrid(f); err != nil {
			return 0, nil, err
		}
	}
	if len(f.suites)+len(f.axes.Shapes) > 0 {
		groups, err := f.groups([]string{sweep.CuSOLVER})
		if err != nil {
			return 0, nil, err
		}
		if err := c.addCases(allCases(groups), f.options()); err != nil {
			return 0, nil, err
		}
	}
	if c.planned == 0 && len(c.reasons) > 0 {
		return 0, nil, fmt.Errorf("no case could run on %s: %s", target, c.reasons[0])
	}
	for _, reason := range c.reasons {
		notef(cmd, "not compiled: %s", reason)
	}
	return c.compiled, c.reasons, nil
}

func (c *compilation) progress(stage string, done, total int) {
	if c.bars.report(stage, done, total); done == total {
		c.compiled += total
	}
}

func (c *compilation) addCases(cases []sweep.Case, options []qrlib.Option) error {
	refused := map[sweep.Case]bool{}
	passedOver := func(one sweep.Case, reason error) {
		if refused[one] = true; !slices.Contains(c.reasons, reason.Error()) {
			c.reasons = append(c.reasons, reason.Error())
		}
	}
	err := sweep.Compile(c.cmd.Context(), c.target, cases, sweep.Config{Options: options, Progress: c.progress, PassedOver: passedOver})
	for _, one := range cases {
		if one.Implementation == sweep.QRLab && !refused[one] {
			c.planned++
		}
	}
	return err
}

// addVerifyGrid lets the cases of the grid's smallest shape stand for the combinations
// of type and algorithm. They also show which of those the target lacks.
func (c *compilation) addVerifyGrid(f gridFlags) error {
	methods := f
	methods.axes.Families, methods.axes.Conds, methods.axes.Ops, methods.axes.Filter = nil, nil, nil, ""
	smallest := methods.span(sweep.Grid{Shapes: []qrlib.Shape{{Batch: 1, M: 1, N: 1}}}, nil)
	for _, method := range smallest {
		algorithm := algorithmFlags{variant: method.Variant, builder: method.Builder, width: method.Width, innerWidth: method.InnerWidth, card: f.card}
		grid := verify.Grid{
			Float64: method.DType == sweep.Float64, Precisions: []qrlib.Precision{qrlib.Precision(method.Precision)},
			Options: algorithm.options(), Filter: f.axes.Filter, Progress: c.progress,
		}
		if err := grid.Compile(c.cmd.Context(), c.target); err != nil {
			return err
		}
	}
	return c.addCases(smallest, f.options())
}
