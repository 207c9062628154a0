package notebooks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/notebook"
	"github.com/qrlab/qrlab/notebooks/course"
	"github.com/qrlab/qrlab/qrlib"
)

func lessonPaths(t *testing.T) []string {
	t.Helper()
	paths, _ := filepath.Glob("[0-9][0-9]*_*.ipynb")
	if len(paths) == 0 {
		t.Fatal("there is no notebook")
	}
	return paths
}

func coursePaths(t *testing.T) []string {
	t.Helper()
	solutions, _ := filepath.Glob("solutions/*.ipynb")
	return append(lessonPaths(t), solutions...)
}

func read(t *testing.T, path string) *notebook.Notebook {
	t.Helper()
	n, err := notebook.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// cells returns the sources of the notebooks' prose and of their code.
func cells(t *testing.T, paths ...string) (prose string, code []string) {
	t.Helper()
	for _, path := range paths {
		for _, cell := range read(t, path).Cells {
			if cell.IsCode() {
				code = append(code, string(cell.Source))
			} else {
				prose += string(cell.Source) + "\n"
			}
		}
	}
	return prose, code
}

// factoring matches the calls that fail their cell unless what they name has run.
var factoring = regexp.MustCompile(`must\((course\.(Time|Profile|OnGPU|OnH100)|qrlib\.Factor)\(|\bclimb\(`)

// neglect says what the lessons lack for a variant, precision or T builder: a
// cell that factors with its constant, or prose that names it.
func neglect(prose string, code []string, name, constant string) (lacks []string) {
	mention := regexp.MustCompile(`(?i)\bqrlib\.` + constant + `\b`)
	if !slices.ContainsFunc(code, func(cell string) bool { return mention.MatchString(cell) && factoring.MatchString(cell) }) {
		lacks = append(lacks, "no cell runs it")
	}
	if !strings.Contains(prose, "`"+name+"`") {
		lacks = append(lacks, "no prose explains it")
	}
	return lacks
}

func TestEveryVariantAndPrecisionIsRunAndExplained(t *testing.T) {
	prose, code := cells(t, lessonPaths(t)...)
	check := func(kind, name string) {
		constant := strings.ReplaceAll(name, "-", "")
		if kind == "variant" && name == "auto" {
			constant = "AutoVariant"
		}
		if lacks := neglect(prose, code, name, constant); len(lacks) > 0 {
			t.Errorf("%s %s: %s", kind, name, strings.Join(lacks, ", and "))
		}
	}
	for _, v := range qrlib.Variants() {
		check("variant", string(v.Name))
	}
	for _, p := range qrlib.Precisions() {
		check("precision", string(p.Name))
	}
	for _, b := range qrlib.TBuilders() {
		check("T builder", string(b))
	}
}

func TestNeglectIsNoticed(t *testing.T) {
	drawn, run := "qrlib.Describe(qrlib.NewIdea)", "must(course.Time(ctx, qrlib.NewIdea))"
	for _, c := range []struct {
		prose, code string
		lacks       int
	}{{"", "", 2}, {"`new-idea`", drawn, 1}, {"a new-idea", run, 1}, {"`new-idea`", run, 0}} {
		if lacks := neglect(c.prose, []string{c.code}, "new-idea", "newidea"); len(lacks) != c.lacks {
			t.Errorf("%+v: got %q", c, lacks)
		}
	}
}

func TestEveryExcerptIsInItsKernel(t *testing.T) {
	_, code := cells(t, lessonPaths(t)...)
	calls := regexp.MustCompile(`course\.ShowCode\("([^"]+)", "([^"]+)"\)`).FindAllStringSubmatch(strings.Join(code, "\n"), -1)
	if len(calls) == 0 {
		t.Error("no notebook shows a kernel")
	}
	for _, call := range calls {
		excerpt, err := course.Excerpt(call[1], call[2])
		if lines := strings.Count(excerpt, "\n"); err != nil || lines < 5 || lines > 70 || !strings.Contains(excerpt, call[2]) {
			t.Errorf("%s gives %d lines (%v)", call[0], lines, err)
		}
	}
}

// That each exercise is solved shows only in a run: `make notebooks` audits it.
func TestEveryLessonLinksToItsSolutions(t *testing.T) {
	for _, path := range lessonPaths(t) {
		number, _, _ := strings.Cut(path, "_")
		if prose, _ := cells(t, path); !strings.Contains(prose, "(solutions/"+number+"_solutions.ipynb)") {
			t.Errorf("%s has no link to its solutions", path)
		}
	}
}

func TestNotebooksAreFitToCommit(t *testing.T) {
	link, machinePath := regexp.MustCompile(`\]\(([^:)]+)\)`), regexp.MustCompile(`[ "(]/(home|root|tmp|work|Users|opt)/\w+`)
	for _, path := range coursePaths(t) {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if len(file) >= 1e6 {
			t.Errorf("%s has %d bytes; a repository browser shows under 1 MB", path, len(file))
		}
		if found := machinePath.Find(file); found != nil || strings.Contains(string(file), `"output_type": "error"`) {
			t.Errorf("%s holds an error or a path of some machine %q", path, found)
		}
		prose, _ := cells(t, path)
		for _, target := range link.FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s links to %s, which is missing", path, target[1])
			}
		}
	}
}
