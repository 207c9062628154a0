package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

var bothWays = []qrlib.Transpose{qrlib.NoTrans, qrlib.Trans}

func op[T qrlib.Float](trans qrlib.Transpose, a *qrlib.Batch[T]) *qrlib.Batch[T] {
	if trans {
		return transposed(a)
	}
	return a
}

// eachSideAndWay calls test with a product that puts op(F) on that side of X.
func eachSideAndWay(test func(side qrlib.Side, trans qrlib.Transpose, product func(f, x *qrlib.Batch[float64]) *qrlib.Batch[float64])) {
	for _, trans := range bothWays {
		test(qrlib.Left, trans, func(f, x *qrlib.Batch[float64]) *qrlib.Batch[float64] { return times(op(trans, f), x) })
		test(qrlib.Right, trans, func(f, x *qrlib.Batch[float64]) *qrlib.Batch[float64] { return times(x, op(trans, f)) })
	}
}

func TestMultiply(t *testing.T) { inBothTypes(t, testMultiply[float32], testMultiply[float64]) }

func testMultiply[T qrlib.Float](t *testing.T, p place) {
	for _, size := range [][4]int{{3, 1, 1, 1}, {2, 37, 5, 70}, {2, 3, 700, 4}, {140, 2, 300, 3}, {1, 5, 9001, 3}, {2, 4, 0, 3}, {2, 0, 4, 3}, {2, 4, 3, 0}, {0, 2, 2, 2}} {
		left, right := gaussian[T](t, shapeOf(size[0], size[1], size[2]), 1), gaussian[T](t, shapeOf(size[0], size[2], size[3]), 2)
		for i := range 4 {
			transA, transB := bothWays[i/2], bothWays[i%2]
			a, b, label := op(transA, left), op(transB, right), fmt.Sprint(size, transA, transB)
			product := must(qrlib.Multiply(t.Context(), transA, transB, a, b, p.with()...))(t)
			near(t, label, product.Data, times(left, right).Data, 100*epsilon[T]())

			plan := must(qrlib.NewMultiplyPlan[T](p.device, transA, transB, a.Shape, b.Shape, p.with()...))(t)
			x := junk[T](t, p, size[0], size[1], size[3])
			succeed(t, errors.Join(plan.Run(t.Context(), upload(t, p, a), upload(t, p, b), x), plan.Close()))
			if got := must(x.Download())(t); got.Shape != product.Shape || !sameBits(got.Data, product.Data) {
				t.Errorf("%s: the plan and the call differ", label)
			}
		}
	}
}

// Equal terms are the worst case of a running sum: each addition errs the same way.
func TestLongFloat32SumsStayAccurate(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		for _, terms := range []int{8192, 100_000} {
			row := rearranged(1, 2, terms, func(_, _, _ int) float32 { return 1.1 })
			for i := range 4 {
				transA, transB := bothWays[i/2], bothWays[i%2]
				product := must(qrlib.Multiply(t.Context(), transA, transB, op(transA, row), op(!transB, row), p.with()...))(t)
				near(t, fmt.Sprint(terms, transA, transB), product.Data, times(row, transposed(row)).Data, 5e-6)
			}
		}
	})
}

func TestSolveTriangular(t *testing.T) {
	inBothTypes(t, testSolveTriangular[float32], testSolveTriangular[float64])
}

