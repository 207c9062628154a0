package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func init() { register(newSweepCommand) }

func newSweepCommand() *cobra.Command {
	var f timingFlags
	var part shard
	var csv string
	cmd := &cobra.Command{
		Use:   "sweep -o RESULTS.jsonl",
		Short: "Time and check every combination of shapes, algorithms and inputs",
		Long: `Time and check every combination of the lists given, and append each record to a results
file as it is made. Run the same command again to resume. 'qrlab plot' draws the results.`,
		Example: `  qrlab sweep --shape 40x176x176,8x512x512 --variant all --precision fp32,tf32 --peers -o results.jsonl
  qrlab sweep --shape 8x16..512x16..512 --label before -o sizes.jsonl
  qrlab sweep --suite ladder --shard 0/8 -o part0.jsonl
  qrlab sweep merge part*.jsonl -o results.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch output := f.config.Output; {
			case len(f.suites)+len(f.axes.Shapes) == 0:
				return usagef("give --shape or --suite")
			case output == "":
				return usagef("give -o and a results file, such as results.jsonl")
			case isCSV(output):
				return usagef("-o takes JSON Lines, from which a sweep can resume; give --csv %s as well as -o", output)
			case csv != "" && samePath(csv, output):
				return usagef("--csv would overwrite the results file")
			}
			groups, err := f.prepare(cmd)
			if err != nil {
				return err
			}
			cases := allCases(groups)
			if part.Count > 0 {
				cases = sweep.Shard(cases, part.Index, part.Count)
			}
			reused := 0
			f.config.Reused = func(sweep.Record) { reused++ }
			records, err := f.run(cmd, cases)
			if err == nil && csv != "" {
				err = saveRecords(csv, records, sweep.WriteCSV)
			}
			if err != nil {
				return err
			}
			done := counted(countRan(records)-reused, "case") + " timed"
			if reused > 0 {
				done += fmt.Sprintf(", %d already in the file", reused)
			}
			return cmp.Or(reportRecords(cmd, f.config.Output, done, records), judgeRecords(records))
		},
	}
	f.add(cmd)
	shardFlag(cmd, &part)
	cmd.Flags().StringVarP(&f.config.Output, "output", "o", "", "the results file, in JSON Lines")
	cmd.Flags().StringVar(&csv, "csv", "", "also write the records to this CSV file at the end")
	cmd.Flags().BoolVar(&f.config.Again, "again", false, "time even the cases that the results file has")
	cmd.Flags().BoolVar(&f.config.HostToHost, "host", false, "also time each case from host memory to host memory")
	cmd.AddCommand(newSweepMergeCommand())
	return cmd
}

func newSweepMergeCommand() *cobra.Command {
	var output string
	var labels []string
	cmd := &cobra.Command{
		Use:     "merge RESULTS.jsonl... -o OUT",
		Aliases: []string{"export"},
		Short:   "Join results files into one, or export them as CSV",
		Long:    "Join results files, keeping the last record of each case, device and label. A file that ends in .csv is read or written as CSV.",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if output == "" {
				return usagef("give -o and a file that ends in .jsonl or .csv")
			}
			if err := atomicfile.CheckDistinct(output, paths...); err != nil {
				return usageError{err}
			}
			sets, err := readLabelled(cmd, paths, labels)
			if err != nil {
				return err
			}
			records, write := mergeAloud(cmd, sets), sweep.Write
			if isCSV(output) {
				write = sweep.WriteCSV
			}
			if err := saveRecords(output, records, write); err != nil {
				return err
			}
			return reportRecords(cmd, output, counted(countRan(records), "record")+" with a time", records)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write")
	labelsFlag(cmd, &labels)
	return cmd
}

func isCSV(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// samePath reports whether two paths name one file, which need not exist yet.
func samePath(a, b string) bool {
	wholeA, _ := filepath.Abs(a)
	wholeB, _ := filepath.Abs(b)
	return wholeA == wholeB || atomicfile.CheckDistinct(a, b) != nil
}

func saveRecords(path string, records []sweep.Record, write func(io.Writer, []sweep.Record) error) error {
	var text bytes.Buffer
	if err := write(&text, records); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, text.Bytes())
}

func countRan(records []sweep.Record) int { return len(sweep.Select(records, sweep.Record.Ran)) }

// reportRecords prints the records with --json, and otherwise what was done.
func reportRecords(cmd *cobra.Command, path, done string, records []sweep.Record) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, append([]sweep.Record{}, records...))
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %s, %d could not run\n", path, done, len(records)-countRan(records))
	return err
}
