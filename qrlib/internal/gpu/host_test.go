package gpu

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func hostFactorFor(t testing.TB, d *cuda.Device, shape schedule.Shape, limit int) (*HostFactor, error) {
	t.Helper()
	s, err := schedule.Plan(shape, schedule.Options{}, Limits(d))
	noError(t, err)
	host, err := NewHostFactor(t.Context(), d, s, Config{}, limit)
	if err == nil {
		t.Cleanup(func() { noError(t, host.Close()) })
	}
	return host, err
}

func TestChunksUnderAMemoryLimit(t *testing.T) {
	d := gputest.Require(t)
	shape := schedule.Shape{Batch: 101, M: 12, N: 8}
	a := gaussians[float32](101 * 96)
	wantH, wantTau := factorOnCPU(t, shape, a)
	// A bad matrix must not haunt the later chunks that reuse its slot.
	const bad = 1
	a[bad*96] = float32(math.Inf(1))
	wantStatus := make([]schedule.Status, shape.Batch)
	wantStatus[bad] = schedule.NotFinite
	for _, limit := range []int{0, 20000, 5000, 600} {
		host, err := hostFactorFor(t, d, shape, limit)
		noError(t, err)
		if limit > 0 && host.DeviceBytes() > limit {
			t.Errorf("limit %d: it holds %d bytes", limit, host.DeviceBytes())
		}
		h, tau, status := make([]float32, len(a)), make([]float32, len(wantTau)), make([]schedule.Status, shape.Batch)
		var reports []int
		noError(t, host.Factor(t.Context(), cuda.Bytes(a), cuda.Bytes(h), cuda.Bytes(tau), status, func(done, _ int) { reports = append(reports, done) }))
		if !slices.Equal(status, wantStatus) {
			t.Errorf("limit %d: status %v", limit, status)
		}
		if len(reports) != ceilDiv(shape.Batch, host.Chunk()) || !slices.IsSorted(reports) || slices.Max(reports) != shape.Batch {
			t.Errorf("limit %d: progress %v", limit, reports)
		}
		copy(h[bad*96:(bad+1)*96], wantH[bad*96:])
		copy(tau[bad*8:(bad+1)*8], wantTau[bad*8:])
		expectNear(t, "H", h, wantH)
		expectNear(t, "tau", tau, wantTau)
	}
	if _, err := hostFactorFor(t, d, shape, 100); !errors.Is(err, cuda.ErrOutOfMemory) || !strings.Contains(err.Error(), "raise the limit") {
		t.Errorf("a limit under one matrix gave %v", err)
	}
}

func TestHostRunStopsWhenCancelled(t *testing.T) {
	d := gputest.Require(t)
	host, err := hostFactorFor(t, d, schedule.Shape{Batch: 200, M: 4, N: 4}, 1000)
	noError(t, err)
	a, tau, status := cuda.Bytes(gaussians[float32](200*16)), make([]byte, 200*16), make([]schedule.Status, 200)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reached := 0
	err = host.Factor(ctx, a, a, tau, status, func(done, _ int) {
		reached = done
		cancel()
	})
	if !errors.Is(err, context.Canceled) || reached > hostSlots*host.Chunk() {
		t.Errorf("got %v after %d matrices", err, reached)
	}
	noError(t, host.Factor(t.Context(), a, a, tau, status, nil))
}

func TestBatchLargerThanTheFreeMemory(t *testing.T) {
	d := gputest.Require(t)
	if gputest.Simulated() {
		t.Skip("it fills the device's memory, which would be the host's")
	}
	shape := schedule.Shape{Batch: 40000, M: 32, N: 32} // 156 MiB
	one := gaussians[float32](32 * 32)
	wantH, _ := factorOnCPU(t, schedule.Shape{Batch: 1, M: 32, N: 32}, one)
	a, tau, status := slices.Repeat(one, shape.Batch), make([]float32, 32*shape.Batch), make([]schedule.Status, shape.Batch)
	d.Reclaim()
	free, _, err := d.Memory()
	noError(t, err)
	hog, err := d.Alloc(free - 96<<20)
	noError(t, err)
	defer func() { noError(t, d.Free(hog)) }()
	host, err := hostFactorFor(t, d, shape, 0)
	noError(t, err)
	noError(t, host.Factor(t.Context(), cuda.Bytes(a), cuda.Bytes(a), cuda.Bytes(tau), status, nil))
	t.Logf("chunks of %d matrices in %s", host.Chunk(), cuda.Size(host.DeviceBytes()))
	for h := range slices.Chunk(a, len(one)) {
		expectNear(t, "H", h, wantH)
	}
}

func TestUninitializedHoldsItsLength(t *testing.T) {
	for _, n := range []int{0, 5, largeResultBytes/8 + 1} {
		data := Uninitialized[float64](n)
		for i := range data {
			data[i] = float64(i)
		}
		if len(data) != n || !slices.IsSorted(data) {
			t.Errorf("%d elements: got %d", n, len(data))
		}
	}
}

// BenchmarkHostFactor separates the trip through the GPU from the cost of the result's memory.
func BenchmarkHostFactor(b *testing.B) {
	d := gputest.Require(b)
	shape := schedule.Shape{Batch: 640, M: 512, N: 512}
	a, tau, status := slices.Repeat(gaussians[float32](512*512), 640), make([]float32, 640*512), make([]schedule.Status, 640)
	host, err := hostFactorFor(b, d, shape, 0)
	noError(b, err)
	reused := slices.Clone(a)
	noError(b, host.Factor(b.Context(), cuda.Bytes(a), cuda.Bytes(reused), cuda.Bytes(tau), status, nil))
	for _, result := range []struct {
		name     string
		allocate func(n int) []float32
	}{
		{"reused", func(int) []float32 { return reused }},
		{"uninitialized", Uninitialized[float32]},
		{"zeroed", func(n int) []float32 { return make([]float32, n) }},
	} {
		b.Run(result.name, func(b *testing.B) {
			for b.Loop() {
				noError(b, host.Factor(b.Context(), cuda.Bytes(a), cuda.Bytes(result.allocate(len(a))), cuda.Bytes(tau), status, nil))
			}
		})
	}
}
