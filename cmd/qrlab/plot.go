package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/atomicfile"
	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

func init() { register(newPlotCommand) }

type plotOptions struct {
	folder, format, filter, title string
	charts                        []string
}

func newPlotCommand() *cobra.Command {
	options := plotOptions{format: "png"}
	cmd := &cobra.Command{
		Use:   "plot RESULTS.jsonl...",
		Short: "Draw charts and tables from the results of sweeps",
		Example: `  qrlab plot results.jsonl -o charts
  qrlab plot shard-*.jsonl --chart ladder --filter '512×512' --format pdf`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return plotResults(cmd, paths, options) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.folder, "output", "o", filepath.Join("build", "plots"), "`folder` for the files")
	flags.StringSliceVar(&options.charts, "chart", nil, "what to make (default all that have data): "+orList(chartNames()))
	flags.StringVar(&options.filter, "filter", "", "keep the cases that match this `regexp`, as in \"640×512×512 dense cond=2 float32 factor qrlab auto\"")
	flags.StringVar(&options.title, "title", "", "title in place of each chart's own")
	choiceFlag(cmd, &options.format, "format", "format of the charts", "png", "svg", "pdf")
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
	records, err := recordsToPlot(paths, options.filter)
	if err != nil {
		return err
	}
	files, err := options.render(cmd, records)
	if err != nil {
		return err
	}
	written := []string{}
	for _, file := range files {
		path := filepath.Join(options.folder, file.name)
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

func recordsToPlot(paths []string, filter string) ([]sweep.Record, error) {
	pattern, err := regexp.Compile(filter)
	if err != nil {
		return nil, usagef("--filter: %w", err)
	}
	var records []sweep.Record
	for _, path := range paths {
		more, err := sweep.ReadFile(path)
		if err != nil {
			return nil, err
		}
		records = sweep.Merge(records, more)
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("there is no record in %s", orList(paths))
	}
	kept := sweep.Select(records, func(r sweep.Record) bool { return pattern.MatchString(r.String()) })
	if len(kept) == 0 {
		return nil, fmt.Errorf("--filter %q matches none of %d cases, such as %q", filter, len(records), records[0].String())
	}
	return kept, nil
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
			return nil, fmt.Errorf("the results have no data for the %s chart", chart.Name)
		} else if figure.Empty() {
			notef(cmd, "no %s chart: the results have no data for it", chart.Name)
			continue
		}
		if o.title != "" {
			figure.Titled(o.title)
		}
		var picture bytes.Buffer
		if err := figure.Write(&picture, o.format); err != nil {
			return nil, err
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
