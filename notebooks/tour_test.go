package notebooks

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/notebook"
)

// runFileCell runs the tour's first cell and its file cell, with another path
// in place of the sample's, and returns the file cell's outputs.
func runFileCell(t *testing.T, path string) ([]notebook.Output, error) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("GoNB does not run on Windows")
	}
	const sample = `"planets.csv"`
	tour := read(t, "00_tour.ipynb")
	code := slices.DeleteFunc(tour.Cells, func(c notebook.Cell) bool { return !c.IsCode() })
	at := slices.IndexFunc(code, func(c notebook.Cell) bool { return strings.Contains(string(c.Source), sample) })
	if at < 0 {
		t.Fatalf("no cell of the tour names %s", sample)
	}
	code[at].Source = notebook.Text(strings.Replace(string(code[at].Source), sample, strconv.Quote(path), 1))
	tour.Cells = []notebook.Cell{code[0], code[at]}
	tools, err := notebook.FindTools(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	err = tour.Execute(t.Context(), tools, ".")
	return tour.Cells[1].Outputs, err
}

func TestTourFactorsAReadersFileAndLeavesItAlone(t *testing.T) {
	// Its factors are exact, which tells it from the sample.
	const content = "2,1\n0,4\n0,0\n"
	path := filepath.Join(t.TempDir(), "mine.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	outputs, err := runFileCell(t, path)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(outputs, func(o notebook.Output) bool { return strings.HasPrefix(string(o.Text), "residual 0,") }) {
		t.Errorf("the file was not factored: %.300v", outputs)
	}
	if after, err := os.ReadFile(path); err != nil || string(after) != content {
		t.Errorf("the file now holds %q (%v)", after, err)
	}
}

func TestTourAnswersAMistypedNameInOneLine(t *testing.T) {
	folder := t.TempDir()
	_, err := runFileCell(t, filepath.Join(folder, "mnie.csv"))
	var failed *notebook.CellError
	if !errors.As(err, &failed) {
		t.Fatalf("got %v, want a failed cell", err)
	}
	if !regexp.MustCompile(`^.*mnie\.csv: no such file or directory\nexit status 1\n$`).MatchString(failed.Report) {
		t.Errorf("the cell said:\n%s", failed.Report)
	}
	if created, _ := os.ReadDir(folder); len(created) > 0 {
		t.Errorf("the cell created %v", created)
	}
}

// A reader changes paths, so a cell may write only into a folder that it has just made.
func TestNoCellWritesOverAFile(t *testing.T) {
	writes := regexp.MustCompile(`.*(os\.(WriteFile|Create|OpenFile|Remove|Rename|Truncate)|matio\.(Write|Create)|\.Save\(|Output:|%%writefile|%capture|\brm ).*`)
	for _, path := range coursePaths(t) {
		_, code := cells(t, path)
		for _, line := range writes.FindAllString(strings.Join(code, "\n"), -1) {
			if !strings.Contains(line, "os.MkdirTemp(") {
				t.Errorf("%s: %s", path, line)
			}
		}
	}
}
