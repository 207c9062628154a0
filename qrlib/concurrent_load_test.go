package qrlib_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

// The goroutines share their inputs, a factorization, a plan and the library's
// cached plans. `make test-race` runs this under the race detector.
func TestConcurrentCallsGiveTheSerialResults(t *testing.T) {
	const goroutines = 32
	onEachDevice(t, func(t *testing.T, p place) {
		calls := mixedCalls(t, p)
		want := make([][]float32, len(calls))
		for i, call := range calls {
			want[i] = must(call(t.Context()))(t)
		}
		var group sync.WaitGroup
		for g := range goroutines {
			group.Go(func() {
				for turn := range calls {
					i := (g + turn) % len(calls)
					if got, err := calls[i](t.Context()); err != nil || !sameBits(got, want[i]) {
						t.Errorf("goroutine %d, call %d: not the serial result (error: %v)", g, i, err)
					}
				}
			})
		}
		group.Wait()
	})
}

type loadCall func(ctx context.Context) ([]float32, error)

func mixedCalls(t *testing.T, p place) []loadCall {
	options := p.with(qrlib.WithThreads(3))
	factor := func(a *qrlib.Batch[float32], more ...qrlib.Option) loadCall {
		return func(ctx context.Context) ([]float32, error) {
			q, r, err := qrlib.QR(ctx, a, slices.Concat(options, more)...)
			if err != nil {
				return nil, err
			}
			return slices.Concat(q.Data, r.Data), nil
		}
	}
	a, b := gaussian[float32](t, shapeOf(4, 40, 24), 1), gaussian[float32](t, shapeOf(4, 40, 2), 2)
	shared := must(qrlib.Factor(t.Context(), a, options...))(t)
	plan, input := newPlan[float32](t, p, a.Shape), upload(t, p, a)
	calls := []loadCall{
		factor(a),
		func(ctx context.Context) ([]float32, error) {
			f, err := qrlib.Factor(ctx, a, p.with(qrlib.WithPivoting())...)
			if err != nil {
				return nil, err
			}
			return f.H.Data, nil
		},
		factor(gaussian[float32](t, shapeOf(50, 4, 3), 3)),
		func(ctx context.Context) ([]float32, error) {
			solution, err := shared.Solve(ctx, b)
			if err != nil {
				return nil, err
			}
			return solution.X.Data, nil
		},
		func(ctx context.Context) ([]float32, error) { return runOnOwnBuffers(ctx, p, plan, input) },
	}
	if !p.slow() { // one matrix that several threads share
		calls = append(calls, factor(gaussian[float32](t, shapeOf(1, 300, 200), 4), qrlib.WithPrecision(qrlib.BF16x3), qrlib.WithVariant(qrlib.CompactWY)))
	}
	return calls
}

func runOnOwnBuffers(ctx context.Context, p place, plan *qrlib.Plan[float32], a *qrlib.Buffer[float32]) ([]float32, error) {
	h, err := qrlib.NewBuffer[float32](p.device, a.Shape())
	if err != nil {
		return nil, err
	}
	defer h.Close()
	tau, err := qrlib.NewBuffer[float32](p.device, shapeOf(a.Shape().Batch, 1, a.Shape().K()))
	if err != nil {
		return nil, err
	}
	defer tau.Close()
	if err := plan.Run(ctx, a, h, tau); err != nil {
		return nil, err
	}
	result, err := h.Download()
	if err != nil {
		return nil, err
	}
	return result.Data, nil
}
