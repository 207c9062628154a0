package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func init() { register(newPlotCommand) }

type plotOptions struct {
	output, format, filter string
	charts, labels         []string
	pageFlags
}

func newPlotCommand() *cobra.Command {
	options := plotOptions{format: "png"}
	cmd := &cobra.Command{
		Use:   "plot RESULTS.jsonl...",
		Short: "Draw charts and tables from the results of sweeps",
		Example: `  qrlab plot results.jsonl -o charts
  qrlab plot shard-*.jsonl --chart ladder --filter 512x512 --format pdf
  qrlab plot sizes.jsonl torch.csv --chart time-by-size --page column -o time.pdf`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return plotResults(cmd, paths, options) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.output, "output", "o", filepath.Join("build", "plots"), "`folder` for the files or, with one --chart, a file that ends in .png, .svg or .pdf")
	flags.StringSliceVar(&options.charts, "chart", nil, "what to make (default all that have data): "+orList(chartNames()))
	flags.StringVar(&options.filter, "filter", "", filterUsage+"; failing that, a regexp")
	labelsFlag(cmd, &options.labels)
	options.addPageFlags(cmd)
	choiceFlag(cmd, &options.format, "format", "format of the charts", pictureFormats...)
	completeFlag(cmd, "chart", chartNames()...)
	return cmd
}

func chartNames() []string {
	var names []string
	for _, chart := range plots.Charts() {
		names = append(names, chart.Name)
	}
	return append(names, "table")
}

func plotResults(cmd *cobra.Command, paths []string, options plotOptions) error {
	for _, name := range options.charts {
		if !slices.Contains(chartNames(), name) {
			return usagef("unknown chart %q; choose %s", name, orList(chartNames()))
		}
	}
	oneFile, err := options.writesOneFile(cmd)
	if err = cmp.Or(err, options.validatePage()); err != nil {
		return err
	}
	records, err := options.records(cmd, paths)
	if err != nil {
		return err
	}
	files, err := options.render(cmd, records)
	if err != nil {
		return err
	}
	written := []string{}
	for _, file := range files {
		path := filepath.Join(options.output, file.name)
		if oneFile {
			path = options.output
		}
		if err := atomicfile.CheckDistinct(path, paths...); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := atomicfile.WriteFile(path, file.data); err != nil {
			return err
		}
		if written = append(written, path); !wantsJSON(cmd) {
			fmt.Fprintln(cmd.OutOrStdout(), path)
		}
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, written)
	}
	return nil
}

// writesOneFile reports whether -o names the picture of a single chart rather than
// a folder. If so, it takes the format from that name.
func (o *plotOptions) writesOneFile(cmd *cobra.Command) (bool, error) {
	format, known := pictureFormat(o.output)
	if info, err := os.Stat(o.output); !known || len(o.charts) != 1 || o.charts[0] == "table" || (err == nil && info.IsDir()) {
		return false, nil
	}
	if cmd.Flag("format").Changed && o.format != format {
		return false, usagef("--format %s does not fit the name %s", o.format, o.output)
	}
	o.format = format
	return true, nil
}

// records reads the files, keeps their runs apart, and applies the filter.
func (o plotOptions) records(cmd *cobra.Command, paths []string) ([]sweep.Record, error) {
	sets, err := readLabelled(cmd, paths, o.labels)
	if err != nil {
		return nil, err
	}
	labelRivals(cmd, paths, sets)
	records := mergeAloud(cmd, sets)
	if len(records) == 0 {
		return nil, fmt.Errorf("there is no record in %s", orList(paths))
	}
	if kept := sweep.Filter(records, o.filter); len(kept) > 0 {
		return kept, nil
	}
	pattern, err := regexp.Compile(o.filter)
	if err != nil {
		return nil, usagef("--filter: no case has these words, and they are not a regexp: %w", err)
	}
	kept := sweep.Select(records, func(r sweep.Record) bool { return pattern.MatchString(r.String()) })
	if len(kept) == 0 {
		return nil, fmt.Errorf("--filter %q matches none of %d cases, such as %q", o.filter, len(records), records[0].String())
	}
	notef(cmd, "no case has the words %q; as a regexp, it matches %d of %d", o.filter, len(kept), len(records))
	return kept, nil
}

// chartNeeds says what gives a chart its data, where that is not plain.
func chartNeeds(name string) string {
	switch {
	case name == "timeline":
		return "; it needs a sweep with --profile"
	case name == "speedup":
		return "; it needs qrlab and another method on one problem"
	case strings.HasSuffix(name, "-by-size"):
		return "; it needs one method at two sizes or more"
	}
	return ""
}

type plotFile struct {
	name string
	data []byte
}

func (o plotOptions) render(cmd *cobra.Command, records []sweep.Record) ([]plotFile, error) {
	wanted := func(name string) bool { return len(o.charts) == 0 || slices.Contains(o.charts, name) }
	var files []plotFile
	for _, chart := range plots.Charts() {
		if !wanted(chart.Name) {
			continue
		}
		figure := chart.Draw(records)
		if figure.Empty() && len(o.charts) > 0 {
			return nil, fmt.Errorf("the results have no data for the %s chart%s", chart.Name, chartNeeds(chart.Name))
		} else if figure.Empty() {
			notef(cmd, "no %s chart: the results have no data for it%s", chart.Name, chartNeeds(chart.Name))
			continue
		}
		var picture bytes.Buffer
		if err := o.present(cmd, figure).Write(&picture, o.format); errors.Is(err, plots.ErrTooSmall) && len(o.charts) == 0 {
			notef(cmd, "no %s chart: %v", chart.Name, err)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", chart.Name, err)
		}
		files = append(files, plotFile{chart.Name + "." + o.format, picture.Bytes()})
	}
	if !wanted("table") {
		return files, nil
	}
	var csv bytes.Buffer
	table := plots.Results(records)
	err := table.WriteCSV(&csv)
	page := "<!doctype html>\n<meta charset=\"utf-8\">\n<title>qrlab results</title>\n" +
		"<style>body{font:14px sans-serif} th,td{padding:2px 10px} tbody tr:nth-child(odd){background:#f6f8fa}</style>\n" + table.HTML() + "\n"
	return append(files, plotFile{"table.csv", csv.Bytes()}, plotFile{"table.html", []byte(page)}), err
}
