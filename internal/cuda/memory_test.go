package cuda_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

func upload[T any](t testing.TB, d *cuda.Device, data []T) cuda.Ptr {
	t.Helper()
	p, err := d.Alloc(len(cuda.Bytes(data)))
	must(t, err)
	t.Cleanup(func() { must(t, d.Free(p)) })
	must(t, d.Upload(p, cuda.Bytes(data)))
	return p
}

func download[T any](t testing.TB, d *cuda.Device, p cuda.Ptr, n int) []T {
	t.Helper()
	data := make([]T, n)
	must(t, d.Download(cuda.Bytes(data), p))
	return data
}

func TestCopiesOfAnySizeArriveWhole(t *testing.T) {
	d := gputest.Require(t)
	for _, size := range []int{0, 1, 4<<20 - 1, 4 << 20, 37<<20 + 5} {
		data := make([]byte, size)
		_, err := rand.NewChaCha8([32]byte{1}).Read(data)
		must(t, err)
		if !bytes.Equal(download[byte](t, d, upload(t, d, data), size), data) {
			t.Errorf("%d bytes came back changed", size)
		}
	}
}

func TestOutOfMemoryLeavesTheDeviceUsable(t *testing.T) {
	d := gputest.Require(t)
	_, total, err := d.Memory()
	must(t, err)
	reclaimed := false
	d.OnReclaim(t, func() { reclaimed = true })
	_, direct := d.Alloc(2 * total)
	scratch := d.Run(t.Context(), func(r *cuda.Recorder) { r.Zero(r.Scratch("huge", 2*total), 1) })
	for _, err := range []error{direct, scratch} {
		if !errors.Is(err, cuda.ErrOutOfMemory) || !strings.Contains(err.Error(), "fewer or smaller matrices") {
			t.Errorf("got %v", err)
		}
	}
	if !reclaimed {
		t.Error("the caches were not asked to release their memory")
	}
	if got := download[int32](t, d, upload(t, d, []int32{5}), 1); got[0] != 5 {
		t.Errorf("afterwards a copy gave %v", got)
	}
}

func TestMissingOrdinalIsAnError(t *testing.T) {
	for _, ordinal := range []int{-1, 1000} {
		if _, err := cuda.Open(ordinal); !errors.Is(err, cuda.ErrUnavailable) {
			t.Errorf("GPU %d: got %v", ordinal, err)
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	d := gputest.Require(b)
	data := bytes.Repeat([]byte{1}, 512<<20)
	p := upload(b, d, data)
	for name, move := range map[string]func() error{
		"up": func() error { return d.Upload(p, data) }, "down": func() error { return d.Download(data, p) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				must(b, move())
			}
		})
	}
}
