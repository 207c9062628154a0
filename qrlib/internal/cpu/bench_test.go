package cpu

import (
	"fmt"
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// BenchmarkFactor times the automatic schedule on square matrices, on as many
// threads as -cpu says.
func BenchmarkFactor(b *testing.B) {
	for _, n := range []int{8, 32, 176, 352, 512, 1024, 2048} {
		shape := shapeOf(max(1<<22/(n*n), 2), n, n)
		b.Run(fmt.Sprint("float32/", n), func(b *testing.B) { benchmarkFactor[float32](b, shape) })
		b.Run(fmt.Sprint("float64/", n), func(b *testing.B) { benchmarkFactor[float64](b, shape) })
	}
}

func benchmarkFactor[T Float](b *testing.B, shape schedule.Shape) {
	b.Helper()
	plan, a, out := mustPlan[T](b, shape, schedule.Options{}, 0, Config{}), gaussian[T](shape), outputs[T](shape)
	for b.Loop() {
		if err := plan.Run(b.Context(), a, out.h, out.tau, out.status); err != nil {
			b.Fatal(err)
		}
	}
	n := float64(shape.N)
	b.ReportMetric(4*n*n*n/3*float64(shape.Batch*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}
