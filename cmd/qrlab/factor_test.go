package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/matio"
)

func TestFactorWritesLAPACKsForm(t *testing.T) {
	out := scratchPath(t, "out.npz")
	succeed(t, "factor", textFile(t, "a.csv", "0\n0\n1\n"), "-o", out)
	expectArray(t, out+":h", []int{3, 1}, []float64{-1, 0, 1}, 1e-15)
	expectArray(t, out+":tau", []int{1}, []float64{1}, 1e-15)

	succeed(t, "factor", textFile(t, "a.csv", "1e-20,2e-20\n3e-20,4e-20\n"), "--dtype", "float32", "--mode", "r", "-o", out)
	expectArray(t, out, []int{2, 2}, []float64{-3.162278e-20, -4.427189e-20, 0, -0.632456e-20}, 2e-26)
}

func TestFactorKeepsLeadingDimensions(t *testing.T) {
	input, out := arrayFile(t, []int{2, 3, 5, 4}, gaussian(120)), scratchPath(t, "out.npz")
	for flags, want := range map[string]string{
		"":                 "h [2 3 5 4] tau [2 3 4]",
		"--mode reduced":   "q [2 3 5 4] r [2 3 4 4]",
		"--mode complete":  "q [2 3 5 5] r [2 3 5 4]",
		"--mode r --pivot": "r [2 3 4 4] perm [2 3 4] rank [2 3]",
		"--pivot":          "h [2 3 5 4] tau [2 3 4] perm [2 3 4] rank [2 3]",
	} {
		summary := decodeOutput[factorSummary](t, append([]string{"factor", input, "-o", out}, strings.Fields(flags)...)...)
		if got := describeArchive(t, out); got != want || !(summary.Residual > 0 && summary.Residual < 1e-6) {
			t.Errorf("%q wrote %s with residual %g, want %s", flags, got, summary.Residual, want)
		}
	}
}

func describeArchive(t *testing.T, path string) string {
	names, err := matio.Arrays(path)
	check(t, err)
	return strings.Join(namesOf(names, func(name string) string { return fmt.Sprint(name, " ", load(t, path+":"+name).dims) }), " ")
}

func TestFactorPositiveAndPivoted(t *testing.T) {
	out := scratchPath(t, "out.npz")
	succeed(t, "factor", textFile(t, "a.txt", "4 2 1\n2 0 1\n2 0 -1\n1 2 1\n"), "--positive", "-o", out)
	expectArray(t, out+":r", []int{3, 3}, []float64{5, 2, 1, 0, 2, 1, 0, 0, math.Sqrt2}, 1e-14)

	summary := decodeOutput[factorSummary](t, "factor", textFile(t, "a.txt", "1 2 0\n2 4 0\n0 0 1\n"), "--pivot", "--mode", "r")
	if got := fmt.Sprint(summary.Results["perm"], summary.Results["rank"]); got != "[1 2 0] 2" {
		t.Errorf("perm and rank are %s", got)
	}
}

func TestFactorPrintsSmallResults(t *testing.T) {
	got := succeed(t, "factor", textFile(t, "a.csv", "x,y,z\n1,2,3\n4,5,6\n"), "--mode", "r", "--dtype", "float32")
	for _, want := range []string{"2×3", "residual", "-4.12310", "-1.45521"} {
		if !strings.Contains(got.stdout, want) {
			t.Errorf("the output lacks %q:\n%s", want, got.stdout)
		}
	}
	if !strings.Contains(got.stderr, "using ") || !strings.Contains(got.stderr, "header") {
		t.Errorf("standard error tells neither the device nor the header: %q", got.stderr)
	}
	if got := succeed(t, "factor", arrayFile(t, []int{40, 30}, gaussian(1200))).stdout; !strings.Contains(got, "Too large to print: h 40×30, tau 30") {
		t.Errorf("a large result printed as\n%s", got)
	}
}

func TestFactorJSON(t *testing.T) {
	got := decodeOutput[map[string]any](t, "factor", arrayFile(t, []int{3, 4, 2}, gaussian(24)), "--device", "cpu", "--precision", "tf32", "--variant", "compact-wy")
	if text := fmt.Sprint(got["device"], " ", got["precision"], " ", got["variant"], " ", got["shape"]); text != "cpu tf32 compact-wy [3 4 2]" {
		t.Errorf("the summary says %s", text)
	}
	for _, key := range []string{"seconds", "residual", "orthogonality"} {
		if x, ok := got[key].(float64); !ok || x <= 0 {
			t.Errorf("%s is %v", key, got[key])
		}
	}
	if got := decodeOutput[map[string]any](t, "factor", textFile(t, "a", "1"), "--no-check"); got["residual"] != nil {
		t.Errorf("an unmeasured residual is %v", got["residual"])
	}
}

func TestDtypeFollowsTheFile(t *testing.T) {
	single, text, out := arrayFile(t, []int{1, 1}, []float32{2}), textFile(t, "a.txt", "2"), scratchPath(t, "r.npy")
	for _, c := range [][]string{
		{"float32", single},
		{"float64", single, "--dtype", "float64"},
		{"float64", text},
		{"float64", text, "--precision", "auto"},
		{"float32", text, "--precision", "fp32"},
		{"float64", arrayFile(t, []int{1, 1}, []int64{2})},
	} {
		succeed(t, append([]string{"factor", "--mode", "r", "-o", out}, c[1:]...)...)
		if got := load(t, out).kind; got != c[0] {
			t.Errorf("%v gave %s", c, got)
		}
	}
}

