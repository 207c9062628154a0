package qrgonum

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
)

func random(m, n int) *mat.Dense {
	rng, a := rand.New(rand.NewPCG(uint64(m), uint64(n))), mat.NewDense(m, n, nil)
	a.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, a)
	return a
}

func TestEveryKindOfMatrixMatchesGonum(t *testing.T) {
	for name, a := range map[string]mat.Matrix{
		"dense": random(9, 5), "first rows": random(9, 5).Slice(0, 7, 0, 5), "inner block": random(9, 9).Slice(1, 8, 2, 6),
		"transpose": random(4, 7).T(), "column": random(6, 3).ColView(1), "symmetric": mat.NewSymDense(4, random(4, 4).RawMatrix().Data),
		"triangle": mat.NewTriDense(4, mat.Lower, random(4, 4).RawMatrix().Data), "diagonal": mat.NewDiagDense(3, []float64{1, -2, 3}),
	} {
		for _, device := range qrlib.Devices() {
			m, n := a.Dims()
			before, b := mat.DenseCopyOf(a), random(m, 2)
			q, r, errQR := QR(t.Context(), a, qrlib.WithDevice(device))
			x, report, errSolve := LeastSquares(t.Context(), a, b, qrlib.WithDevice(device))
			var theirs mat.QR
			var wantQ, wantR, wantX mat.Dense
			theirs.Factorize(a)
			theirs.QTo(&wantQ)
			theirs.RTo(&wantR)
			if err := errors.Join(errQR, errSolve, theirs.SolveTo(&wantX, false, b)); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if !mat.EqualApprox(q, wantQ.Slice(0, m, 0, n), 1e-12) || !mat.EqualApprox(r, wantR.Slice(0, n, 0, n), 1e-12) {
				t.Errorf("%s on %v: the factors differ from gonum's", name, device)
			}
			if !mat.EqualApprox(x, &wantX, 1e-10) || report.Rank[0] != n || !mat.Equal(a, before) {
				t.Errorf("%s on %v: the solution differs from gonum's, or A changed", name, device)
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	matrices := []mat.Matrix{random(2, 3), random(3, 2).T()}
	batch, errFrom := FromMatrices[float32](matrices...)
	back, errTo := ToDense(batch)
	if err := errors.Join(errFrom, errTo); err != nil || len(back) != 2 {
		t.Fatal(len(back), err)
	}
	for i := range back {
		if !mat.EqualApprox(back[i], matrices[i], 1e-7) {
			t.Errorf("matrix %d came back as %v", i, back[i])
		}
	}
}

func TestOddInput(t *testing.T) {
	if q, r, err := QR(t.Context(), &mat.Dense{}); err != nil || !q.IsEmpty() || !r.IsEmpty() {
		t.Errorf("an empty matrix: got %v, %v, %v", q, r, err)
	}
	if batch, err := FromMatrices[float64](); err != nil || batch.Batch != 0 {
		t.Errorf("no matrix: got %v, %v", batch, err)
	}
	if _, _, err := QR(t.Context(), mat.NewDense(1, 1, []float64{math.Inf(1)})); !errors.As(err, new(*qrlib.MatrixError)) {
		t.Errorf("Inf: got %v", err)
	}
	_, _, missing := QR(t.Context(), nil)
	_, _, typed := QR(t.Context(), (*mat.Dense)(nil))
	_, noBatch := ToDense[float32](nil)
	_, ragged := FromMatrices[float64](random(2, 3), random(4, 5))
	_, _, mismatched := LeastSquares(t.Context(), random(2, 3), random(4, 5))
	for _, err := range []error{missing, typed, noBatch, ragged, mismatched} {
		if !errors.Is(err, qrlib.ErrShape) {
			t.Fatalf("got %v, want a bad shape", err)
		}
	}
	for _, err := range []error{ragged, mismatched} {
		if !strings.Contains(err.Error(), "2×3") || !strings.Contains(err.Error(), "4×5") {
			t.Errorf("%q does not give both shapes", err)
		}
	}
}
