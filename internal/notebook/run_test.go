package notebook

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// create writes a notebook of code cells into a new folder.
func create(t *testing.T, name string, cells ...string) string {
	t.Helper()
	n := Notebook{Major: 4, Minor: 4, Cells: []Cell{{Type: "markdown", Source: "# A <title>\n"}}}
	for _, source := range cells {
		n.Cells = append(n.Cells, Cell{Type: "code", Source: Text(source)})
	}
	n.clear()
	path := filepath.Join(t.TempDir(), name+extension)
	if err := n.Write(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, options Options, paths ...string) []Result {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("GoNB does not run on Windows")
	}
	options.Folder = t.TempDir()
	results, err := Run(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func read(t *testing.T, path string) *Notebook {
	t.Helper()
	n, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestOutputsAreSavedWithoutMachinePaths(t *testing.T) {
	t.Setenv("GOWORK", "off")
	path := create(t, "good", "!*go work init . && test -n \"$(go env GOWORK | grep go.work)\"\n"+"%noautoget\nfunc double(x int) int { return 2 * x }",
		"%%\nhere, _ := os.Getwd()\nfmt.Println(double(21), here+\"/data.csv\", os.Getenv(\"QRLAB_HEADLESS\"))\nfmt.Fprintln(os.Stderr, \"exit status 3 is only mentioned\")")
	result := run(t, Options{InPlace: true}, path)[0]
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	for _, file := range []string{result.Saved, path} {
		cell := read(t, file).Cells[2]
		var printed Text
		for _, output := range cell.Outputs {
			if output.Stream == "stdout" {
				printed += output.Text
			}
		}
		if printed != "42 ./data.csv 1\n" || string(cell.Count) != "2" {
			t.Errorf("%s: cell %s printed %q", file, cell.Count, printed)
		}
	}
}

func TestEveryKindOfFailureFailsTheNotebook(t *testing.T) {
	failures := []struct{ name, cell, want string }{
		{"compile", "%%\nvar n int = \"one\"\nprintln(n)", "cannot use \"one\""},
		{"import", "import \"example.com/absent\"\n%%\nabsent.Call()", "no required module provides"},
		{"syntax", "func (", "expected"},
		{"panic", "%%\npanic(\"no convergence\")", "panic: no convergence"},
		{"exit", "%%\nos.Exit(3)", "exit status 3"},
		{"shell", "!exit 4", "exit status 4"},
		{"signal", "!kill -9 $$", "signal: killed"},
	}
	var paths []string
	for _, f := range failures {
		paths = append(paths, create(t, f.name, "%noautoget", f.cell, "!echo later"))
	}
	for i, result := range run(t, Options{Parallel: 3, InPlace: true}, paths...) {
		var failed *CellError
		if !errors.As(result.Err, &failed) || failed.Cell != 2 || !strings.Contains(failed.Error(), failures[i].want) {
			t.Errorf("%s: got %v, want a failure of cell 2 with %q", failures[i].name, result.Err, failures[i].want)
			continue
		}
		if cells := read(t, result.Saved).Cells; len(cells[2].Outputs) == 0 || len(cells[3].Outputs) > 0 {
			t.Errorf("%s: the saved notebook must end at the failure: %+v", failures[i].name, cells)
		}
		if outputs := read(t, paths[i]).Cells[2].Outputs; len(outputs) > 0 {
			t.Errorf("%s: a failed run changed its source: %+v", failures[i].name, outputs)
		}
	}
}

func TestHungCellAndDeadKernelEndTheRun(t *testing.T) {
	hung := run(t, Options{Timeout: 2 * time.Second}, create(t, "hung", "!sleep 600"))[0]
	if hung.Err == nil || !strings.Contains(hung.Err.Error(), "has run for over 2s") {
		t.Errorf("a hung cell gave %v", hung.Err)
	}
	dead := run(t, Options{}, create(t, "dead", "!kill -9 $PPID"))[0]
	if dead.Err == nil || !strings.Contains(dead.Err.Error(), "the kernel ended") {
		t.Errorf("a dead kernel gave %v", dead.Err)
	}
}

func TestBadFilesAreRefusedBeforeAnythingRuns(t *testing.T) {
	good, twin := create(t, "same"), create(t, "same")
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "bad.ipynb")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for want, paths := range map[string][]string{
		"is not a Jupyter notebook": {write(`{"cells": [`)},
		"format 4":                  {write(`{"nbformat": 3}`)},
		"is a python notebook":      {write(`{"nbformat": 4, "metadata": {"kernelspec": {"language": "python"}}}`)},
		"would both be saved":       {twin, twin},
		"would overwrite":           {good},
	} {
		if _, err := Run(t.Context(), paths, Options{Folder: filepath.Dir(good)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPicturesAreSavedAndUpdatesReplaceTheirDisplay(t *testing.T) {
	n := Notebook{Cells: []Cell{{Type: "code"}}}
	outputs := collector{displays: map[string]place{}}
	for _, m := range []struct{ kind, id, picture string }{{"display_data", "a", "b2xk"}, {"display_data", "", "dHdv"}, {"update_display_data", "a", "b25l"}} {
		body := content{Data: map[string]any{"image/png": m.picture}}
		body.Transient.DisplayID = m.id
		outputs.add(&n.Cells[0], message{Type: m.kind, Content: body})
	}
	stem := filepath.Join(t.TempDir(), "n")
	if err := os.WriteFile(stem+"-03.png", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := n.savePictures(stem); err != nil {
		t.Fatal(err)
	}
	var found []string
	files, _ := filepath.Glob(stem + "-*")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		found = append(found, string(data))
	}
	if got := strings.Join(found, ","); got != "one,two" {
		t.Errorf("the pictures hold %q, want one,two", got)
	}
}

func TestANotebookInAnyFolderImportsTheLibraryAndKeepsAValue(t *testing.T) {
	const (
		imports = "import (\n\"github.com/qrlab/qrlab/notebooks/lab\"\n\"github.com/qrlab/qrlab/qrlib\"\n)\nvar size = 2\n"
		kept    = `var a = lab.Keep("a", func() *qrlib.Batch[float32] { fmt.Print("computed "); return qrlib.NewBatch[float32](1, size, size) })`
		use     = "\n%%\nfmt.Print(a.Shape)"
		unkept  = "%%\nlab.Keep(\"b\", func() *os.File { return os.Stdin })"
	)
	path := create(t, "anywhere", imports+kept+use, "var unrelated = 1"+use, "var size = 3"+use, unkept)
	t.Setenv("GOPROXY", "off")
	// The second kernel must not see what the first kept.
	for _, result := range append(run(t, Options{}, path), run(t, Options{}, path)...) {
		var failed *CellError
		if !errors.As(result.Err, &failed) || failed.Cell != 4 || !strings.HasPrefix(failed.Cause, `"b" cannot be kept: a *os.File`) {
			t.Fatalf("got %v, want a refusal of the file in cell 4", result.Err)
		}
		for i, want := range []Text{"computed 1×2×2", "1×2×2", "computed 1×3×3"} {
			if got := read(t, result.Saved).Cells[1+i].Outputs; len(got) != 1 || got[0].Text != want {
				t.Errorf("cell %d printed %+v, want %q", 1+i, got, want)
			}
		}
	}
}
