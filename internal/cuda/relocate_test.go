package cuda_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

func newRelocatable(t *testing.T, d *cuda.Device, program func(*cuda.Recorder, cuda.Ptr)) *cuda.Executable[cuda.Ptr] {
	t.Helper()
	e := newExecutable(t, d, program)
	e.Relocate(func(x cuda.Ptr) (cuda.Ptr, cuda.Addresses) { return cuda.Placeholder(0), cuda.Addresses{x} })
	return e
}

func newStream(t *testing.T, d *cuda.Device) cuda.Stream {
	t.Helper()
	stream, err := d.NewStream()
	must(t, err)
	t.Cleanup(func() { must(t, d.DestroyStream(stream)) })
	return stream
}

func TestNewPointersCostNoRecordingAndNoGraph(t *testing.T) {
	d := gputest.Require(t)
	const keys = 100 // more than are remembered
	recordings := 0
	e := newRelocatable(t, d, func(r *cuda.Recorder, x cuda.Ptr) {
		recordings++
		diamond(r, x)
	})
	x, want, stream := upload(t, d, make([]int32, keys)), make([]int32, keys), newStream(t, d)
	enqueue := func(i int) {
		must(t, e.Enqueue(x.Add(4*i), stream))
		want[i] = 200*want[i] + 25
	}
	recordings = 0
	for i := range keys {
		enqueue(i)
	}
	if recordings != 1 || e.Graphs() != 0 {
		t.Errorf("%d new pointers took %d recordings and %d graphs", keys, recordings, e.Graphs())
	}
	for range cuda.RunsToGraph {
		enqueue(0)
		enqueue(1)
	}
	if recordings != 1 || e.Graphs() != 2 {
		t.Errorf("two pointers that came back took %d recordings and %d graphs", recordings, e.Graphs())
	}
	must(t, d.Wait(stream)) // which every lane must have joined
	if got := download[int32](t, d, x, keys); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// square replaces x[1] with x[0]², and clears x[0].
func square(r *cuda.Recorder, x cuda.Ptr) {
	in, out := cuda.Matrix{Data: x, RowStride: 1}, cuda.Matrix{Data: x.Add(4), RowStride: 1}
	r.Gemm(cuda.Gemm{Batch: 1, M: 1, N: 1, K: 1, A: in, B: in, C: out, Alpha: 1})
	r.Zero(x, 4)
}

func TestProductsAndFillsAreRelocated(t *testing.T) {
	d := gputest.Require(t)
	x, e := upload(t, d, []float32{2, 0, 3, 0}), newRelocatable(t, d, square)
	must(t, errors.Join(e.Enqueue(x, 0), e.Run(t.Context(), x.Add(8))))
	if got := download[float32](t, d, x, 4); !slices.Equal(got, []float32{0, 4, 0, 9}) {
		t.Errorf("got %v", got)
	}
}

func TestEnqueueJoinsTheCallersCapture(t *testing.T) {
	d := gputest.Require(t)
	x, y, stream := upload(t, d, []int32{0, 1, 2}), upload(t, d, []float32{3, 0}), newStream(t, d)
	warm := newRelocatable(t, d, diamond)
	must(t, warm.Enqueue(x.Add(8), 0)) // unfinished, and in another stream

	replay, err := d.CaptureAsCaller(stream, func() error {
		cold := newRelocatable(t, d, square) // compiles and allocates
		return errors.Join(warm.Enqueue(x, stream), warm.Enqueue(x.Add(4), stream), cold.Enqueue(y, stream))
	})
	must(t, err)
	if got := download[int32](t, d, x, 3); !slices.Equal(got, []int32{0, 1, 425}) {
		t.Errorf("before any replay got %v", got)
	}
	must(t, errors.Join(replay(), warm.Read()))
	if got := download[float32](t, d, y, 2); got[1] != 9 {
		t.Errorf("the product is %v", got[1])
	}
	must(t, errors.Join(replay(), warm.Read()))
	if got := download[int32](t, d, x, 3); !slices.Equal(got, []int32{200*25 + 25, 200*225 + 25, 425}) {
		t.Errorf("after two replays got %v", got)
	}
}

func TestCallersGraphOutlivesGrowth(t *testing.T) {
	d := gputest.Require(t)
	x, stream := upload(t, d, []int32{1, 2}), newStream(t, d)
	e := newExecutable(t, d, func(r *cuda.Recorder, p cuda.Ptr) {
		bytes := 4
		if p == x.Add(4) {
			bytes = 64 << 20
		}
		r.Copy(r.Scratch("x", bytes), p, 4)
		r.Launch(launch("append", r.Scratch("x", bytes), p, int32(5)))
	})
	replay, err := d.CaptureAsCaller(stream, func() error { return e.Enqueue(x, stream) })
	must(t, err)
	must(t, errors.Join(e.Enqueue(x.Add(4), stream), replay(), e.Read()))
	if got := download[int32](t, d, x, 2); !slices.Equal(got, []int32{15, 25}) {
		t.Errorf("got %v", got)
	}
}
