package sweep

import (
	"math"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func testSolverOps(t *testing.T, device *qrlib.Device, implementation string, ops ...string) {
	t.Helper()
	grid := Grid{Shapes: shapes([3]int{3, 14, 9}, [3]int{1, 9, 14}), Ops: ops, DTypes: []string{Float32, Float64}}
	cases := grid.Cases()
	for i := range cases {
		cases[i].Implementation = implementation
	}
	for _, r := range mustRun(t, cases, quick(device)) {
		if !r.Ran() || !(r.MS > 0) || r.Unchecked != (r.Op == OpTransferMany) || !r.Unchecked && !r.Promise {
			t.Errorf("%v: %+v", r.Case, r)
		}
	}
}

func TestSolverOpsAreTimedAndChecked(t *testing.T) {
	t.Run("CPU", func(t *testing.T) { testSolverOps(t, qrlib.CPU(), QRLab, solverOps...) })
	t.Run("GPU", func(t *testing.T) { testSolverOps(t, gpu(t), QRLab, solverOps...) })
	t.Run("OpenBLAS", func(t *testing.T) {
		if _, err := openBLASVersion(); err != nil {
			t.Skip(err)
		}
		testSolverOps(t, qrlib.CPU(), OpenBLAS, OpPivot, OpSolve, OpSolveRepeated, OpSolveMany)
	})
}

func TestWrongSolutionsFailTheCheck(t *testing.T) {
	lengthen := func(x *qrlib.Batch[float32]) { x.Data[0], x.Data[x.M-1] = x.Data[0]+1, x.Data[x.M-1]-1 }
	for name, test := range map[string]struct {
		Case
		spoil func(x *qrlib.Batch[float32])
	}{
		"one entry of many": {Case{Op: OpSolveMany, M: 30, N: 20}, func(x *qrlib.Batch[float32]) { x.Data[777]++ }},
		"NaN":               {Case{Op: OpSolve, M: 30, N: 20}, func(x *qrlib.Batch[float32]) { x.Data[3] = float32(math.NaN()) }},
		"zero":              {Case{Op: OpSolve, M: 20, N: 30}, func(x *qrlib.Batch[float32]) { clear(x.Data) }},
		"not the shortest":  {Case{Op: OpSolveRepeated, M: 30, N: 20}, lengthen},
	} {
		test.Batch = 2
		s, err := newSystem[float32](t.Context(), new(bench), test.Case)
		if err != nil {
			t.Fatal(err)
		}
		solution, err := qrlib.LeastSquares(t.Context(), s.a, s.b, qrlib.WithDevice(qrlib.CPU()))
		if err != nil {
			t.Fatal(err)
		}
		var right, wrong Record
		_ = s.judge(t.Context(), &right, solution.X)
		test.spoil(solution.X)
		_ = s.judge(t.Context(), &wrong, solution.X)
		if !right.Promise || wrong.Gate {
			t.Errorf("%s: the solution gives %+v, and the spoilt one %+v", name, right, wrong)
		}
	}
}

func TestUnpivotedFactorsFailAsPivotedOnes(t *testing.T) {
	a := &qrlib.Batch[float64]{Shape: qrlib.Shape{Batch: 1, M: 2, N: 2}, Data: []float64{1, 0, 0, 2}}
	f, err := qrlib.Factor(t.Context(), a, qrlib.WithDevice(qrlib.CPU()))
	if err != nil {
		t.Fatal(err)
	}
	f.Perm = [][]int{{0, 1}}
	var r Record
	if err := judgeFactorization(t.Context(), qrlib.CPU(), &r, a, f); err != nil || r.Gate || r.Residual != 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRatiosOfSolves(t *testing.T) {
	timed := func(op string, ms float64) Record { return Record{Case: Case{Op: op}, MS: ms, GPU: true} }
	records := []Record{timed(OpHostFactor, 2), timed(OpSolve, 3), timed(OpSolveMany, 10), timed(OpTransferMany, 4)}
	if ratio, found := OverFactor(records, records[1]); ratio != 1.5 || !found {
		t.Errorf("over Factor: %g, %t", ratio, found)
	}
	if ratio, found := OverOneSolve(records, records[2]); ratio != 2 || !found {
		t.Errorf("over one solve: %g, %t", ratio, found)
	}
	if _, found := OverOneSolve(records[:3], records[2]); found {
		t.Error("a ratio without the transfer")
	}
}
