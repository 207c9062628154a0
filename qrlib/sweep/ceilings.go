package sweep

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
	"github.com/qrlab/qrlab/qrlib/sweep/internal/peak"
)

// The work that measures the ceilings: a copy larger than any cache, and a
// product large enough to run at full rate.
const (
	copyBytes                     = 128 << 20
	gpuProduct                    = 4096
	gpuCeilingTries, cpuCopyTries = 4, 3

	// The CPU's multiply-adds run in bursts of under a millisecond, so that most escape interruption.
	burstRounds, bursts = 1 << 16, 200
)

// ceilingKey is all that the ceilings depend on.
type ceilingKey struct {
	arithmetic cuda.Arithmetic
	threads    int
}

// products gives the cheapest arithmetic on a GPU that a precision may use, and
// how many products of it make one.
var products = map[qrlib.Precision]struct {
	arithmetic cuda.Arithmetic
	count      float64
}{
	qrlib.Auto: {cuda.FP16, 3}, qrlib.Fast: {cuda.FP16, 3}, qrlib.FP32: {cuda.FP32, 1}, qrlib.FP64: {cuda.FP64, 1},
	qrlib.TF32: {cuda.TF32, 1}, qrlib.TF32x3: {cuda.TF32, 3}, qrlib.FP16: {cuda.FP16, 1}, qrlib.FP16x3: {cuda.FP16, 3},
	qrlib.BF16x3: {cuda.BF16, 3}, qrlib.BF16x9: {cuda.BF16, 9},
}

func ceilingsFor[T qrlib.Float](ctx context.Context, b *bench, c Case) (Ceilings, error) {
	precision := qrlib.Precision(c.Precision)
	if c.DType == Float64 {
		precision = qrlib.FP64
	} else if b.gpu == nil {
		precision = qrlib.FP32
	}
	first, second := precision.Modes()
	project, err := ceilingsIn[T](ctx, b, first, c.Threads)
	if err != nil || first == second {
		return project, err
	}
	apply, err := ceilingsIn[T](ctx, b, second, c.Threads)
	// Each product does half the operations, so the rate is their harmonic mean.
	return Ceilings{GBPerSecond: project.GBPerSecond, GFLOPS: 2 / (1/project.GFLOPS + 1/apply.GFLOPS)}, err
}

// ceilingsIn gives the ceilings of one precision that is not a pair.
func ceilingsIn[T qrlib.Float](ctx context.Context, b *bench, precision qrlib.Precision, threads int) (Ceilings, error) {
	key := ceilingKey{products[precision].arithmetic, threads}
	ceilings, known := b.ceilings[key]
	if !known {
		var err error
		if b.gpu != nil {
			ceilings, err = b.gpuCeilings(ctx, key.arithmetic)
		} else {
			ceilings, err = cpuCeilings[T](ctx, cmp.Or(threads, runtime.GOMAXPROCS(0)))
		}
		if err != nil {
			return Ceilings{}, err
		}
		b.ceilings[key] = ceilings
	}
	ceilings.GFLOPS /= products[precision].count
	return ceilings, nil
}

// rate is amount/time in thousands of millions a second.
func rate(amount float64, t time.Duration) float64 { return amount / milliseconds(t) / 1e6 }

// gpuCeilings times a copy and a cuBLAS product.
func (b *bench) gpuCeilings(ctx context.Context, arithmetic cuda.Arithmetic) (best Ceilings, err error) {
	const n, bytes = gpuProduct, max(8*gpuProduct*gpuProduct, 4*copyBytes)
	program, err := cuda.NewExecutable(ctx, b.gpu, struct{}{}, func(r *cuda.Recorder, _ struct{}) {
		from, to := harness.Packed(r.Scratch("from", bytes), n, n), harness.Packed(r.Scratch("to", bytes), n, n)
		r.Step(0)
		r.Copy(to.Data, from.Data, bytes)
		r.Step(0)
		r.Gemm(cuda.Gemm{Arithmetic: arithmetic, Batch: 1, M: n, N: n, K: n, A: from, B: from, C: to, TransB: true, Alpha: 1})
	})
	if err != nil {
		return best, err
	}
	defer func() { err = cmp.Or(err, program.Close()) }()
	for range gpuCeilingTries {
		times, err := program.Profile(ctx, struct{}{})
		if err != nil {
			return best, err
		}
		best = Ceilings{max(best.GBPerSecond, rate(2*bytes, times[0])), max(best.GFLOPS, rate(2*n*n*n, times[1]))}
	}
	return best, nil
}

// cpuCeilings times a copy and a loop of nothing but multiply-adds, each on all
// the threads at once.
func cpuCeilings[T qrlib.Float](ctx context.Context, threads int) (best Ceilings, err error) {
	from, to := slices.Repeat([]byte{1}, copyBytes), make([]byte, copyBytes)
	for range cpuCopyTries {
		t, err := wallTime(func() error {
			return plain.Parallel(ctx, threads, threads, func(part int) {
				first, end := harness.Share(copyBytes, part, threads)
				copy(to[first:end], from[first:end])
			})
		})
		if err != nil {
			return best, err
		}
		best.GBPerSecond = max(best.GBPerSecond, rate(2*copyBytes, t))
	}
	rates := make([]float64, min(threads, runtime.GOMAXPROCS(0))) // no more can run at once
	err = plain.Parallel(ctx, len(rates), len(rates), func(thread int) { rates[thread] = burstRate[T]() })
	for _, gflops := range rates {
		best.GFLOPS += gflops
	}
	return best, err
}

// burstRate is one thread's GFLOP/s in its median burst. The best burst could be
// one in which a thread that shares its core had already finished.
func burstRate[T qrlib.Float]() float64 {
	var flops float64
	times := make([]time.Duration, bursts)
	for i := range times {
		start := time.Now()
		flops = peak.Run[T](burstRounds)
		times[i] = time.Since(start)
	}
	return rate(flops, median(times))
}
