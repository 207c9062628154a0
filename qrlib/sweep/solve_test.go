package sweep

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// BenchmarkSolveAgainstCuBLAS times least squares beside cublasSgelsBatched, each
// from a cold L2 cache, and checks that the solutions agree.
func BenchmarkSolveAgainstCuBLAS(b *testing.B) {
	const batch, m, n = 10000, 64, 16
	ctx, device := b.Context(), gpu(b)
	if gputest.Simulated() {
		b.Skip("the simulator has no peers")
	}
	check := func(errs ...error) {
		b.Helper()
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
	}
	var scope harness.Scope
	defer scope.Close()
	rig, errRig := newBench(Config{Device: device})
	scope.Keep(rig, errRig)
	plan, errPlan := qrlib.NewSolvePlan[float32](device, qrlib.Shape{Batch: batch, M: m, N: n}, 1)
	scope.Keep(plan, errPlan)
	buffer := func(rows, columns int) *qrlib.Buffer[float32] {
		return harness.NewBuffer[float32](&scope, device, batch, rows, columns)
	}
	a, side, x, theirA, theirSide := buffer(m, n), buffer(m, 1), buffer(n, 1), buffer(n, m), buffer(1, m)
	check(scope.Err)
	gels, err := rig.peers.GelsBatched(
		cuda.ColumnMajor{Data: harness.Address(theirA, 0), Batch: batch, M: m, N: n},
		cuda.ColumnMajor{Data: harness.Address(theirSide, 0), Batch: batch, M: m, N: 1})
	check(err, matgen.Fill(ctx, a, matgen.Spec{}), matgen.Fill(ctx, side, matgen.Spec{Seed: 1}))

	var ours, theirs []time.Duration
	round := func() {
		check(rig.gpu.Run(ctx, func(r *cuda.Recorder) {
			transpose(r, theirA, a, false)
			transpose(r, theirSide, side, false)
		}))
		our, errOurs := rig.stopwatch.Time(func() error { return plan.Enqueue(a.View(), side.View(), x.View(), uintptr(rig.stopwatch.Stream())) })
		their, errTheirs := rig.stopwatch.Time(gels)
		check(errOurs, errTheirs)
		ours, theirs = append(ours, our), append(theirs, their)
	}
	round()
	for b.Loop() {
		round()
	}

	got, errGot := x.Download()
	want, errWant := theirSide.Download()
	check(errGot, errWant)
	for i, value := range got.Data {
		if other := want.At(i/n, 0, i%n); !(math.Abs(float64(value-other)) < 1e-5) {
			b.Fatalf("entry %d of solution %d is %g, and cuBLAS has %g", i%n, i/n, value, other)
		}
	}
	ourMS, theirMS := milliseconds(median(ours[1:])), milliseconds(median(theirs[1:]))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ourMS, "qrlab-ms")
	b.ReportMetric(theirMS, "cublas-ms")
	b.ReportMetric(theirMS/ourMS, "speed-up")
}
