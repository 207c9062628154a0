//go:build jupyter

// These tests need Jupyter and Chromium: make test-jupyter.

package notebooks

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func runCommand(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
}

// python is the interpreter that runs Jupyter, which its launcher names.
func python(t *testing.T) string {
	t.Helper()
	launcher, err := exec.LookPath("jupyter")
	if err != nil {
		t.Fatal(err)
	}
	if beside := filepath.Join(filepath.Dir(launcher), "python3"); exec.Command(beside, "--version").Run() == nil {
		return beside
	}
	return "python3"
}

func TestNotebooksPassValidation(t *testing.T) {
	const script = `
import json, sys, warnings, nbformat
warnings.simplefilter("error")
for path in sys.argv[1:]:
    print(path, flush=True)
    nbformat.validate(json.load(open(path, encoding="utf-8")))`
	executed, _ := filepath.Glob("../build/notebooks/*.ipynb") // what `make notebooks` saved, if it has run
	runCommand(t, python(t), append(append([]string{"-c", script}, coursePaths(t)...), executed...)...)
}

func TestTourRunsUnderJupyter(t *testing.T) {
	folder := t.TempDir()
	runCommand(t, "jupyter", "nbconvert", "--to", "notebook", "--execute", "--output-dir", folder, "00_tour.ipynb")
	n := read(t, filepath.Join(folder, "00_tour.ipynb"))
	for _, cell := range n.Cells {
		for _, output := range cell.Outputs {
			if output.Stream == "stderr" && strings.Contains(string(output.Text), "exit status") {
				t.Errorf("cell %s failed: %s", cell.Count, output.Text)
			}
		}
	}
	if pictures, err := n.Pictures(); err != nil || len(pictures) < 2 {
		t.Errorf("the tour drew %d pictures (%v)", len(pictures), err)
	}
}
