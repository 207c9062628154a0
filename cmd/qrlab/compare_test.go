package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// timedRun has a record for each time, at sizes 64, 128 and so on, with a spread of 1%.
func timedRun(label string, times ...float64) []sweep.Record {
	var records []sweep.Record
	for i, ms := range times {
		c := sweep.Case{
			Implementation: sweep.QRLab, Op: sweep.OpFactor, DType: sweep.Float32, Batch: 16, M: 64 << i, N: 64 << i,
			Family: "dense", Variant: "auto", Precision: "auto",
		}
		records = append(records, sweep.Record{Case: c, MS: ms, MinMS: 0.99 * ms, MaxMS: 1.01 * ms, Gate: true, Promise: true, Device: "a test", RunLabel: label})
	}
	return records
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestCompareFailsOnARegression(t *testing.T) {
	before, after := resultsToPlot(t, timedRun("", 1, 2, 4, 8)...), resultsToPlot(t, timedRun("", 1.01, 2.4, 2)...)
	chart := filepath.Join(t.TempDir(), "new", "ratios.svg")
	got := execute(t, "compare", before, after, "-o", chart)
	if got.status != exitFailed {
		t.Errorf("got %+v", got)
	}
	requireWords(t, got.stdout, "1.20×", "SLOWER", "1 slower, 1 faster, 1 unchanged, 1 removed")
	requireWords(t, got.stderr, "1 of 4 cases regressed, first 16×128×128")
	requireWords(t, fileText(t, chart), "1.20×", "1 case removed")

	succeed(t, "compare", before, before)
	succeed(t, "compare", before, after, "--threshold", "25")
	succeed(t, "compare", before, after, "--filter", "16x64x64,n=256")
	report := decodeOutput[map[string]any](t, "compare", before, after, "--no-fail")
	if changes, _ := report["changes"].([]any); report["regressions"] != 1.0 || len(changes) != 4 {
		t.Errorf("got %v", report)
	}
}

func TestCompareSendsTwoImplementationsToPlot(t *testing.T) {
	torch, jax := scratchPath(t, "torch.csv"), scratchPath(t, "jax.csv")
	for _, path := range []string{torch, jax} {
		if err := os.WriteFile(path, []byte("n,ms\n64,0.5\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	refuse(t, exitFailed, "'qrlab plot' sets different ones side by side", "compare", torch, jax)
}

func TestCompareChoosesRunsByLabel(t *testing.T) {
	both := resultsToPlot(t, append(timedRun("main", 2), timedRun("branch", 1)...)...)
	requireWords(t, succeed(t, "compare", both).stdout, "old: main", "new: branch", "1 faster")
	if got := execute(t, "compare", both, "--old", "branch", "--new", "main"); got.status != exitFailed {
		t.Errorf("got %+v", got)
	}
	one := resultsToPlot(t, timedRun("", 1)...)
	refuse(t, exitUsage, "choose one with --new", "compare", one, both)
	refuse(t, exitUsage, "no run labelled", "compare", both, "--old", "mian")
	refuse(t, exitUsage, "second file", "compare", one)
	refuse(t, exitUsage, "--threshold", "compare", one, one, "--threshold", "-1")
	refuse(t, exitUsage, ".png", "compare", one, one, "-o", "charts")
	refuse(t, exitFailed, "no record", "compare", one, resultsToPlot(t))
	refuse(t, exitFailed, "matches no case", "compare", one, one, "--filter", "tf32")
	refuse(t, exitFailed, "in common", "compare", one, resultsToPlot(t, timedRun("", 1, 2)[1]))
}

// plotted gives the table that a plot of these arguments has, and what the command said.
func plotted(t *testing.T, args ...string) (table, notes string) {
	t.Helper()
	folder := t.TempDir()
	got := succeed(t, append([]string{"plot", "--chart", "table", "-o", folder}, args...)...)
	return fileText(t, filepath.Join(folder, "table.csv")), got.stderr
}

func TestNoRecordIsDroppedInSilence(t *testing.T) {
	named := func(name string, records []sweep.Record) string {
		var text bytes.Buffer
		check(t, sweep.Write(&text, records))
		return textFile(t, name, text.String())
	}
	before, after := named("before.jsonl", timedRun("", 1, 2)), named("after.jsonl", timedRun("", 3, 4))
	table, _ := plotted(t, before, after)
	requireWords(t, table, "(before),2,", "(after),4,")
	table, _ = plotted(t, before, after, "--label", "a,b")
	requireWords(t, table, "(a),2,", "(b),4,")
	if table, notes := plotted(t, before, before, named("shard.csv", timedRun("", 1, 2, 5)[2:])); strings.Count(table, "qrlab auto,") != 3 || notes != "" {
		t.Errorf("copies and shards gave %q and\n%s", notes, table)
	}
	_, notes := plotted(t, textFile(t, "again.jsonl", fileText(t, before)+fileText(t, after)+`{"version":1,"m`))
	requireWords(t, notes, "left out 2 earlier records", "line 5 is cut short")

	merged := scratchPath(t, "merged.jsonl")
	requireWords(t, succeed(t, "sweep", "merge", before, after, "-o", merged).stderr, "left out 2 earlier records")
	requireWords(t, succeed(t, "sweep", "merge", before, after, "--label", "a,b", "-o", merged).stdout, "4 records")
	refuse(t, exitUsage, "3 labels for 2 files", "plot", before, after, "--label", "a,b,c")
}

func TestPlotFiltersByWordsOrByRegexp(t *testing.T) {
	results := resultsToPlot(t, timedRun("x", 1, 2, 3)...)
	for filter, rows := range map[string]int{"16x64x64": 1, "n=64,n=128 dense": 2, "64": 1, "label=x": 3, "16×64×64": 1, "×(64|256) dense": 2} {
		if table, _ := plotted(t, results, "--filter", filter); strings.Count(table, "\n") != 1+rows {
			t.Errorf("%q gave\n%s", filter, table)
		}
	}
}

func TestARangeAndACompetitorMakeAOneColumnPDF(t *testing.T) {
	results, picture := scratchPath(t, "sizes.jsonl"), scratchPath(t, "time.pdf")
	line := onCPU("sweep --shape 2x4..16x4..16 --label mine", "-o", results)
	requireWords(t, succeed(t, line...).stdout, "3 cases timed, 0 could not run")
	requireWords(t, succeed(t, line...).stdout, "0 cases timed, 3 already in the file")
	torch := textFile(t, "torch.csv", "batch,n,ms\n2,4,0.1\n2,16,0.3\n")
	table, _ := plotted(t, results, torch)
	requireWords(t, table, "(mine)", "torch,0.3,", "not checked")

	plot := []string{"plot", results, torch, "--chart", "time-by-size", "--page", "column", "-o", picture}
	succeed(t, plot...)
	requireWords(t, fileText(t, picture), "%PDF", "/MediaBox [0 0 252.00 ")
	requireWords(t, succeed(t, append(plot, "--width", "10.16cm", "--height", "216pt", "--bare")...).stderr, "caption: Time against size. square, batch=2")
	requireWords(t, fileText(t, picture), "/MediaBox [0 0 288.00 216.00]")
	refuse(t, exitFailed, "needs a height", append(plot, "--height", "1in")...)
	refuse(t, exitUsage, "89mm", append(plot, "--width", "wide")...)
	refuse(t, exitUsage, "resolution", append(plot, "--dpi", "5")...)
	refuse(t, exitUsage, "does not fit", append(plot, "--format", "svg")...)
	refuse(t, exitFailed, "line 2", "plot", textFile(t, "bad.csv", "n,ms\n4,slow\n"))
}
