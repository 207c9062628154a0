package cuda_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

const testKernels = `
#include "ptx/basic.cuh"
// Appends a decimal digit, slowly enough for a missing dependency to show.
extern "C" __global__ void append(const int* from, int* to, int digit) {
  const int before = *from;
  __nanosleep(50000);
  *to = 10 * before + digit;
}
extern "C" __global__ void add(const int* x, const int* y, int* sum) { *sum = *x + *y; }
extern "C" __global__ void through_shared(int* x, int words) {
  volatile int* last = shared_memory<int>() + words - 1;
  *last = blockIdx.x;
  x[blockIdx.x] = *last + 1;
}`

func launch(entry string, args ...any) cuda.Launch {
	return cuda.Launch{Kernel: cuda.Kernel{Source: testKernels, Entry: entry}, Args: args}
}

// diamond turns x into (100x + 12) + (100x + 13), over three lanes.
func diamond(r *cuda.Recorder, x cuda.Ptr) {
	left, right := r.Scratch("left", 4), r.Scratch("right", 4)
	r.Launch(launch("append", x, x, int32(1)))
	r.Step(0)
	r.Launch(launch("append", x, left, int32(2)))
	second := r.Step(1)
	r.Launch(launch("append", x, right, int32(3)))
	r.Step(2, 0, second)
	r.Launch(launch("add", left, right, left))
	r.Join()
	r.Copy(x, left, 4)
}

func newExecutable(t testing.TB, d *cuda.Device, program func(*cuda.Recorder, cuda.Ptr)) *cuda.Executable[cuda.Ptr] {
	t.Helper()
	e, err := cuda.NewExecutable(t.Context(), d, cuda.Placeholder(0), program)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

func TestReplaysFollowTheirPointers(t *testing.T) {
	d := gputest.Require(t)
	const keys = 100 // more than are kept, so graphs are updated in place
	for name, c := range map[string]struct {
		program func(*cuda.Recorder, cuda.Ptr)
		effect  func(int32) int32
	}{
		"graph":  {diamond, func(x int32) int32 { return 200*x + 25 }},
		"direct": {func(r *cuda.Recorder, x cuda.Ptr) { r.Launch(launch("append", x, x, int32(4))) }, func(x int32) int32 { return 10*x + 4 }},
		"kernels and scratch that depend on the key": {func(r *cuda.Recorder, x cuda.Ptr) {
			for range 2 + x/4%3 {
				r.Copy(r.Scratch("x", 4+int(x%256)), x, 4)
			}
			r.Launch(launch("append", r.Scratch("x", 4), x, int32(5)))
		}, func(x int32) int32 { return 10*x + 5 }},
	} {
		want := make([]int32, keys)
		for i := range want {
			want[i] = int32(i)
		}
		x, e := upload(t, d, want), newExecutable(t, d, c.program)
		stream, err := d.NewStream()
		must(t, err)
		for _, s := range []cuda.Stream{0, stream} {
			for i := range want {
				must(t, e.Enqueue(x.Add(4*i), s))
				want[i] = c.effect(want[i])
			}
		}
		must(t, errors.Join(d.DestroyStream(stream), e.Read()))
		if got := download[int32](t, d, x, keys); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestCapturesSurviveOtherGoroutines(t *testing.T) {
	d := gputest.Require(t)
	var group sync.WaitGroup
	for i := range int32(32) {
		group.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				for range 3 {
					x, e, sum := upload(t, d, []int32{i}), newExecutable(t, d, diamond), []int32{0}
					must(t, e.Run(t.Context(), x, cuda.Output{Scratch: "left", To: cuda.Bytes(sum)}))
					must(t, errors.Join(d.Synchronize(), e.Close()))
					if sum[0] != 200*i+25 {
						t.Errorf("got %d", sum[0])
					}
				}
			})
		})
	}
	group.Wait()
}

func TestLaunchAttributes(t *testing.T) {
	d := gputest.Require(t)
	for name, l := range map[string]cuda.Launch{
		"all shared memory": {Shared: d.SharedPerBlock},
		"cooperative":       {Shared: 4, Cooperative: true},
		"cluster":           {Shared: 4, Cluster: 2},
		"large cluster":     {Shared: 4, Cluster: 16},
	} {
		t.Run(name, func(t *testing.T) {
			if l.Cluster > 0 && d.Capability != 90 && d.Capability != 100 {
				t.Skip("these clusters need compute capability 9.0 or 10.0")
			}
			x := upload(t, d, make([]int32, 32))
			e := newExecutable(t, d, func(r *cuda.Recorder, x cuda.Ptr) {
				for half := range 2 {
					l.Kernel, l.Grid, l.Args = launch("through_shared").Kernel, cuda.Dim{X: 16}, []any{x.Add(64 * half), int32(l.Shared / 4)}
					r.Launch(l)
				}
			})
			must(t, e.Run(t.Context(), x))
			for i, got := range download[int32](t, d, x, 32) {
				if int(got) != i%16+1 {
					t.Fatalf("block %d wrote %d", i, got)
				}
			}
		})
	}
}

func TestFailedCaptureLeavesTheDeviceUsable(t *testing.T) {
	d := gputest.Require(t)
	x := upload(t, d, []int32{1})
	e := newExecutable(t, d, func(r *cuda.Recorder, x cuda.Ptr) {
		diamond(r, x)
		r.Step(1)
		l := launch("add", x, x, x)
		l.Block = cuda.Dim{X: 1024, Y: 2}
		r.Launch(l)
	})
	if err := e.Run(t.Context(), x); err == nil || !strings.Contains(err.Error(), "kernel add") {
		t.Errorf("a block of 2048 threads gave %v", err)
	}
	must(t, newExecutable(t, d, diamond).Run(t.Context(), x))
	if got := download[int32](t, d, x, 1); got[0] != 225 {
		t.Errorf("afterwards got %v", got)
	}
	must(t, e.Close())
	if err := e.Enqueue(x, 0); !errors.Is(err, cuda.ErrClosed) {
		t.Errorf("after Close got %v", err)
	}
}

func TestProfileTimesEachStep(t *testing.T) {
	d := gputest.Require(t)
	x := upload(t, d, []int32{0})
	times, err := newExecutable(t, d, diamond).Profile(t.Context(), x)
	must(t, err)
	t.Log(times)
	if len(times) != 4 || slices.Min(times) <= 0 {
		t.Errorf("got %v", times)
	}
	if got := download[int32](t, d, x, 1); got[0] != 200*25+25 {
		t.Errorf("two runs gave %v", got)
	}
}

// BenchmarkEnqueue times trivial kernels, and so the cost of launching them.
func BenchmarkEnqueue(b *testing.B) {
	d := gputest.Require(b)
	x := upload(b, d, []int32{0})
	for _, launches := range []int{1, 2, 50} {
		b.Run(fmt.Sprint(launches, " launches"), func(b *testing.B) {
			e := newExecutable(b, d, func(r *cuda.Recorder, x cuda.Ptr) {
				for range launches {
					r.Launch(launch("add", x, x, x))
				}
			})
			b.ReportAllocs()
			for b.Loop() {
				if err := e.Enqueue(x, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
