package gpu_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// BenchmarkPipelineSteps reports where each variant's time goes, on the shape that it is meant for.
func BenchmarkPipelineSteps(b *testing.B) {
	device := gputest.Require(b)
	for _, c := range []struct {
		variant   schedule.Variant
		precision schedule.Precision
		batch, n  int
	}{
		{schedule.GridPanel, schedule.TF32, 2, 4096},
		{schedule.RegisterPanel, schedule.TF32, 640, 512},
		{schedule.ClusterPanel, schedule.TF32, 60, 1024},
		{schedule.ColumnPipeline, schedule.TF32, 2, 4096},
		{schedule.RegisterPanel, schedule.FP16, 640, 512},
		{schedule.RegisterPanel, schedule.FP16x3, 640, 512},
		{schedule.RegisterPanel, schedule.BF16x3, 640, 512},
		{schedule.RegisterPanel, schedule.TF32x3, 640, 512},
		{schedule.RegisterPanel, schedule.BF16x9, 640, 512},
		{schedule.RegisterPanel, schedule.FP32, 640, 512},
	} {
		b.Run(fmt.Sprintf("%s/%s/%dx%d", c.variant, c.precision, c.batch, c.n), func(b *testing.B) {
			s, err := schedule.Plan(schedule.Shape{Batch: c.batch, M: c.n, N: c.n}, schedule.Options{Variant: c.variant, Precision: c.precision}, gpu.Limits(device))
			if err != nil {
				b.Skip(err)
			}
			benchmarkSteps(b, device, s)
		})
	}
}

// benchmarkSteps times whole runs, and then adds up one profile by kind of step.
func benchmarkSteps(b *testing.B, device *cuda.Device, s *schedule.Schedule) {
	b.Helper()
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	one := cuda.Bytes(newTrial[float32](b, qrlib.Shape{Batch: 1, M: s.Shape.M, N: s.Shape.N}, matgen.Spec{}).a.Data)
	size := s.Shape.Batch * len(one)
	memory, err := device.Alloc(3 * size)
	must(err)
	defer func() { must(device.Free(memory)) }()
	for at := 0; at < size; at += len(one) {
		must(device.Upload(memory.Add(at), one))
	}
	operands := gpu.Operands{A: cuda.Matrix{Data: memory}, H: cuda.Matrix{Data: memory.Add(size)}, Tau: cuda.Matrix{Data: memory.Add(2 * size)}}
	plan, err := gpu.NewPlan(b.Context(), device, s, gpu.Config{})
	must(err)
	defer func() { must(plan.Close()) }()

	times, err := plan.Profile(b.Context(), operands)
	must(err)
	_, err = plan.Run(b.Context(), operands)
	must(err)
	for b.Loop() {
		_, err = plan.Run(b.Context(), operands)
		must(err)
	}
	byKind := map[schedule.Kind]time.Duration{}
	for i, step := range s.Steps {
		byKind[step.Kind] += times[i]
	}
	for kind, total := range byKind {
		b.ReportMetric(total.Seconds()*1e3, string(kind)+"-ms")
	}
}
