package main

import (
	"slices"
	"strings"
	"testing"
)

func TestFlagsPickATablesColumns(t *testing.T) {
	table := textFile(t, "a.csv", "id,one,t,y\n7,1,0,6\n#8,1,1,0\n9,1,2,0\n")
	for flags, want := range map[string][]int{
		"":                                 {2, 4},
		"--index-column id --comment none": {3, 3},
		"--index-column 1 --comment #":     {2, 3},
		"--columns y,2-3 --comment none":   {3, 3},
	} {
		if got := decodeOutput[[]arrayInfo](t, append([]string{"info", table}, strings.Fields(flags)...)...); !slices.Equal(got[0].Shape, want) {
			t.Errorf("%q gives %v, want %v", flags, got[0].Shape, want)
		}
	}
	refuse(t, exitFailed, "--comment none", "info", table, "--index-column", "id")
	refuse(t, exitFailed, "the columns are id, one, t, y", "factor", table, "--columns", "z")
	refuse(t, exitUsage, "at least one", "factor", table, "--columns", "")

	out := scratchPath(t, "x.npy")
	succeed(t, "solve", table, table, "--comment", "none", "--columns", "one,t", "--b-columns", "y", "-o", out)
	expectArray(t, out, []int{2, 1}, []float64{5, -3}, 1e-12)
	refuse(t, exitFailed, "--b-columns picks", "solve", table, textFile(t, "b.csv", "y,kind\n1,a\n2,b\n"))
}

func TestWhatIsLeftOutOfATableIsSaid(t *testing.T) {
	got := succeed(t, "factor", textFile(t, "a.csv", ",x\n0,1\n3,2\nNaX\n"))
	for _, want := range []string{"line 1 for a header", "first column for the labels", "NaX"} {
		if !strings.Contains(got.stderr, want) {
			t.Errorf("%q does not mention %q", got.stderr, want)
		}
	}
}