func testSolveTriangular[T qrlib.Float](t *testing.T, p place) {
	sizes := [][3]int{{1, 1, 1}, {9, 7, 200}, {33, 33, 1}, {110, 101, 37}, {3, 0, 2}, {3, 3, 0}}
	if !p.slow() {
		sizes = append(sizes, [3]int{700, 700, 3})
	}
	for _, size := range sizes {
		m, n, count := size[0], size[1], size[2]
		triangle := must(qrlib.Factor(t.Context(), gaussian[T](t, shapeOf(2, 3*n, n), 1), qrlib.WithDevice(qrlib.CPU())))(t).R()
		r := rearranged(2, m, n, func(matrix, i, j int) T {
			if i > j {
				return T(math.NaN()) // which must not be read
			}
			return triangle.At(matrix, i, j)
		})
		eachSideAndWay(func(side qrlib.Side, trans qrlib.Transpose, product func(f, x *qrlib.Batch[float64]) *qrlib.Batch[float64]) {
			b, label := op(side == qrlib.Right, gaussian[T](t, shapeOf(2, n, count), 2)), fmt.Sprint(size, side, trans)
			x := must(qrlib.SolveTriangular(t.Context(), side, trans, r, b, p.with()...))(t)
			near(t, label, product(converted[float64](triangle), converted[float64](x)).Data, b.Data, 30*epsilon[T]())

			plan := must(qrlib.NewTriangularPlan[T](p.device, side, trans, r.Shape, b.Shape, p.with()...))(t)
			inPlace := upload(t, p, b)
			succeed(t, errors.Join(plan.Run(t.Context(), upload(t, p, r), inPlace, inPlace), plan.Close()))
			if !sameBits(must(inPlace.Download())(t).Data, x.Data) {
				t.Errorf("%s: the plan and the call differ", label)
			}
		})
	}
}

func TestApplyQPlan(t *testing.T) { inBothTypes(t, testApplyQPlan[float32], testApplyQPlan[float64]) }

func testApplyQPlan[T qrlib.Float](t *testing.T, p place) {
	for _, shape := range []qrlib.Shape{shapeOf(2, 75, 70), shapeOf(3, 4, 9), shapeOf(2, 4, 0)} {
		f := must(qrlib.Factor(t.Context(), gaussian[T](t, shape, 1), qrlib.WithDevice(qrlib.CPU())))(t)
		q, h, tau := converted[float64](must(f.FullQ(t.Context()))(t)), upload(t, p, f.H), upload(t, p, f.Tau)
		eachSideAndWay(func(side qrlib.Side, trans qrlib.Transpose, product func(f, x *qrlib.Batch[float64]) *qrlib.Batch[float64]) {
			c := op(side == qrlib.Right, gaussian[T](t, shapeOf(shape.Batch, shape.M, 5), 2))
			plan := must(qrlib.NewApplyQPlan[T](p.device, side, trans, shape, c.Shape, p.with()...))(t)
			x := junk[T](t, p, c.Batch, c.M, c.N)
			succeed(t, errors.Join(plan.Run(t.Context(), h, tau, upload(t, p, c), x), plan.Close()))
			near(t, fmt.Sprint(shape, side, trans), must(x.Download())(t).Data, product(q, converted[float64](c)).Data, 50*epsilon[T]())
		})
	}
}

// Blocks of one larger matrix, as a caller's views give them.
func TestAlgebraOnViews(t *testing.T) {
	p := requireGPU(t)
	whole := matrices[float32](2, 5, 2, 1, 4, 0, -1, 7, 4, 8, 0, -1)
	buffer := upload(t, p, whole)
	at := func(column uintptr) qrlib.View { return qrlib.View{Pointer: buffer.Pointer() + 4*column, RowStride: 5} }
	solve := must(qrlib.NewTriangularPlan[float32](p.device, qrlib.Left, qrlib.NoTrans, shapeOf(1, 2, 2), shapeOf(1, 2, 1)))(t)
	multiply := must(qrlib.NewMultiplyPlan[float32](p.device, qrlib.Trans, qrlib.NoTrans, shapeOf(1, 2, 2), shapeOf(1, 2, 1)))(t)
	succeed(t, errors.Join(solve.Enqueue(at(0), at(2), at(2), 0), multiply.Enqueue(at(0), at(2), at(3), 0), solve.Close(), multiply.Close()))
	near(t, "the whole", must(buffer.Download())(t).Data, []float32{2, 1, 1, 16, -1, 7, 4, 2, 9, -1}, 0)
}

