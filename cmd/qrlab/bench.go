package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func init() { register(newBenchCommand) }

func newBenchCommand() *cobra.Command {
	var f timingFlags
	var noHost, steps bool
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time the library, and its peers, on standard or chosen shapes",
		Long: `Time each case with its input and output on the device, and check the outputs. Without
--suite or --shape, a GPU runs the ranked suite and the CPU its own. Most flags take lists.`,
		Example: `  qrlab bench --suite ranked --peers
  qrlab bench --suite ranked --precision auto,fast --floor
  qrlab bench --suite hard --no-host
  qrlab bench --suite cpu --peers
  qrlab bench --suite solves --dtype float32,float64
  qrlab bench --shape 640x512x512 --variant two-level,recursive --profile`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(f.suites)+len(f.axes.Shapes) == 0 {
				f.suites = []string{defaultSuite(cmd)}
			}
			groups, err := f.prepare(cmd)
			if err != nil {
				return err
			}
			f.config.HostToHost, f.config.Profile, f.config.Again = !noHost, f.config.Profile || steps, true
			records, err := f.run(cmd, allCases(groups))
			if len(records) == 0 {
				return err
			}
			noteReasons(cmd, records)
			ran := sweep.Select(records, sweep.Record.Ran)
			if wantsJSON(cmd) {
				return cmp.Or(printJSON(cmd, append([]sweep.Record{}, ran...)), err, judgeRecords(records))
			}
			for _, g := range groups {
				inGroup := sweep.Select(ran, func(r sweep.Record) bool { return slices.Contains(g.cases, r.Case) })
				err = cmp.Or(err, printBench(cmd, g.name, inGroup, steps))
			}
			return cmp.Or(err, judgeRecords(records))
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&noHost, "no-host", false, "leave out the time from host memory to host memory")
	cmd.Flags().BoolVar(&steps, "steps", false, "profile, and list every step rather than each kind")
	cmd.Flags().StringVarP(&f.config.Output, "output", "o", "", "also append the records to this results file")
	return cmd
}

// defaultSuite suits the device. One that does not open is reported later.
func defaultSuite(cmd *cobra.Command) string {
	if device, err := qrlib.OpenDevice(deviceName(cmd)); err == nil && !device.IsGPU() {
		return "cpu"
	}
	return "ranked"
}

// noteReasons says why cases did not run, once for each method and reason.
func noteReasons(cmd *cobra.Command, records []sweep.Record) {
	seen := map[[2]string]bool{}
	for _, r := range records {
		if key := [2]string{r.Implementation, r.Reason}; !r.Ran() && !seen[key] {
			seen[key] = true
			notef(cmd, "not timed: %s, %s: %s", r.Label(), r.ShapeLabel(), r.Reason)
		}
	}
}

// judgeRecords gives an error if the library failed a check or never ran.
func judgeRecords(records []sweep.Record) error {
	if failed := sweep.Select(records, sweep.Record.Failed); len(failed) > 0 {
		r := failed[0]
		return fmt.Errorf("%d of %d cases failed their check, first %v: residual %.2g, column residual %.2g, orthogonality %.2g",
			len(failed), len(records), r.Case, r.Residual, r.ColumnResidual, r.Orthogonality)
	}
	ours := sweep.Select(records, func(r sweep.Record) bool { return r.Implementation == sweep.QRLab })
	if len(ours) > 0 && !slices.ContainsFunc(ours, sweep.Record.Ran) {
		return fmt.Errorf("no case could run: %s", ours[0].Reason)
	}
	return nil
}
