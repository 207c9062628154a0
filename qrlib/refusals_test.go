package qrlib_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func errorOf[V any](_ V, err error) error { return err }

func refused(t *testing.T, err, kind error, mentions ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Errorf("got %v, want an error of the kind %v", err, kind)
		return
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not mention %q", err, text)
		}
	}
}

func TestMalformedBatchesAreRefusedEverywhere(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		ctx, good := t.Context(), identity[float32](1, 2)
		f := must(qrlib.Factor(ctx, good, p.with()...))(t)
		for cause, bad := range map[string]*qrlib.Batch[float32]{
			"nil":               nil,
			"negative":          qrlib.NewBatch[float32](1, -2, -2),
			"too many elements": qrlib.NewBatch[float32](1<<30, 1<<30, 1<<30),
			"can hold":          qrlib.NewBatch[float32](1<<20, 1<<15, 1<<15),
			"the data has 3":    {Shape: good.Shape, Data: make([]float32, 3)},
		} {
			_, _, errQR := qrlib.QR(ctx, bad, p.with()...)
			_, _, errMixed := qrlib.QRMixed(ctx, []*qrlib.Batch[float32]{good, bad}, p.with()...)
			byHand := qrlib.Factorization[float32]{H: bad, Tau: f.Tau}
			for _, err := range []error{
				bad.Validate(), errQR, errMixed, errorOf(qrlib.Factor(ctx, bad, p.with()...)),
				errorOf(qrlib.FactorMixed(ctx, []*qrlib.Batch[float32]{bad}, p.with()...)),
				errorOf(qrlib.LeastSquares(ctx, bad, good, p.with()...)), errorOf(qrlib.LeastSquares(ctx, good, bad, p.with()...)),
				errorOf(f.Solve(ctx, bad)), errorOf(f.ApplyQ(ctx, qrlib.Left, bad)), errorOf(byHand.Q(ctx)), upload(t, p, good).Upload(bad),
			} {
				refused(t, err, qrlib.ErrShape, cause)
			}
			if byHand.R() != nil || !strings.Contains(bad.String(), cause) {
				t.Errorf("%s: R is %v, and it prints as %q", cause, byHand.R(), bad)
			}
		}
	})
}

func TestShapesBeyondMemoryAreRefused(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		ctx := t.Context()
		for _, shape := range []qrlib.Shape{shapeOf(-1, 2, 2), shapeOf(math.MaxInt, 2, 2), shapeOf(1, 1<<27, 1<<27), shapeOf(1<<45, 0, 0)} {
			refused(t, errorOf(qrlib.NewPlan[float32](p.device, shape)), qrlib.ErrShape)
			refused(t, errorOf(qrlib.NewSolvePlan[float32](p.device, shape, 1)), qrlib.ErrShape)
		}
		refused(t, errorOf(qrlib.NewSolvePlan[float32](p.device, shapeOf(1, 2, 2), -1)), qrlib.ErrShape)
		refused(t, errorOf(qrlib.NewBuffer[float32](p.device, shapeOf(1<<20, 1<<15, 1<<15))), nil, "1048576×32768×32768")
		// Empty batches hold nothing, yet their results can be of any size.
		refused(t, errorOf(qrlib.Factor(ctx, qrlib.NewBatch[float32](1<<45, 0, 0), p.with()...)), qrlib.ErrShape)
		refused(t, errorOf(qrlib.Factor(ctx, qrlib.NewBatch[float32](1<<15, 0, 1<<30), p.with(qrlib.WithPivoting())...)), qrlib.ErrShape)
		wide := qrlib.NewBatch[float32](1, 0, 1<<25)
		refused(t, errorOf(qrlib.LeastSquares(ctx, wide, wide, p.with()...)), qrlib.ErrShape)
		tall := must(qrlib.Factor(ctx, qrlib.NewBatch[float32](1, 1<<24, 0), p.with()...))(t)
		refused(t, errorOf(tall.FullQ(ctx)), qrlib.ErrShape, "forming Q")
	})
}