func TestAlgebraNamesTheMatricesThatFail(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		nan, inf := float32(math.NaN()), float32(math.Inf(1))
		r := matrices(2, 2,
			1, 2, nan, 3,
			1, nan, 0, 3,
			1, 2, 0, 0,
			1e-30, 2, nan, 3,
			inf, 2, 0, 3,
			1, 2, 0, 3)
		b := rearranged(6, 2, 2, func(_, _, _ int) float32 { return 3e20 })
		b.Set(5, 1, 1, inf)
		for _, side := range []qrlib.Side{qrlib.Left, qrlib.Right} {
			x, err := qrlib.SolveTriangular(t.Context(), side, qrlib.NoTrans, r, b, p.with()...)
			bad, _ := errors.AsType[*qrlib.MatrixError](err)
			if bad == nil || fmt.Sprint(bad.NotFinite, bad.Singular, bad.Overflow) != "[1 4 5] [2] [3]" || math.IsNaN(float64(x.Data[0])) {
				t.Errorf("side %d: %v", side, err)
			}
		}
		a := matrices(1, 2, 1, 2, nan, 2, 1e30, 2, 1, 2, 1, 2, 1, 2)
		plan := must(qrlib.NewMultiplyPlan[float32](p.device, qrlib.NoTrans, qrlib.NoTrans, a.Shape, b.Shape))(t)
		defer plan.Close()
		err := plan.Run(t.Context(), upload(t, p, a), upload(t, p, b), junk[float32](t, p, 6, 1, 2))
		want := []qrlib.Status{qrlib.OK, qrlib.NotFinite, qrlib.Overflow, qrlib.OK, qrlib.OK, qrlib.NotFinite}
		if status := must(plan.Status())(t); err == nil || !slices.Equal(status, want) {
			t.Errorf("the product has the status %v, and the error %v", status, err)
		}
	})
}

func second[V any](_ V, err error) error { return err }

func TestAlgebraRefusals(t *testing.T) {
	t.Parallel()
	ctx, cpu, left, plain := t.Context(), qrlib.CPU(), qrlib.Left, qrlib.NoTrans
	batch := qrlib.NewBatch[float64]
	plan := must(qrlib.NewMultiplyPlan[float64](cpu, plain, plain, shapeOf(1, 2, 2), shapeOf(1, 2, 2)))(t)
	defer plan.Close()
	square := upload(t, place{device: cpu}, batch(1, 2, 2))
	for cause, err := range map[string]error{
		"Aᵀ has 2 columns and B has 3 rows": second(qrlib.Multiply(ctx, qrlib.Trans, plain, batch(1, 2, 3), batch(1, 3, 4))),
		"as many matrices":                  second(qrlib.Multiply(ctx, plain, plain, batch(2, 2, 3), batch(1, 3, 4))),
		"B: bad shape: the batch is nil":    second(qrlib.Multiply(ctx, plain, plain, batch(2, 2, 3), nil)),
		"this machine can hold":             second(qrlib.Multiply(ctx, plain, plain, batch(1, 1<<24, 0), batch(1, 0, 1<<24))),
		"square or tall":                    second(qrlib.SolveTriangular(ctx, left, plain, batch(1, 2, 3), batch(1, 2, 1))),
		"each of 3 rows":                    second(qrlib.SolveTriangular(ctx, left, plain, batch(1, 4, 3), batch(1, 4, 1))),
		"each of 3 columns":                 second(qrlib.NewTriangularPlan[float64](cpu, qrlib.Right, plain, shapeOf(1, 3, 3), shapeOf(1, 3, 1))),
		"each of 4 rows":                    second(qrlib.NewApplyQPlan[float64](cpu, left, plain, shapeOf(1, 4, 3), shapeOf(1, 3, 1))),
		"negative":                          second(qrlib.NewApplyQPlan[float64](cpu, left, plain, shapeOf(1, 4, 3), shapeOf(1, 4, -1))),
		"same memory":                       plan.Run(ctx, square, square, square),
	} {
		if !errors.Is(err, qrlib.ErrShape) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
	var none *qrlib.TriangularPlan[float64]
	if none.Run(ctx, square, square, square) == nil || none.Close() != nil || len(none.Schedule().Steps) > 0 {
		t.Error("a nil plan runs, fails to close, or has steps")
	}
}
