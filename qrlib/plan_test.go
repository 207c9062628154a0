package qrlib_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
)

func TestPlanRunsAgainAndInPlace(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		shape := shapeOf(3, 70, 41)
		plan, buffer, tau := newPlan[float32](t, p, shape), junk[float32](t, p, 3, 70, 41), junk[float32](t, p, 3, 1, 41)
		if err := plan.Run(t.Context(), buffer, buffer, tau); err == nil {
			t.Error("NaN gave no error")
		}
		if got := must(plan.Status())(t); !slices.Equal(got, slices.Repeat([]qrlib.Status{qrlib.NotFinite}, 3)) {
			t.Errorf("the status of NaN is %v", got)
		}
		for seed := range uint64(2) {
			a := gaussian[float32](t, shape, seed)
			succeed(t, buffer.Upload(a))
			succeed(t, plan.Run(t.Context(), buffer, buffer, tau))
			near(t, "H", must(buffer.Download())(t).Data, must(qrlib.Factor(t.Context(), a, p.with()...))(t).H.Data, 0)
		}
		if got := must(plan.Status())(t); !slices.Equal(got, make([]qrlib.Status, 3)) {
			t.Errorf("the status is %v", got)
		}
	})
}

// framed is a batch inside larger matrices of NaN, one row down and one column in.
type framed struct {
	*qrlib.Buffer[float32]
	inner qrlib.Shape
}

func frame(t *testing.T, p place, a *qrlib.Batch[float32]) framed {
	t.Helper()
	return framed{upload(t, p, rearranged(a.Batch, a.M+2, a.N+3, func(matrix, i, j int) float32 {
		if i < 1 || i > a.M || j < 1 || j > a.N {
			return float32(math.NaN())
		}
		return a.At(matrix, i-1, j-1)
	})), a.Shape}
}

func (f framed) view() qrlib.View {
	outer := f.Shape()
	return qrlib.View{Pointer: f.Pointer() + uintptr(4*(outer.N+1)), MatrixStride: outer.M * outer.N, RowStride: outer.N}
}

// contents also checks that the frame is as it was.
func (f framed) contents(t *testing.T) *qrlib.Batch[float32] {
	t.Helper()
	outer := must(f.Download())(t)
	inner := rearranged(f.inner.Batch, f.inner.M, f.inner.N, func(matrix, i, j int) float32 { return outer.At(matrix, i+1, j+1) })
	if numbers := len(slices.DeleteFunc(outer.Data, func(x float32) bool { return x != x })); numbers != len(inner.Data) {
		t.Errorf("%d entries are numbers, want %d", numbers, len(inner.Data))
	}
	return inner
}

func TestEnqueueOnACallersStridesAndStream(t *testing.T) {
	t.Parallel()
	// The last three take Cholesky panels, which write by sectors. Odd strides start rows everywhere within those.
	for _, s := range []size{{9, 4}, {150, 70}, {40, 90}, {900, 62}, {420, 134}, {420, 141}} {
		parallel(t, "cuda/"+s.String(), func(t *testing.T) {
			p, gpu := requireGPU(t), gputest.Require(t)
			stream := must(gpu.NewStream())(t)
			t.Cleanup(func() { succeed(t, gpu.DestroyStream(stream)) })
			a, b := gaussian[float32](t, shapeOf(3, s.m, s.n), 1), gaussian[float32](t, shapeOf(3, s.m, 2), 2)
			output := func(m, n int) framed { return frame(t, p, qrlib.NewBatch[float32](3, m, n)) }
			onA, h, tau, q, r, x := frame(t, p, a), output(s.m, s.n), output(1, a.K()), output(s.m, a.K()), output(a.K(), s.n), output(s.n, 2)

			plan, solver := newPlan[float32](t, p, a.Shape), must(qrlib.NewSolvePlan[float32](p.device, a.Shape, 2))(t)
			defer solver.Close()
			succeed(t, plan.Enqueue(onA.view(), h.view(), tau.view(), uintptr(stream)))
			succeed(t, plan.EnqueueQR(onA.view(), q.view(), r.view(), uintptr(stream)))
			succeed(t, solver.Enqueue(onA.view(), frame(t, p, b).view(), x.view(), uintptr(stream)))
			if status, report := must(plan.Status())(t), must(solver.Report())(t); slices.Max(status) != qrlib.OK || slices.Min(report.Rank) != a.K() {
				t.Errorf("the status is %v, and the ranks are %v", status, report.Rank)
			}
			want := must(qrlib.Factor(t.Context(), a, p.with()...))(t)
			near(t, "H", h.contents(t).Data, want.H.Data, 1e-4)
			near(t, "tau", tau.contents(t).Data, want.Tau.Data, 1e-4)
			checkQR(t, "Q and R", onA.contents(t), q.contents(t), r.contents(t), false)
			near(t, "X", x.contents(t).Data, must(want.Solve(t.Context(), b))(t).X.Data, 1e-4)

			narrow := h.view()
			narrow.RowStride = s.n - 1
			refused(t, plan.Enqueue(onA.view(), narrow, tau.view(), 0), nil, "row stride")
			refused(t, plan.Run(t.Context(), upload(t, place{device: qrlib.CPU()}, a), nil, nil), qrlib.ErrShape, "cpu", "cuda:0")
		})
	}
}

