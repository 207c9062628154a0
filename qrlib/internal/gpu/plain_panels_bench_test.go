package gpu_test

import (
	"fmt"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// BenchmarkTeachingSteps reports where each variant's time goes. Width 0 is the variant's own.
func BenchmarkTeachingSteps(b *testing.B) {
	device := gputest.Require(b)
	many, few := schedule.Shape{Batch: 640, M: 512, N: 512}, schedule.Shape{Batch: 60, M: 1024, N: 1024}
	for _, c := range []struct {
		variant      schedule.Variant
		precision    schedule.Precision
		shape        schedule.Shape
		width, inner int
	}{
		{schedule.WholeShared, schedule.FP32, schedule.Shape{Batch: 40, M: 176, N: 176}, 0, 0},
		{schedule.Unblocked, schedule.FP32, many, 0, 0},
		{schedule.GlobalPanel, schedule.FP32, many, 0, 0},
		{schedule.SharedPanel, schedule.FP32, many, 0, 0},
		{schedule.WY, schedule.FP32, many, 0, 0},
		{schedule.TwoLevel, schedule.FP32, many, 0, 0},
		{schedule.TwoLevel, schedule.FP32, many, 64, 16},
		{schedule.TwoLevel, schedule.FP32, many, 128, 32},
		{schedule.TwoLevel, schedule.TF32, few, 0, 0},
		{schedule.TwoLevel, schedule.TF32, few, 64, 16},
		{schedule.TwoLevel, schedule.TF32, few, 128, 32},
		{schedule.FusedUpdate, schedule.BF16x3, many, 32, 0},
		{schedule.FusedUpdate, schedule.BF16x3, many, 64, 0},
		{schedule.FusedUpdate, schedule.FP32, many, 0, 0},
		{schedule.TSQR, schedule.FP32, schedule.Shape{Batch: 1, M: 1_000_000, N: 64}, 0, 0},
	} {
		b.Run(fmt.Sprintf("%s/%s/%v/width=%d,%d", c.variant, c.precision, c.shape, c.width, c.inner), func(b *testing.B) {
			options := schedule.Options{Variant: c.variant, Precision: c.precision, Width: c.width, InnerWidth: c.inner}
			s, err := schedule.Plan(c.shape, options, gpu.Limits(device))
			if err != nil {
				b.Skip(err)
			}
			benchmarkSteps(b, device, s)
		})
	}
}
