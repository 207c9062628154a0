package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

func resultsToPlot(t *testing.T, records ...sweep.Record) string {
	t.Helper()
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "results.jsonl")
	if err := sweep.Write(&text, records); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPlotWritesTheChartsThatHaveData(t *testing.T) {
	record := sweep.Record{Version: sweep.FormatVersion, MS: 2, Device: "a test", Gate: true}
	record.Case = sweep.Case{Implementation: sweep.QRLab, Batch: 2, M: 8, N: 8, Family: "dense", Variant: "auto", Precision: "auto"}
	results, folder := resultsToPlot(t, record), filepath.Join(t.TempDir(), "new")

	got := succeed(t, "plot", results, "-o", folder, "--format", "svg")
	for _, name := range []string{"runtime.svg", "errors.svg", "tradeoff.svg", "ladder.svg", "roofline.svg", "table.html"} {
		if data, err := os.ReadFile(filepath.Join(folder, name)); err != nil || !bytes.Contains(data, []byte("Measured on a test")) {
			t.Errorf("%s does not name the device (%v)", name, err)
		}
	}
	if strings.Contains(got.stdout, "timeline") || !strings.Contains(got.stderr, "no timeline chart") {
		t.Errorf("a chart without data must be skipped with a note: %+v", got)
	}

	refuse(t, exitFailed, "no data for the timeline chart", "plot", results, "-o", folder, "--chart", "timeline")
	refuse(t, exitFailed, "matches none of 1 cases", "plot", results, "-o", folder, "--filter", "tf32")
	refuse(t, exitFailed, "there is no record", "plot", resultsToPlot(t), "-o", folder)
	refuse(t, exitUsage, `unknown chart "pie"`, "plot", results, "--chart", "pie")
	refuse(t, exitUsage, "--filter", "plot", results, "--filter", "(")
}

func TestNotebookRunRefusesBadArguments(t *testing.T) {
	refuse(t, exitFailed, "missing.ipynb", "notebook", "run", "missing.ipynb")
	refuse(t, exitUsage, "--parallel", "notebook", "run", "missing.ipynb", "--parallel", "0")
}