func TestProfile(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		const batch, m, n = 2, 200, 96
		for _, variant := range []qrlib.Variant{qrlib.AutoVariant, qrlib.CompactWY, qrlib.Recursive} {
			plan := newPlan[float32](t, p, shapeOf(batch, m, n), qrlib.WithVariant(variant), qrlib.WithPrecision(qrlib.FP16x3))
			profile := must(plan.Profile(t.Context(), upload(t, p, gaussian[float32](t, plan.Shape(), 1))))(t)
			var flops float64
			for _, s := range profile.Steps {
				if s.Kind == qrlib.StepPanel || s.Kind == qrlib.StepUpdate || s.Kind == qrlib.StepSweep {
					flops += s.Flops
				}
				if s.Time < 0 || !(s.Bytes > 0) {
					t.Errorf("%s has a step %+v", variant, s)
				}
			}
			near(t, string(variant)+"'s flops", []float64{flops}, []float64{batch * 2 * n * n * (m - n/3)}, 1e-9)
			if text := profile.String(); len(profile.Steps) != len(plan.Steps()) || profile.Total() <= 0 || strings.Count(text, "\n") != len(plan.Steps())+1 {
				t.Errorf("the profile of %d steps is\n%s", len(plan.Steps()), text)
			}
		}
	})
}

// hostCalls are the calls that take a batch through a device in chunks. Each
// returns a result that depends on all of its work.
func hostCalls(a, b *qrlib.Batch[float32]) map[string]func(context.Context, ...qrlib.Option) (*qrlib.Batch[float32], error) {
	type result = *qrlib.Batch[float32]
	return map[string]func(context.Context, ...qrlib.Option) (result, error){
		"Factor": func(ctx context.Context, options ...qrlib.Option) (result, error) {
			f, err := qrlib.Factor(ctx, a, options...)
			return f.R(), err
		},
		"pivoted Q": func(ctx context.Context, options ...qrlib.Option) (result, error) {
			f, err := qrlib.Factor(ctx, a, append(options, qrlib.WithPivoting())...)
			if err != nil {
				return nil, err
			}
			return f.Q(ctx)
		},
		"QR": func(ctx context.Context, options ...qrlib.Option) (result, error) {
			q, _, err := qrlib.QR(ctx, a, options...)
			return q, err
		},
		"LeastSquares": func(ctx context.Context, options ...qrlib.Option) (result, error) {
			s, err := qrlib.LeastSquares(ctx, a, b, options...)
			if err != nil {
				return nil, err
			}
			return s.X, nil
		},
	}
}

func TestChunksProgressAndCancellation(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		count, limit := 4501, qrlib.WithThreads(1)
		if p.device.IsGPU() {
			count, limit = 101, qrlib.WithMemoryLimit(300<<10)
		}
		a, b := gaussian[float32](t, shapeOf(count, 64, 16), 1), gaussian[float32](t, shapeOf(count, 64, 1), 2)
		for name, call := range hostCalls(a, b) {
			parallel(t, name, func(t *testing.T) {
				var reports []int
				chunked := must(call(t.Context(), p.with(limit, qrlib.WithProgress(func(done, total int) {
					if reports = append(reports, done); total != count {
						t.Errorf("the total is %d", total)
					}
				}))...))(t)
				near(t, "the result in chunks", chunked.Data, must(call(t.Context(), p.with()...))(t).Data, 1e-5)
				if len(reports) < 3 || !slices.IsSorted(reports) || reports[len(reports)-1] != count {
					t.Errorf("the reports are %v", reports)
				}

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				for range 2 { // cancelled on the way, then from the start
					if result, err := call(ctx, p.with(limit, qrlib.WithProgress(func(int, int) { cancel() }))...); result != nil || !errors.Is(err, context.Canceled) {
						t.Errorf("a cancelled call gives %v", err)
					}
				}
				if p.device.IsGPU() {
					refused(t, errorOf(call(t.Context(), p.with(qrlib.WithMemoryLimit(100))...)), qrlib.ErrOutOfMemory, "limit")
				}
			})
		}
	})
}
