package gpu_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

func firstGPU(t testing.TB) qrlib.Option {
	t.Helper()
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	return qrlib.WithDevice(device)
}

// caller repeats one call of Factor, and checks that the bits never change.
type caller struct {
	a       *qrlib.Batch[float32]
	options []qrlib.Option
	first   *qrlib.Factorization[float32]
}

// newCallers covers a single launch, graphs with and without branches, and cuBLAS.
func newCallers(t *testing.T, count, n int) []caller {
	t.Helper()
	device := firstGPU(t)
	if gputest.Simulated() {
		n = 70
	}
	callers := make([]caller, count)
	for i := range callers {
		c, shape := &callers[i], qrlib.Shape{Batch: 1 + i/4, M: n, N: n / 2}
		c.options = []qrlib.Option{device, qrlib.WithVariant([]qrlib.Variant{qrlib.AutoVariant, qrlib.AutoVariant, "look-ahead", "compact-wy"}[i%4])}
		if i%4 == 0 {
			shape.M, shape.N = 20, 12
		}
		var err error
		if c.a, err = matgen.Generate[float32](shape, matgen.Spec{Family: matgen.Dense, Seed: uint64(i)}); err == nil {
			c.first, err = qrlib.Factor(t.Context(), c.a, c.options...)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return callers
}

func (c caller) repeat(t *testing.T) error {
	f, err := qrlib.Factor(t.Context(), c.a, c.options...)
	if err == nil && (!slices.Equal(f.H.Data, c.first.H.Data) || !slices.Equal(f.Tau.Data, c.first.Tau.Data)) {
		return fmt.Errorf("%v by %s: the bits differ from the first call's", c.a.Shape, f.Variant())
	}
	return err
}

func TestGoroutinesGetTheSerialBits(t *testing.T) {
	callers, rounds := newCallers(t, 32, 600), 20
	if gputest.Simulated() {
		rounds = 2
	}
	var group sync.WaitGroup
	for i, c := range callers {
		group.Go(func() {
			for round := range rounds {
				if (i+round)%16 == 0 { // so that frees, captures and replays all meet
					qrlib.ReleaseMemory()
				}
				if err := c.repeat(t); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestManyCallsLeakNoDeviceMemory(t *testing.T) {
	callers, calls := newCallers(t, 4, 200), 10000
	if gputest.Simulated() {
		calls = 100
	}
	freeAfter := func(calls int) int {
		for call := range calls {
			if call%100 == 0 { // so that plans are made anew as well as reused
				qrlib.ReleaseMemory()
			}
			if err := callers[call%len(callers)].repeat(t); err != nil {
				t.Fatal(err)
			}
		}
		qrlib.ReleaseMemory()
		free, _, err := gputest.Require(t).Memory()
		if err != nil {
			t.Fatal(err)
		}
		return free
	}
	if before, after := freeAfter(101), freeAfter(calls); after < before {
		t.Errorf("%d calls took %d bytes for good (or another process uses this GPU)", calls, before-after)
	}
}

func TestFirstSmallResult(t *testing.T) {
	a, err := qrlib.WrapBatch([]float32{3, 1, 4, 2}, 1, 2, 2)
	if err != nil {
		t.Fatal(err)
	}
	f, err := qrlib.Factor(t.Context(), a, firstGPU(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{-5, -2.2, 0, 0.4} {
		if got := float64(f.R().Data[i]); !(math.Abs(got-want) < 1e-5) {
			t.Fatalf("R = %v", f.R())
		}
	}
}

// inNewProcess runs TestFirstSmallResult with this kernel cache.
func inNewProcess(t testing.TB, cache string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.CommandContext(t.Context(), program, "-test.run=^TestFirstSmallResult$")
	command.Env = append(os.Environ(), "QRLAB_CACHE="+cache, "QRLAB_REQUIRE_GPU=1", "CUDA_CACHE_DISABLE=1")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func TestProcessesShareAColdCache(t *testing.T) {
	gputest.Require(t)
	cache, other := t.TempDir(), make(chan error)
	go func() { other <- inNewProcess(t, cache) }()
	if err := errors.Join(inNewProcess(t, cache), <-other); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(cache); len(files) != 1 {
		t.Errorf("one kernel left %v", files)
	}
}

// BenchmarkNewProcess times a whole process that factors one small matrix. It
// leaves the GPU unopened itself, so run it alone to time the driver's start too.
func BenchmarkNewProcess(b *testing.B) {
	warm := b.TempDir()
	if err := inNewProcess(b, warm); err != nil {
		gputest.Require(b)
		b.Fatal(err)
	}
	for name, cache := range map[string]func() string{"cold": b.TempDir, "warm": func() string { return warm }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := inNewProcess(b, cache()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkHostToHost times Factor as users call it, the result's allocation included.
func BenchmarkHostToHost(b *testing.B) {
	device := firstGPU(b)
	for _, shape := range []qrlib.Shape{{Batch: 20, M: 32, N: 32}, {Batch: 2, M: 4096, N: 4096}, {Batch: 640, M: 512, N: 512}} {
		b.Run(shape.String(), func(b *testing.B) {
			a, err := matgen.Generate[float32](qrlib.Shape{Batch: 2, M: shape.M, N: shape.N}, matgen.Spec{Family: matgen.Dense})
			if err != nil {
				b.Fatal(err)
			}
			a.Shape, a.Data = shape, slices.Repeat(a.Data, shape.Batch/2)
			factor := func() {
				if _, err := qrlib.Factor(b.Context(), a, device); err != nil {
					b.Fatal(err)
				}
			}
			factor()                  // plans
			var slowest time.Duration // usually a call whose result lands in pages new to the process
			for b.Loop() {
				start := time.Now()
				factor()
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
		})
	}
}
