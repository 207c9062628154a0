package qrlib_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/qrlab/qrlab/qrlib"
)

// These sizes give a system several blocks of a GPU and, in float32, the Gram matrix.
func TestLargeSystemsAgreeWithTheCPU(t *testing.T) {
	p := requireGPU(t)
	parallel(t, "float32", func(t *testing.T) { agreesWithCPU[float32](t, p) })
	parallel(t, "float64", func(t *testing.T) { agreesWithCPU[float64](t, p) })
}

func agreesWithCPU[T qrlib.Float](t *testing.T, p place) {
	type system struct{ batch, m, n, rank, rhs int }
	cases := []system{{1, 300, 258, 256, 2}}
	if p.fast() {
		cases = append(cases, system{1, 900, 700, 700, 70}, system{3, 900, 700, 690, 1}, system{2, 600, 600, 100, 5}, system{2, 300, 550, 250, 3},
			system{1, 400, 1500, 400, 70}, system{1, 90, 3000, 40, 2}, system{300, 200, 130, 120, 1}, system{150, 300, 260, 200, 1})
	}
	for _, c := range cases {
		parallel(t, fmt.Sprintf("%+v", c), func(t *testing.T) {
			a, b := ofRank[T](t, shapeOf(c.batch, c.m, c.n), c.rank), gaussian[T](t, shapeOf(c.batch, c.m, c.rhs), 9)
			if c.rank == a.K() {
				a = gaussian[T](t, a.Shape, 1)
			}
			got, want := must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t), must(qrlib.LeastSquares(t.Context(), a, b, qrlib.WithDevice(qrlib.CPU())))(t)
			if !slices.Equal(got.Rank, slices.Repeat([]int{c.rank}, c.batch)) {
				t.Fatalf("the ranks are %v", got.Rank)
			}
			tolerance := 100 * epsilon[T]() * slices.Max(want.Condition)
			near(t, "X", got.X.Data, want.X.Data, tolerance)
			near(t, "the residuals", append(slices.Concat(got.Residual...), 1), append(slices.Concat(want.Residual...), 1), tolerance)
			if c.rank == a.K() {
				near(t, "the conditions", got.Condition, want.Condition, 0.5)
				return
			}
			// The condition is that of the columns kept, and the back ends need not keep the same ones.
			kept := rearranged(1, c.m, c.rank, func(_, i, j int) T { return a.At(0, i, got.Independent[0][j]) })
			ofKept := must(qrlib.LeastSquares(t.Context(), kept, first(b, 1), qrlib.WithDevice(qrlib.CPU())))(t)
			near(t, "the condition", got.Condition[:1], ofKept.Condition, 0.5)
		})
	}
}

func TestLargePivotOrdersAreLAPACKs(t *testing.T) {
	p, sizes := requireGPU(t), []size{{270, 257}}
	if p.fast() {
		sizes = append(sizes, size{600, 600}, size{300, 580})
	}
	for _, s := range sizes {
		a := inUnits(gaussian[float32](t, shapeOf(1, s.m, s.n), 3), 3)
		want, work := slices.Repeat([]int{-1}, a.N), make([]float64, 64*a.N)
		gonum.Implementation{}.Dgeqp3(a.M, a.N, converted[float64](a).Data, a.N, want, make([]float64, a.K()), work, len(work))
		single := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
		double := must(qrlib.Factor(t.Context(), converted[float64](a), p.with(qrlib.WithPivoting())...))(t)
		if !slices.Equal(single.Perm[0], want) || !slices.Equal(double.Perm[0], want) || single.Rank[0] != a.K() {
			t.Errorf("%v: rank %d; the orders are %v and, in float32, %v; gonum's is %v", s, single.Rank[0], double.Perm[0], single.Perm[0], want)
		}
	}
}