func TestMismatchesNameBothShapes(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		ctx, a := t.Context(), qrlib.NewBatch[float32](2, 5, 3)
		f, plan := must(qrlib.Factor(ctx, a, p.with()...))(t), newPlan[float32](t, p, a.Shape)
		for _, other := range []*qrlib.Batch[float32]{qrlib.NewBatch[float32](2, 3, 4), qrlib.NewBatch[float32](3, 5, 5)} {
			for _, err := range []error{
				errorOf(qrlib.LeastSquares(ctx, a, other, p.with()...)), errorOf(f.Solve(ctx, other)),
				errorOf(f.ApplyQ(ctx, qrlib.Left, other)), errorOf(f.ApplyQT(ctx, qrlib.Right, other)),
				errorOf((&qrlib.Factorization[float32]{H: a, Tau: other}).Q(ctx)),
				upload(t, p, a).Upload(other), upload(t, p, a).DownloadTo(other),
				plan.Run(ctx, upload(t, p, a), upload(t, p, other), upload(t, p, f.Tau)), errorOf(plan.Profile(ctx, upload(t, p, other))),
			} {
				refused(t, err, qrlib.ErrShape, "2×5×3", other.Shape.String())
			}
		}
		f.Perm = [][]int{{0, 1, 2}, {0, 1, 3}}
		refused(t, errorOf(f.Solve(ctx, a)), qrlib.ErrShape, "Perm")
	})
}

func TestBadOptions(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		ctx, a := t.Context(), identity[float32](1, 2)
		for mention, option := range map[string]qrlib.Option{
			"two-level": qrlib.WithVariant("quick"), "bf16x3": qrlib.WithPrecision(qrlib.FP64), "doubling": qrlib.WithTBuilder("larft"),
			"width 129": qrlib.WithWidth(129), "inner width -1": qrlib.WithInnerWidth(-1), "NaN": qrlib.WithDeflation(math.NaN()),
			"thread count -1": qrlib.WithThreads(-1), "over 4096": qrlib.WithThreads(math.MaxInt),
			"memory limit": qrlib.WithMemoryLimit(-1), "rank tolerance": qrlib.WithRankTolerance(1),
		} {
			refused(t, errorOf(qrlib.Factor(ctx, a, p.with(option)...)), qrlib.ErrOption, mention)
			refused(t, errorOf(qrlib.LeastSquares(ctx, a, a, p.with(option)...)), qrlib.ErrOption, mention)
			refused(t, errorOf(qrlib.NewPlan[float32](p.device, a.Shape, option)), qrlib.ErrOption, mention)
			refused(t, errorOf(qrlib.Describe[float32]("h100", a.Shape, option)), qrlib.ErrOption, mention)
		}
		refused(t, errorOf(qrlib.Factor(ctx, identity[float64](1, 2), p.with(qrlib.WithPrecision(qrlib.TF32))...)), qrlib.ErrOption, "float64")
		refused(t, errorOf(qrlib.NewPlan[float32](p.device, a.Shape, qrlib.WithPivoting())), qrlib.ErrOption, "Factor")
		_, _, err := qrlib.QR(ctx, a, p.with(qrlib.WithPivoting())...)
		refused(t, err, qrlib.ErrOption, "Factor")
		refused(t, errorOf(must(qrlib.Factor(ctx, a, p.with()...))(t).ApplyQ(ctx, 2, a)), qrlib.ErrOption, "side")
	})
}

