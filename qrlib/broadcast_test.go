package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

// repeated has count copies of a batch's one matrix. A longer batch stays as it is.
func repeated[T qrlib.Float](a *qrlib.Batch[T], count int) *qrlib.Batch[T] {
	if a.Batch != 1 {
		return a
	}
	return &qrlib.Batch[T]{Shape: shapeOf(count, a.M, a.N), Data: slices.Repeat(a.Data, count)}
}

func TestBroadcastingIsRepeating(t *testing.T) {
	inBothTypes(t, broadcastingIsRepeating[float32], broadcastingIsRepeating[float64])
}

func broadcastingIsRepeating[T qrlib.Float](t *testing.T, p place) {
	const count = 4
	for _, c := range []struct{ m, n, rank, rhs int }{{12, 5, 5, 1}, {12, 5, 3, 2}, {4, 9, 4, 3}} {
		for _, batches := range [][2]int{{1, count}, {count, 1}} {
			a, b := ofRank[T](t, shapeOf(batches[0], c.m, c.n), c.rank), gaussian[T](t, shapeOf(batches[1], c.m, c.rhs), 7)
			want := must(qrlib.LeastSquares(t.Context(), repeated(a, count), repeated(b, count), p.with()...))(t)
			f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithPivoting())...))(t)
			for name, got := range map[string]*qrlib.Solution[T]{
				"LeastSquares": must(qrlib.LeastSquares(t.Context(), a, b, p.with()...))(t), "Solve": must(f.Solve(t.Context(), b))(t),
			} {
				label, tolerance := fmt.Sprint(name, " of ", a.Shape, " and ", b.Shape), 100*slices.Max(want.Condition)*epsilon[T]()
				near(t, label+": x", got.X.Data, want.X.Data, tolerance)
				near(t, label+": residuals", append(slices.Concat(got.Residual...), 1), append(slices.Concat(want.Residual...), 1), tolerance)
				if got.X.Shape != want.X.Shape || !slices.Equal(got.Rank, want.Rank) || fmt.Sprint(got.Warnings) != fmt.Sprint(want.Warnings) {
					t.Errorf("%s: X is %v, with\n%v\nwant\n%v", label, got.X.Shape, got.Report, want.Report)
				}
				if last := got.Independent[count-1]; c.m > c.n && len(last) != c.rank {
					t.Errorf("%s: the last system's independent columns are %v", label, last)
				}
			}
		}
	}
}

func TestOneDesignForManyResponses(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		count := 5000
		if p.slow() {
			count = 40
		}
		a, x := gaussian[float64](t, shapeOf(1, 60, 5), 1), gaussian[float64](t, shapeOf(count, 5, 1), 2)
		b := times(repeated(a, count), x)
		solve := func(options ...qrlib.Option) (solves int) { // each reports its progress once
			progress := qrlib.WithProgress(func(_, total int) {
				if solves++; total != count {
					t.Errorf("the progress is out of %d", total)
				}
			})
			near(t, "x", must(qrlib.LeastSquares(t.Context(), a, b, p.with(append(options, progress)...)...))(t).X.Data, x.Data, 1e-14)
			return solves
		}
		if solves := solve(); solves != 1 {
			t.Errorf("A was factored %d times", solves)
		}
		if p.fast() && solve(qrlib.WithMemoryLimit(int64(8*len(b.Data)))) < 2 {
			t.Error("B went through whole, in no more memory than itself")
		}
		if none := must(qrlib.LeastSquares(t.Context(), a, first(b, 0), p.with()...))(t); none.X.Shape != shapeOf(0, 5, 1) {
			t.Errorf("X for no responses is %v", none.X.Shape)
		}
	})
}

func TestOneBadResponseSparesTheOthers(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a, b := matrices[float32](2, 1, 0.25, 0.25), matrices(2, 1, 1, 1, float32(math.NaN()), 1, 2, 2, 3e38, 3e38, 3, 3)
		s, err := qrlib.LeastSquares(t.Context(), a, b, p.with()...)
		bad, ok := errors.AsType[*qrlib.MatrixError](err)
		if !ok || !slices.Equal(bad.NotFinite, []int{1}) || !slices.Equal(bad.Overflow, []int{3}) {
			t.Fatalf("the error is %v", err)
		}
		x := s.X.Data
		near(t, "x", []float32{x[0], x[2], x[4]}, []float64{4, 8, 12}, sixDigits)
		if !math.IsNaN(float64(x[1])) || !math.IsNaN(float64(x[3])) || !slices.Equal(s.Rank, []int{1, 0, 1, 0, 1}) {
			t.Errorf("x is %v, and the ranks are %v", x, s.Rank)
		}
		a.Data[0] = float32(math.Inf(1))
		_, err = qrlib.LeastSquares(t.Context(), a, b, p.with()...)
		if bad, ok := errors.AsType[*qrlib.MatrixError](err); !ok || len(bad.NotFinite) != b.Batch {
			t.Errorf("with a bad A the error is %v", err)
		}
		refused(t, errorOf(qrlib.LeastSquares(t.Context(), first(b, 2), b, p.with()...)), qrlib.ErrShape, "as many matrices", "2×2×1", "5×2×1")
	})
}
