package qrlib_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
)

// deviceMilliseconds is the median time of some work between two CUDA events,
// with L2 flushed before it.
func deviceMilliseconds(b *testing.B, watch *cuda.Stopwatch, enqueue func() error) float64 {
	b.Helper()
	times := make([]float64, b.N+2)
	for i := range times {
		times[i] = must(watch.Time(enqueue))(b).Seconds() * 1e3
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func newStopwatch(b *testing.B) *cuda.Stopwatch {
	b.Helper()
	watch := must(gputest.Require(b).NewStopwatch())(b)
	b.Cleanup(func() { succeed(b, watch.Close()) })
	return watch
}

// BenchmarkSolveOnGPU times a SolvePlan. Package sweep has the comparison with cuBLAS.
func BenchmarkSolveOnGPU(b *testing.B) {
	p := requireGPU(b)
	for _, shape := range []qrlib.Shape{shapeOf(10000, 64, 16), shapeOf(100000, 16, 3), shapeOf(10000, 128, 32), shapeOf(1000, 256, 64), shapeOf(8, 2048, 512)} {
		b.Run(shape.String(), func(b *testing.B) {
			a, rhs := gaussian[float32](b, shape, 1), gaussian[float32](b, shapeOf(shape.Batch, shape.M, 1), 2)
			onA, onB, x := upload(b, p, a), upload(b, p, rhs), junk[float32](b, p, shape.Batch, shape.N, 1)
			plan, watch := must(qrlib.NewSolvePlan[float32](p.device, shape, 1))(b), newStopwatch(b)
			defer plan.Close()
			ours := deviceMilliseconds(b, watch, func() error {
				return plan.Enqueue(onA.View(), onB.View(), x.View(), uintptr(watch.Stream()))
			})
			if report := must(plan.Report())(b); report.Warnings != nil {
				b.Error(report.Warnings[0])
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "ms")
		})
	}
}

func BenchmarkTinyQROnGPU(b *testing.B) {
	p, shape := requireGPU(b), shapeOf(8192, 3, 3)
	a := gaussian[float32](b, shape, 1)
	onA, q, r := upload(b, p, a), junk[float32](b, p, 8192, 3, 3), junk[float32](b, p, 8192, 3, 3)
	plan, watch := newPlan[float32](b, p, shape), newStopwatch(b)
	ms := deviceMilliseconds(b, watch, func() error { return plan.EnqueueQR(onA.View(), q.View(), r.View(), uintptr(watch.Stream())) })
	near(b, "Q·R", times(must(q.Download())(b), must(r.Download())(b)).Data, a.Data, sixDigits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms, "ms")
}

// BenchmarkHostCalls times whole calls on the default device, transfers included.
func BenchmarkHostCalls(b *testing.B) {
	for _, shape := range []qrlib.Shape{shapeOf(1, 3, 3), shapeOf(10000, 64, 16), shapeOf(1, 1024, 512), shapeOf(1, 256, 1024)} {
		a, rhs := gaussian[float32](b, shape, 1), gaussian[float32](b, shapeOf(shape.Batch, shape.M, 1), 2)
		for _, call := range []struct {
			name string
			run  func() error
		}{
			{"Factor", func() error { _, err := qrlib.Factor(b.Context(), a); return err }},
			{"QR", func() error { _, _, err := qrlib.QR(b.Context(), a); return err }},
			{"pivoted", func() error { _, err := qrlib.Factor(b.Context(), a, qrlib.WithPivoting()); return err }},
			{"LeastSquares", func() error { _, err := qrlib.LeastSquares(b.Context(), a, rhs); return err }},
		} {
			b.Run(fmt.Sprint(shape, "/", call.name), func(b *testing.B) {
				succeed(b, call.run())
				for b.Loop() {
					succeed(b, call.run())
				}
			})
		}
	}
}