func TestNilAndClosedThingsGiveErrors(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		ctx, a := t.Context(), identity[float32](1, 1)
		open, view := upload(t, p, a), qrlib.View{}
		plan, solver := newPlan[float32](t, p, a.Shape), must(qrlib.NewSolvePlan[float32](p.device, a.Shape, 1))(t)
		refused(t, errorOf(plan.Status()), nil, "not run")
		refused(t, errorOf(solver.Report()), nil, "not run")
		refused(t, plan.Run(ctx, open, open, open), qrlib.ErrShape, "same memory")

		closed := upload(t, p, a)
		succeed(t, closed.Close())
		for kind, b := range map[error]*qrlib.Buffer[float32]{qrlib.ErrShape: nil, qrlib.ErrClosed: closed} {
			for _, err := range []error{b.Upload(a), errorOf(b.Download()), plan.Run(ctx, open, open, b), errorOf(solver.Run(ctx, b, open, open))} {
				refused(t, err, kind, "buffer")
			}
			refused(t, plan.Enqueue(b.View(), view, view, 0), qrlib.ErrShape, "null")
			succeed(t, b.Close())
		}

		succeed(t, errors.Join(plan.Close(), solver.Close()))
		for _, gone := range []*qrlib.Plan[float32]{nil, {}, plan} {
			for _, err := range []error{
				gone.Run(ctx, open, open, open), gone.RunQR(ctx, open, open, open), gone.Enqueue(view, view, view, 0),
				gone.EnqueueQR(view, view, view, 0), errorOf(gone.Status()), errorOf(gone.Profile(ctx, open)),
			} {
				refused(t, err, nil, "plan")
			}
			if gone.WorkspaceBytes() != 0 || gone.Close() != nil || gone.String() == "" {
				t.Error("a plan that is gone has a workspace, or cannot be closed or printed")
			}
		}
		for _, gone := range []*qrlib.SolvePlan[float32]{nil, {}, solver} {
			refused(t, errorOf(gone.Run(ctx, open, open, open)), nil, "plan")
			refused(t, gone.Enqueue(view, view, view, 0), nil, "plan")
			succeed(t, gone.Close())
		}

		var none *qrlib.Factorization[float32]
		var noContext context.Context
		refused(t, errorOf(none.Solve(ctx, a)), qrlib.ErrShape)
		refused(t, errorOf(qrlib.Factor(noContext, a)), nil, "context")
		refused(t, errorOf(qrlib.NewPlan[float32](nil, a.Shape)), nil, "device")
		refused(t, errorOf(qrlib.NewBuffer[float32](nil, a.Shape)), nil, "device")
		if none.R() != nil || none.Variant() != "" || none.Precision() != "" || none.Device().IsGPU() {
			t.Error("a nil factorization has contents")
		}
	})
}

func TestOpenDevice(t *testing.T) {
	for _, name := range []string{"gpu", "cuda:", "cuda:-1", "cuda:x", "CPU ", "7"} {
		refused(t, errorOf(qrlib.OpenDevice(name)), qrlib.ErrOption, "cuda:N")
	}
	refused(t, errorOf(qrlib.OpenDevice("cuda:999")), qrlib.ErrNoGPU)
	for _, device := range qrlib.Devices() {
		t.Setenv("QRLAB_DEVICE", device.String())
		got := must(qrlib.OpenDevice("auto"))(t)
		if got.Ordinal() != device.Ordinal() || !strings.Contains(got.Reason(), "QRLAB_DEVICE") || got.Libraries()[0].Version == "" {
			t.Errorf("auto is %v because %s, with %v; want %v", got, got.Reason(), got.Libraries(), device)
		}
	}
	t.Setenv("QRLAB_DEVICE", "abacus")
	refused(t, errorOf(qrlib.Factor(t.Context(), identity[float32](1, 2))), qrlib.ErrOption, "QRLAB_DEVICE", "abacus")
	t.Setenv("QRLAB_DEVICE", "")
	if got := must(qrlib.OpenDevice(""))(t); got.IsGPU() != (len(qrlib.Devices()) > 1) || got.Reason() == "" {
		t.Errorf("auto is %v because %q, among %v", got, got.Reason(), qrlib.Devices())
	}
}