func TestEmptyInputGivesEmptyResults(t *testing.T) {
	out := scratchPath(t, "out.npz")
	for want, dims := range map[string][]int{"h [0 3 2] tau [0 2]": {0, 3, 2}, "h [4 0] tau [0]": {4, 0}, "h [2 0 3] tau [2 0]": {2, 0, 3}} {
		input := arrayFile[float32](t, dims, nil)
		succeed(t, "factor", input, "--pivot", "--mode", "reduced")
		decodeOutput[factorSummary](t, "factor", input, "-o", out)
		if got := describeArchive(t, out); got != want {
			t.Errorf("%v gave %s, want %s", dims, got, want)
		}
	}
	for _, dims := range [][]int{{2e9, 0}, {0, 2e9}, {0, 40000, 40000}} { // no entries must mean no memory
		succeed(t, "factor", arrayFile[float32](t, dims, nil), "--mode", "reduced", "-o", out)
	}
	succeed(t, "factor", arrayFile[float32](t, []int{2, 0}, nil), "--mode", "complete", "-o", out)
	expectArray(t, out+":q", []int{2, 2}, []float64{1, 0, 0, 1}, 0)
}

func TestABadMatrixIsNamedByItsPlaceInTheFile(t *testing.T) {
	data, out := gaussian(4000), textFile(t, "out.npz", "earlier")
	data[4*901+2] = float32(math.NaN())
	refuse(t, exitFailed, "matrix 901 (the first is NaN at row 1, column 0", "factor", arrayFile(t, []int{1000, 2, 2}, data), "--memory", "20K", "-o", out)
	data[4*901], data[4*901+2] = 3e38, 3e38
	refuse(t, exitFailed, "overflows in matrix 901", "factor", arrayFile(t, []int{1000, 2, 2}, data), "--memory", "20K", "-o", out)
	expectUntouched(t, out)
}

// expectUntouched checks that a file still says "earlier", alone in its folder.
func expectUntouched(t *testing.T, path string) {
	t.Helper()
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(content) != "earlier" || len(entries) != 1 {
		t.Errorf("the folder holds %v, and the file %.20q", entries, content)
	}
}

func TestFactorRefusals(t *testing.T) {
	a := arrayFile(t, []int{2, 2}, gaussian(4))
	for cause, flags := range map[string]string{
		"takes one FILE":      "extra",
		"choose raw":          "--mode economic",
		"bf16x3":              "--precision fp8",
		"compact-wy":          "--variant givens",
		"float32 or float64":  "--dtype int8",
		"unknown device":      "--device tpu",
		"is for float32":      "--dtype float64 --precision tf32",
		"LAPACK's signs":      "--mode raw --positive",
		"I from 0 to N-1":     "--shard 4/4",
		"such as 512MiB":      "--memory plenty",
		"width":               "--width 1000",
		"must end in .npz or": "-o r.csv",
		"several arrays":      "-o r.npy",
	} {
		args := append([]string{"factor", a}, strings.Fields(flags)...)
		refuse(t, exitUsage, cause, args...)
		if got := execute(t, args...).stderr; strings.Count(got, "\n") != 1 {
			t.Errorf("%s: standard error is not one line: %q", flags, got)
		}
	}
	refuse(t, exitFailed, "no such file", "factor", scratchPath(t, "absent.npy"))
	refuse(t, exitFailed, "line 2", "factor", textFile(t, "a.csv", "1,2\n3\n"))
	refuse(t, exitFailed, "does not exist", "factor", a, "-o", filepath.Join(t.TempDir(), "absent", "out.npz"))
	refuse(t, exitFailed, "of memory", "factor", arrayFile(t, []int{2_000_000, 1}, make([]float32, 2_000_000)), "--mode", "complete")
}

func TestTheInputIsNeverOverwritten(t *testing.T) {
	archive := scratchPath(t, "a.npz")
	succeed(t, "factor", textFile(t, "a.txt", "3 1\n4 2"), "-o", archive)
	link := scratchPath(t, "link.npz")
	check(t, os.Link(archive, link))
	before := load(t, archive+":h")
	for _, output := range []string{archive, link} {
		refuse(t, exitUsage, "overwrite the input", "factor", archive+":h", "-o", output)
	}
	if !slices.Equal(load(t, archive+":h").data, before.data) {
		t.Error("the input changed")
	}
}

func TestInfo(t *testing.T) {
	info := decodeOutput[systemInfo](t, "info", "--device", "cpu")
	text := succeed(t, "info").stdout
	for _, name := range slices.Concat(variantNames(), precisionNames(), []string{"cpu"}) {
		if !strings.Contains(text, "  "+name+" ") {
			t.Errorf("info does not list %s", name)
		}
	}
	if info.Device != "cpu" || len(info.Variants) != len(variantNames()) {
		t.Errorf("info --json gave %+v", info)
	}
	refuse(t, exitFailed, "", "info", "--device", "cuda:99")

	out := scratchPath(t, "out.npz")
	succeed(t, "factor", textFile(t, "a", "1 2 3\n4 5 6"), "--pivot", "-o", out)
	arrays := decodeOutput[[]arrayInfo](t, "info", out)
	if len(arrays) != 4 || arrays[2].Name != out+":perm" || arrays[2].Dtype != "int64" || !slices.Equal(arrays[0].Shape, []int{2, 3}) {
		t.Errorf("info FILE gave %+v", arrays)
	}
}
