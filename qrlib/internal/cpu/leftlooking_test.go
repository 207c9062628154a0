package cpu

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func leftLookingPlan[T Float](t *testing.T, shape schedule.Shape, threads int) *Plan[T] {
	t.Helper()
	plan := mustPlan[T](t, shape, schedule.Options{}, threads, Config{})
	if method := plan.schedule.Steps[0].Method; method != schedule.LeftLookingMethod {
		t.Fatalf("%v starts with method %q", shape, method)
	}
	return plan
}

// soil fills the pooled buffers with NaN, so that reading what was never written shows.
func soil[T Float](shape schedule.Shape) {
	layout := layoutOf[T](shape)
	for range 2 {
		f := dense.Take[frame[T]]()
		defer dense.Release(f)
		for _, buffer := range [][]T{f.vBuffer.Slice(layout.size()), f.panelBuffer.Slice(layout.rows * layout.line)} {
			for i := range buffer {
				buffer[i] = T(math.NaN())
			}
		}
	}
}

func TestLeftLookingAtEveryEdge(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		testEdges[float32](t)
		testEdges[float64](t)
	})
}

// The shapes end at every place in a line, both ways, and around a run of the sums.
func testEdges[T Float](t *testing.T) {
	t.Helper()
	shapes := []schedule.Shape{shapeOf(2, 1, 2400), shapeOf(2, 1024, 1), shapeOf(2, 128, 33), shapeOf(2, 257, 40)}
	for rest := range 16 {
		shapes = append(shapes, shapeOf(2, 49+rest, 49+rest), shapeOf(2, 129+rest, 17+rest*5%16), shapeOf(2, 9+rest, 270-rest*3))
	}
	for _, shape := range shapes {
		soil[T](shape)
		a := gaussian[T](shape)
		got, want := mustRun(t, leftLookingPlan[T](t, shape, 1), a), mustFactor(t, shape, schedule.Options{Variant: schedule.Unblocked}, a)
		if e, d := worstError(shape, got), max(distance(got.h, want.h), distance(got.tau, want.tau)); !(e <= tolerance[T]()/5 && d <= 100*tolerance[T]()) {
			t.Errorf("%T %v: error %.2g, and %.2g from unblocked", T(0), shape, e, d)
		}
	}
}

func TestLeftLookingScalesEachColumn(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		testColumnScales[float32](t, -149, 118)
		testColumnScales[float64](t, -1074, 1014)
	})
}

// Columns of small integers are exact at any power of two, from subnormal to huge.
// The reflectors must then be the same bit for bit, and R must be rounded once.
func testColumnScales[T Float](t *testing.T, lowest, highest int) {
	t.Helper()
	shape, random := shapeOf(1, 70, 45), rand.New(rand.NewPCG(3, 4))
	exponent := func(j int) int { return []int{lowest, highest, 0, lowest + 20, -40, highest - 20, lowest + 40}[j%7] }
	a := filled[T](shape, func(int, int) float64 { return float64(random.IntN(127) - 63) })
	plan := leftLookingPlan[T](t, shape, 1)
	plain := mustRun(t, plan, a)
	got := mustRun(t, plan, filled[T](shape, func(i, j int) float64 { return math.Ldexp(float64(a[i*shape.N+j]), exponent(j)) }))
	want := filled[T](shape, func(i, j int) float64 {
		if i > j {
			return float64(plain.h[i*shape.N+j])
		}
		return math.Ldexp(float64(plain.h[i*shape.N+j]), exponent(j))
	})
	if !slices.Equal(got.h, want) || !slices.Equal(got.tau, plain.tau) || got.status[0] != schedule.OK {
		t.Errorf("%T: H differs by %g, tau by %g, and the status is %v", T(0), distance(got.h, want), distance(got.tau, plain.tau), got.status)
	}
}

func TestLeftLookingThreadsAgreeOnEveryOutcome(t *testing.T) {
	for _, shape := range []schedule.Shape{shapeOf(1, 400, 390), shapeOf(1, 70, 2000)} {
		for _, c := range []struct {
			column int
			value  float64
			want   schedule.Status
		}{
			{0, 1, schedule.OK}, {0, math.NaN(), schedule.NotFinite}, {200, math.Inf(1), schedule.NotFinite},
			{shape.N - 1, math.NaN(), schedule.NotFinite}, {20, 3e38, schedule.Overflow},
		} {
			a := gaussian[float32](shape)
			for i := range shape.M {
				a[i*shape.N+c.column] = float32(c.value)
			}
			one := mustRun(t, leftLookingPlan[float32](t, shape, 1), a)
			soil[float32](shape)
			many := mustRun(t, leftLookingPlan[float32](t, shape, 5), a)
			same := slices.EqualFunc(one.h, many.h, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
			if one.status[0] != c.want || many.status[0] != c.want || !same {
				t.Errorf("%v with %g in column %d: status %v and %v, same bits %t", shape, c.value, c.column, one.status, many.status, same)
			}
		}
	}
}

// countdown is a context that is cancelled after it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestLeftLookingCancellationFreesWaitingThreads(t *testing.T) {
	shape := shapeOf(1, 400, 400)
	plan, a := leftLookingPlan[float32](t, shape, 4), gaussian[float32](shape)
	for _, polls := range []int64{1, 5, 30, 100} {
		ctx, b := &countdown{Context: t.Context()}, outputs[float32](shape)
		ctx.left.Store(polls)
		err := plan.Run(ctx, a, b.h, b.tau, b.status)
		if last := float64(b.h[len(b.h)-1]); !errors.Is(err, context.Canceled) || !math.IsNaN(last) {
			t.Errorf("after %d polls: got %v, and the last entry is %g", polls, err, last)
		}
	}
}
