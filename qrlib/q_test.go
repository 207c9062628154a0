package qrlib_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// operandSizes reach the plain loops and several blocks, tall and wide.
func operandSizes(p place) []size {
	sizes := []size{{0, 2}, {3, 0}, {1, 1}, {3, 3}, {9, 4}, {4, 9}, {150, 70}, {70, 150}}
	if p.fast() {
		sizes = append(sizes, size{301, 301}, size{1100, 130})
	}
	return sizes
}

// eachSize runs a parallel subtest on the hard families in each size.
func eachSize[T qrlib.Float](t *testing.T, p place, test func(t *testing.T, a *qrlib.Batch[T])) {
	t.Helper()
	for _, s := range operandSizes(p) {
		parallel(t, s.String(), func(t *testing.T) {
			hard := hardBatchFor[T](t, p, s)
			test(t, first(hard.Batch, len(hard.specs)))
		})
	}
}

func checkQR[T qrlib.Float](t *testing.T, what string, a, q, r *qrlib.Batch[T], positive bool) {
	t.Helper()
	if report := must(verify.CheckQR(t.Context(), a, q, r))(t); !report.Promise() {
		t.Errorf("%s: %v", what, report)
	}
	for at, x := range r.Data {
		if i, j := at/r.N%r.M, at%r.N; i > j && x != 0 || positive && i == j && x < 0 {
			t.Fatalf("%s: R has %g at (%d, %d)", what, x, i, j)
		}
	}
}

func signOptions(positive bool) []qrlib.Option {
	if positive {
		return []qrlib.Option{qrlib.WithPositiveDiagonal()}
	}
	return nil
}

func TestEveryWayToQAndR(t *testing.T) { inBothTypes(t, everyWayToQ[float32], everyWayToQ[float64]) }

func everyWayToQ[T qrlib.Float](t *testing.T, p place) {
	eachSize(t, p, func(t *testing.T, a *qrlib.Batch[T]) {
		for _, positive := range []bool{false, true} {
			options := p.with(signOptions(positive)...)
			f := must(qrlib.Factor(t.Context(), a, options...))(t)
			checkQR(t, "thin", a, must(f.Q(t.Context()))(t), f.R(), positive)
			full := must(f.FullQ(t.Context()))(t)
			checkQR(t, "full", a, full, f.FullR(), positive)
			q, r, err := qrlib.QR(t.Context(), a, options...)
			succeed(t, err)
			checkQR(t, "QR", a, q, r, positive)
			if q.Shape != shapeOf(a.Batch, a.M, a.K()) || full.Shape != shapeOf(a.Batch, a.M, a.M) || !slices.Equal(r.Data, f.R().Data) {
				t.Errorf("Q is %v and the full Q %v, or the two Rs differ", q.Shape, full.Shape)
			}

			onDeviceQ, onDeviceR := junk[T](t, p, a.Batch, a.M, a.K()), junk[T](t, p, a.Batch, a.K(), a.N)
			succeed(t, newPlan[T](t, p, a.Shape, options...).RunQR(t.Context(), upload(t, p, a), onDeviceQ, onDeviceR))
			checkQR(t, "RunQR", a, must(onDeviceQ.Download())(t), must(onDeviceR.Download())(t), positive)
		}
	})
}

func TestProductsWithQ(t *testing.T) { inBothTypes(t, productsWithQ[float32], productsWithQ[float64]) }

func productsWithQ[T qrlib.Float](t *testing.T, p place) {
	eachSize(t, p, func(t *testing.T, a *qrlib.Batch[T]) {
		a = first(a, 3)
		for columns, positive := range map[int]bool{0: false, 1: false, 5: true, 67: false} {
			f := must(qrlib.Factor(t.Context(), a, p.with(signOptions(positive)...)...))(t)
			q := must(f.FullQ(t.Context()))(t)
			left := gaussian[T](t, shapeOf(a.Batch, a.M, columns), 7)
			right, tolerance := transposed(left), 200*epsilon[T]()
			label := fmt.Sprintf(" with %d columns", columns)
			near(t, "Q·C"+label, must(f.ApplyQ(t.Context(), qrlib.Left, left))(t).Data, times(q, left).Data, tolerance)
			near(t, "Qᵀ·C"+label, must(f.ApplyQT(t.Context(), qrlib.Left, left))(t).Data, times(transposed(q), left).Data, tolerance)
			near(t, "C·Q"+label, must(f.ApplyQ(t.Context(), qrlib.Right, right))(t).Data, times(right, q).Data, tolerance)
			near(t, "C·Qᵀ"+label, must(f.ApplyQT(t.Context(), qrlib.Right, right))(t).Data, times(right, transposed(q)).Data, tolerance)
			if !slices.Equal(left.Data, transposed(right).Data) {
				t.Error("C changed")
			}
		}
	})
}

func TestFactorizationBuiltByHand(t *testing.T) {
	t.Parallel()
	a := gaussian[float64](t, shapeOf(2, 9, 4), 1)
	made := must(qrlib.Factor(t.Context(), a, qrlib.WithDevice(qrlib.CPU())))(t)
	f := qrlib.Factorization[float64]{H: made.H, Tau: made.Tau}
	checkQR(t, "Q and R", a, must(f.Q(t.Context()))(t), f.R(), false)
	near(t, "A⁺A", must(f.Solve(t.Context(), a))(t).X.Data, identity[float64](2, 4).Data, 1e-13)
}

// The reflectors of these families have long runs of equal entries.
func TestQOfStructuredMatricesKeepsThePromise(t *testing.T) {
	onEachPath(t, func(t *testing.T, p place) {
		sizes := []size{{12, 12}, {20, 20}, {21, 21}, {33, 33}, {65, 65}, {100, 100}, {129, 129}, {100, 37}}
		if !p.slow() {
			sizes = append(sizes, size{200, 100}, size{300, 300})
		}
		for _, s := range sizes {
			for _, family := range []matgen.Family{matgen.LowerOnes, matgen.MinIJ, matgen.SecondDifference, matgen.Ones} {
				a, label := must(matgen.Generate[float32](shapeOf(1, s.m, s.n), matgen.Spec{Family: family}))(t), fmt.Sprint(family, " ", s)
				q, r, err := qrlib.QR(t.Context(), a, p.with()...)
				succeed(t, err)
				checkQR(t, label, a, q, r, false)
				f := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
				checkQR(t, label+", full", a, must(f.FullQ(t.Context()))(t), f.FullR(), false)
			}
		}
	})
}
