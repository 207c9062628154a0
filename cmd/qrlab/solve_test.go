package main

import (
	"math"
	"strings"
	"testing"
)

func TestSolveFitsALine(t *testing.T) {
	a, out := textFile(t, "a.csv", "one,t\n1,0\n1,1\n1,2\n"), scratchPath(t, "x.npy")
	summary := decodeOutput[solveSummary](t, "solve", a, arrayFile(t, []int{3}, []float32{6, 0, 0}), "-o", out)
	expectArray(t, out, []int{2}, []float64{5, -3}, 1e-14)
	if residual := summary.Residual[0].([]any)[0].(float64); summary.Rank[0] != 2 || math.Abs(residual-math.Sqrt(6)) > 1e-14 || len(summary.Warnings) > 0 {
		t.Errorf("the summary is %+v", summary)
	}
	got := succeed(t, "solve", a, textFile(t, "b.txt", "6\n0\n0.75\n"), "--dtype", "float32").stdout
	if !strings.Contains(got, "4.875") && !strings.Contains(got, "4.87499") {
		t.Errorf("the solution was not printed:\n%s", got)
	}
}

func TestSolveWarnsOfLostRank(t *testing.T) {
	a, out := textFile(t, "a.txt", "1 2 3\n4 5 6\n7 8 9\n"), scratchPath(t, "x.npy")
	if got := succeed(t, "solve", a, a, "-o", out); !strings.Contains(got.stderr, "warning: matrix 0: rank 2") {
		t.Errorf("standard error is %q", got.stderr)
	}
	expectArray(t, out, []int{3, 3}, []float64{5. / 6, 2. / 6, -1. / 6, 2. / 6, 2. / 6, 2. / 6, -1. / 6, 2. / 6, 5. / 6}, 1e-13)
}

// Each system is diag(1, d)·x = (d, d): only the last is singular.
func TestSolveBatchesInChunks(t *testing.T) {
	var a, b, x, rank []float64
	for i := range 12 {
		d := float64(11 - i)
		a, b, x, rank = append(a, 1, 0, 0, d), append(b, d, d), append(x, d, min(d, 1)), append(rank, 1+min(d, 1))
	}
	aFile, out := arrayFile(t, []int{3, 4, 2, 2}, a), scratchPath(t, "x.npz")
	for _, dims := range [][]int{{3, 4, 2}, {3, 4, 2, 1}} {
		summary := decodeOutput[solveSummary](t, "solve", aFile, arrayFile(t, dims, b), "--memory", "1K", "-o", out)
		expectArray(t, out+":x", dims, x, 1e-14)
		expectArray(t, out+":rank", []int{3, 4}, rank, 0)
		if len(summary.Rank) != 12 || len(summary.Warnings) != 1 || summary.Warnings[0].Matrix != 11 {
			t.Errorf("the summary is %+v", summary)
		}
	}
}

func TestSolveBroadcastsASingleMatrix(t *testing.T) {
	var diagonals, columns, ofMany, forMany []float64
	for d := 1.0; d <= 6; d++ {
		diagonals, columns = append(diagonals, 1, 0, 0, d), append(columns, d, 4*d)
		ofMany, forMany = append(ofMany, 1, 4/d), append(forMany, d, 4*d)
	}
	manyA, manyB, out := arrayFile(t, []int{2, 3, 2, 2}, diagonals), arrayFile(t, []int{2, 3, 2, 1}, columns), scratchPath(t, "x.npz")
	for _, memory := range []string{"1K", "1M"} {
		succeed(t, "solve", arrayFile(t, []int{1, 2, 2}, diagonals[:4]), manyB, "--memory", memory, "-o", out)
		expectArray(t, out+":x", []int{2, 3, 2, 1}, forMany, 1e-14)
		expectArray(t, out+":rank", []int{2, 3}, []float64{2, 2, 2, 2, 2, 2}, 0)
		succeed(t, "solve", manyA, arrayFile(t, []int{2}, columns[:2]), "--memory", memory, "-o", out)
		expectArray(t, out+":x", []int{2, 3, 2}, ofMany, 1e-14)
	}
	if got := succeed(t, "solve", textFile(t, "a.txt", "1 0\n0 1\n"), manyB).stdout; !strings.Contains(got, "x of matrix 5") {
		t.Errorf("the last solution is not in\n%s", got)
	}
	refuse(t, exitFailed, "the same batch unless one is a single matrix", "solve", manyA, arrayFile(t, []int{3, 2, 1}, columns[:6]))
}

func TestSolveEmptySystems(t *testing.T) {
	out := scratchPath(t, "x.npy")
	succeed(t, "solve", arrayFile[float32](t, []int{0, 3, 2}, nil), arrayFile[float32](t, []int{0, 3, 1}, nil), "-o", out)
	expectArray(t, out, []int{0, 2, 1}, nil, 0)
	succeed(t, "solve", arrayFile[float32](t, []int{0, 2}, nil), arrayFile[float32](t, []int{0}, nil), "-o", out)
	expectArray(t, out, []int{2}, []float64{0, 0}, 0)
}

func TestSolveRefusals(t *testing.T) {
	a, b := arrayFile(t, []int{3, 2}, gaussian(6)), arrayFile(t, []int{3}, gaussian(3))
	short := textFile(t, "b.txt", "1\n2\n")
	refuse(t, exitFailed, "is 3×2 and B ("+short+") is 2×1", "solve", a, short)
	refuse(t, exitFailed, "b.txt: NaN or Inf in matrix 0", "solve", a, textFile(t, "b.txt", "1\nnan\n3\n"))
	refuse(t, exitUsage, "overwrite the input", "solve", a, b, "-o", b)
	refuse(t, exitUsage, "two files", "solve", a)
	refuse(t, exitUsage, "tolerance", "solve", a, b, "--rank-tolerance", "2")
}

func TestSolveIllc1033(t *testing.T) {
	out := scratchPath(t, "x.npy")
	summary := decodeOutput[solveSummary](t, "solve", publicFile(t, "mtx/illc1033.mtx"), publicFile(t, "mtx/illc1033_rhs1.mtx"), "-o", out)
	norm, residual := euclidean(load(t, out).data), summary.Residual[0].([]any)[0].(float64)
	if math.Abs(norm-10302.315) > 1e-3 || math.Abs(residual-0.75215787) > 1e-8 {
		t.Errorf("‖x‖ = %.9g with residual %.9g", norm, residual)
	}
}
