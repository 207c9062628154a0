package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func init() { register(newCompareCommand) }

type compareOptions struct {
	labels        [2]string // of the old run and the new
	filter, chart string
	percent       float64
	noFail        bool
	pageFlags
}

func newCompareCommand() *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare OLD.jsonl NEW.jsonl",
		Short: "Tell what got slower or faster between two runs",
		Long: `Set two runs side by side, case by case. A case is slower or faster only if its median time moved
by more than the threshold, and by more than the spread of its passes explains. The exit status is 1 if
a case got slower, fails a check that it passed, or can no longer run. One file with two labels serves as both.`,
		Example: `  qrlab compare before.jsonl after.jsonl -o ratios.png
  qrlab compare results.jsonl --old main --new branch --threshold 10`,
		Args: cobra.RangeArgs(1, 2),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.Float64Var(&o.percent, "threshold", 100*sweep.DefaultThreshold, "the least change that counts, in `percent`")
	flags.StringVar(&o.labels[0], "old", "", "the `label` of the old run, where its file has several")
	flags.StringVar(&o.labels[1], "new", "", "the `label` of the new run")
	flags.StringVar(&o.filter, "filter", "", filterUsage)
	flags.StringVarP(&o.chart, "output", "o", "", "also draw the ratios in this `file`: .png, .svg or .pdf")
	flags.BoolVar(&o.noFail, "no-fail", false, "exit with 0 even if a case regressed")
	o.addPageFlags(cmd)
	return cmd
}

func (o *compareOptions) validate(paths []string) error {
	if math.IsNaN(o.percent) || o.percent < 0 || math.IsInf(o.percent, 0) {
		return usagef("--threshold takes a percentage of 0 or more")
	}
	if o.chart == "" {
		return nil
	}
	if _, known := pictureFormat(o.chart); !known {
		return usagef("-o takes the chart's file, which ends in .png, .svg or .pdf")
	}
	if err := atomicfile.CheckDistinct(o.chart, paths...); err != nil {
		return usageError{err}
	}
	return o.validatePage()
}

func (o *compareOptions) run(cmd *cobra.Command, paths []string) error {
	if err := o.validate(paths); err != nil {
		return err
	}
	runs, err := o.readRuns(cmd, paths)
	if err != nil {
		return err
	}
	comparison := sweep.Compare(runs[0].records, runs[1].records, o.percent/100)
	if !slices.ContainsFunc(comparison.Changes, func(c sweep.Change) bool { return c.Timed() || c.Verdict == sweep.Broken }) {
		before, after := runs[0].records[0].Case, runs[1].records[0].Case
		err := fmt.Errorf("the runs have no timed case in common: %s begins with %q, and %s with %q", runs[0].name, before, runs[1].name, after)
		if before.Implementation != after.Implementation {
			return fmt.Errorf("%w; compare takes two runs of one implementation, and 'qrlab plot' sets different ones side by side", err)
		}
		return err
	}
	warnOfComparison(cmd, runs, comparison)
	if err := printComparison(cmd, runs, comparison); err != nil {
		return err
	}
	if o.chart != "" {
		figure := plots.Ratios(comparison).Titled(fmt.Sprintf("Time: %s ÷ %s", runs[1].name, runs[0].name))
		if err := os.MkdirAll(filepath.Dir(o.chart), 0o777); err != nil {
			return err
		}
		if err := o.present(cmd, figure).Save(o.chart); err != nil {
			return err
		}
	}
	if regressed := regressions(comparison); len(regressed) > 0 && !o.noFail {
		return fmt.Errorf("%d of %d cases regressed, first %v", len(regressed), len(comparison.Changes), regressed[0].Case)
	}
	return nil
}

func regressions(comparison sweep.Comparison) []sweep.Change {
	return slices.DeleteFunc(slices.Clone(comparison.Changes), func(c sweep.Change) bool { return !c.Regressed() })
}

// namedRun is one side of a comparison.
type namedRun struct {
	name    string
	records []sweep.Record
}

// readRuns reads the old run and the new.
func (o *compareOptions) readRuns(cmd *cobra.Command, paths []string) (runs [2]namedRun, err error) {
	sets, err := readLabelled(cmd, paths, nil)
	if err != nil {
		return runs, err
	}
	names := shortNames(paths)
	for side, flag := range []string{"old", "new"} {
		file := min(side, len(paths)-1)
		labels := distinctOf(sets[file], func(r sweep.Record) string { return r.RunLabel })
		label := o.labels[side]
		switch chosen := cmd.Flag(flag).Changed; {
		case len(labels) == 0:
			return runs, fmt.Errorf("there is no record in %s", paths[file])
		case chosen && !slices.Contains(labels, label):
			return runs, usagef("%s has no run labelled %q; its labels are %q", paths[file], label, labels)
		case chosen:
		case len(paths) == 2 && len(labels) == 1:
			label = labels[0]
		case len(paths) == 1 && len(labels) == 1:
			return runs, usagef("%s holds one run; give a second file", paths[file])
		case len(paths) == 1 && len(labels) == 2 && !cmd.Flag("old").Changed && !cmd.Flag("new").Changed:
			label = labels[side]
		default:
			return runs, usagef("%s has the labels %q; choose one with --%s", paths[file], labels, flag)
		}
		labelled := sweep.Select(sets[file], func(r sweep.Record) bool { return r.RunLabel == label })
		if runs[side] = (namedRun{cmp.Or(label, names[file]), sweep.Filter(labelled, o.filter)}); len(runs[side].records) == 0 {
			return runs, fmt.Errorf("--filter %q matches no case of %s, such as %q", o.filter, paths[file], labelled[0].Case)
		}
	}
	if runs[0].name == runs[1].name && len(paths) == 2 {
		runs[0].name, runs[1].name = names[0], names[1]
	}
	return runs, nil
}

// distinctOf lists the values of a field, in the order of their first records.
func distinctOf(records []sweep.Record, field func(sweep.Record) string) []string {
	var values []string
	for _, r := range records {
		if !slices.Contains(values, field(r)) {
			values = append(values, field(r))
		}
	}
	return values
}
