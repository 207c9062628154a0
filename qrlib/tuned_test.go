package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func onGPU(t *testing.T) qrlib.Option {
	t.Helper()
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	return qrlib.WithDevice(device)
}

// Not every GPU has every variant.
func (c tunedCase) skipUnlessPlanned(t *testing.T, device qrlib.Option) {
	t.Helper()
	if _, err := qrlib.Factor(t.Context(), qrlib.NewBatch[float32](1, 1, 1), device, c.variant); errors.Is(err, qrlib.ErrUnsupported) {
		t.Skip(err)
	}
}

func TestTunedPathsKeepThePromise(t *testing.T) {
	device := onGPU(t)
	specs := []matgen.Spec{
		{Family: matgen.Dense, Cond: 2}, {Family: matgen.RankDef}, {Family: matgen.NearCollinear},
		{Family: matgen.Ones, Scale: 1e30}, {Family: matgen.Upper}, {Family: matgen.Dense, Cond: 6, Scale: 1e-30},
	}
	for _, c := range tunedCases() {
		t.Run(c.path, func(t *testing.T) {
			t.Parallel()
			c.skipUnlessPlanned(t, device)
			for _, spec := range specs {
				t.Run(spec.String(), func(t *testing.T) { keepsPromise[float32](t, c.shape, spec, device, c.variant) })
			}
			t.Run("float64", func(t *testing.T) {
				keepsPromise[float64](t, c.shape, specs[0], device, qrlib.WithVariant(qrlib.AutoVariant))
			})
		})
	}
}

func keepsPromise[T qrlib.Float](t *testing.T, shape qrlib.Shape, spec matgen.Spec, device, variant qrlib.Option) {
	a, err := matgen.Generate[T](shape, spec)
	if err != nil {
		t.Fatal(err)
	}
	f, err := qrlib.Factor(t.Context(), a, device, variant)
	if err != nil {
		t.Fatal(err)
	}
	if report, err := verify.Check(t.Context(), a, f.H, f.Tau); err != nil || !report.Promise() {
		t.Errorf("H and tau by %s: %v, %v", f.Variant(), report, err)
	}
	q, r, err := qrlib.QR(t.Context(), a, device, variant)
	if err != nil {
		t.Fatal(err)
	}
	if report, err := verify.CheckQR(t.Context(), a, q, r); err != nil || !report.Promise() {
		t.Errorf("Q and R: %v, %v", report, err)
	}
	// A plan has no H of its own, and keeps it in Q or R meanwhile.
	p := requireGPU(t)
	onQ, onR := junk[T](t, p, q.Batch, q.M, q.N), junk[T](t, p, r.Batch, r.M, r.N)
	succeed(t, newPlan[T](t, p, shape, variant).RunQR(t.Context(), upload(t, p, a), onQ, onR))
	planQ, planR := must(onQ.Download())(t), must(onR.Download())(t)
	if (len(a.Data)+len(q.Data)+len(r.Data))*harness.ElementSize[T]() <= wholeBatchBytes {
		if !sameBits(planQ.Data, q.Data) || !sameBits(planR.Data, r.Data) {
			t.Error("a plan gives another Q or R")
		}
	} else if report, err := verify.CheckQR(t.Context(), a, planQ, planR); err != nil || !report.Promise() {
		t.Errorf("Q and R by a plan: %v, %v", report, err)
	}
}

// Larger operands may go through in chunks, whose plans, and so whose last bits, are not the whole batch's.
const wholeBatchBytes = 120 << 20

func TestTunedPathsNameBadMatrices(t *testing.T) {
	device := onGPU(t)
	for _, c := range tunedCases() {
		for _, column := range []int{0, c.shape.N - 1} {
			t.Run(fmt.Sprintf("%s, column %d", c.path, column), func(t *testing.T) {
				t.Parallel()
				c.skipUnlessPlanned(t, device)
				shape := withThreeMatrices(c.shape)
				a, err := matgen.Generate[float32](shape, matgen.Spec{})
				if err != nil {
					t.Fatal(err)
				}
				a.Set(0, shape.M-1, column, float32(math.NaN()))
				for i := range shape.M { // parallel to the first column, so one entry of R takes its whole norm
					a.Set(2, i, 0, 1)
					a.Set(2, i, column, 3e38)
				}
				f, err := qrlib.Factor(t.Context(), a, device, c.variant)
				var bad *qrlib.MatrixError
				if !errors.As(err, &bad) || !slices.Equal(bad.NotFinite, []int{0}) || !slices.Equal(bad.Overflow, []int{2}) {
					t.Fatalf("got %v; want matrix 0 not finite and matrix 2 overflowing", err)
				}
				report, err := verify.Check(t.Context(), a, f.H, f.Tau)
				if err != nil || !report.Matrices[1].Within(verify.Promise[float32](shape.M, shape.N)) {
					t.Errorf("the good matrix: %v, %v", report.Matrices, err)
				}
			})
		}
	}
}
