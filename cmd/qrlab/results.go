package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// readResults reads a results file or a CSV file of times.
func readResults(cmd *cobra.Command, path string) ([]sweep.Record, error) {
	records, warning, err := sweep.Load(path)
	if warning != "" {
		warnf(cmd, "%s: %s", path, warning)
	}
	return records, err
}

// labelsFlag adds --label to a command that reads several files.
func labelsFlag(cmd *cobra.Command, labels *[]string) {
	cmd.Flags().StringSliceVar(labels, "label", nil, "a label for the records of each file, in order, or one for all; an empty one keeps the file's own")
}

// readLabelled reads the files, and gives their records the labels of --label.
func readLabelled(cmd *cobra.Command, paths, labels []string) ([][]sweep.Record, error) {
	if len(labels) > 1 && len(labels) != len(paths) {
		return nil, usagef("--label has %d labels for %d files", len(labels), len(paths))
	}
	sets := make([][]sweep.Record, len(paths))
	for i, path := range paths {
		var err error
		if sets[i], err = readResults(cmd, path); err != nil {
			return nil, err
		}
		if len(labels) > 0 && labels[i%len(labels)] != "" {
			for j := range sets[i] {
				sets[i][j].RunLabel = labels[i%len(labels)]
			}
		}
	}
	return sets, nil
}

// timeKey is a measurement, with or without its result.
type timeKey struct {
	sweep.Case
	device, label string
	ms            float64
}

func measurementOf(r sweep.Record) timeKey { return timeKey{r.Case, r.Device, r.RunLabel, 0} }

// distinctTimes counts the times among the records. Copies of one count once.
func distinctTimes(records []sweep.Record) int {
	seen := map[timeKey]bool{}
	for _, r := range records {
		if r.Ran() && r.MS >= 0 {
			seen[timeKey{r.Case, r.Device, r.RunLabel, r.MS}] = true
		}
	}
	return len(seen)
}

// mergeAloud is sweep.Merge, with a warning about the times that it replaces.
func mergeAloud(cmd *cobra.Command, sets [][]sweep.Record) []sweep.Record {
	merged := sweep.Merge(sets...)
	if lost := distinctTimes(slices.Concat(sets...)) - distinctTimes(merged); lost > 0 {
		warnf(cmd, "left out %s of cases that were timed again later; runs with different --label are kept apart", counted(lost, "earlier record"))
	}
	return merged
}

// labelRivals tells runs apart by the names of their files, where two files have
// different times for one measurement. The shards of a sweep have none in common.
func labelRivals(cmd *cobra.Command, paths []string, sets [][]sweep.Record) {
	timed := map[timeKey]map[int]float64{} // the time in each file
	for i, records := range sets {
		for _, r := range sweep.Select(records, sweep.Record.Ran) {
			if timed[measurementOf(r)] == nil {
				timed[measurementOf(r)] = map[int]float64{}
			}
			timed[measurementOf(r)][i] = r.MS
		}
	}
	rivals := make([]bool, len(sets))
	for _, times := range timed {
		for i, mine := range times {
			for j, theirs := range times {
				rivals[i] = rivals[i] || (i != j && mine != theirs)
			}
		}
	}
	for i, name := range shortNames(paths) {
		if !rivals[i] {
			continue
		}
		notef(cmd, "%s has cases that another file has too, and is labelled %q; --label gives other names", paths[i], name)
		for j, r := range sets[i] {
			sets[i][j].RunLabel = strings.TrimSpace(name + " " + r.RunLabel)
		}
	}
}

// shortNames are the files' names without folder and extension, if those are distinct.
func shortNames(paths []string) []string {
	names := namesOf(paths, func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) })
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return paths
	}
	return names
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
