package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/verify"
)

const (
	// cuBLAS's batched QR is meant for small matrices, and takes minutes on large
	// ones. Above smallFlops a matrix it is first tried on smaller ones, and left
	// out if those show that a call would take over slowestCall.
	smallFlops  = 4e6
	slowestCall = 1500 * time.Millisecond
)

// gpuPeerTrial prepares a peer, with no more inputs than its speed allows.
func gpuPeerTrial[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, c Case) (trial, error) {
	scope.Keep(releaser{b.peers}, nil)
	if c.Implementation == CuBLAS {
		size := Case{Implementation: CuBLAS, Op: OpFactor, DType: c.DType, Batch: c.Batch, M: c.M, N: c.N}
		if _, known := b.tooSlow[size]; !known {
			b.tooSlow[size] = probe[T](ctx, b, size)
		}
		if err := b.tooSlow[size]; err != nil {
			return trial{}, err
		}
	}
	if c.Implementation == CuSOLVER || c.Op == OpQR {
		// One matrix loads all the kernels of cuSOLVER's loop.
		one := c
		one.Implementation, one.Batch = CuSOLVER, 1
		if _, err := timePeerOnce[T](ctx, b, one); err != nil {
			return trial{}, err
		}
	}
	t, err := newPeerTrial[T](ctx, b, scope, c, 1)
	if err != nil {
		return t, err
	}
	first, err := t.pass()
	if err != nil {
		return t, err
	}
	if first > overrun*b.Budget && first > slowFirstPass {
		t.times = []time.Duration{first}
	}
	if inputs := min(c.inputCount(), int(b.Budget/fewRepeats/max(first, 1))); inputs > 1 {
		return newPeerTrial[T](ctx, b, scope, c, inputs)
	}
	return t, nil
}

// slowFirstPass is a time in which whatever a peer still had to load is lost.
const slowFirstPass = 300 * time.Millisecond

// releaser frees what the peers hold for a case.
type releaser struct{ peers *cuda.Peers }

func (r releaser) Close() error { return r.peers.Release() }

// probe runs cuBLAS on ever larger matrices short of c's, and gives an error if
// it would be too slow on those. It credits each doubling of the size with
// twice the efficiency.
func probe[T qrlib.Float](ctx context.Context, b *bench, c Case) error {
	steps := []Case{c}
	for last := c; len(steps) == 1 || last.Flops() > smallFlops*float64(c.Batch); {
		last.M, last.N = (last.M+1)/2, (last.N+1)/2
		steps = append(steps, last)
	}
	slices.Reverse(steps)
	// The library's first call loads its kernels.
	if _, err := timePeerOnce[T](ctx, b, steps[0]); err != nil {
		return err
	}
	for i, step := range steps[:len(steps)-1] {
		t, err := timePeerOnce[T](ctx, b, step)
		if err != nil {
			return err
		}
		if float64(t)*steps[i+1].Flops()/step.Flops()/2 > float64(slowestCall) {
			return fmt.Errorf("geqrfBatched took %.0f ms on only %s, so a call would take over %v", milliseconds(t), step.ShapeLabel(), slowestCall)
		}
	}
	return nil
}

func timePeerOnce[T qrlib.Float](ctx context.Context, b *bench, c Case) (_ time.Duration, err error) {
	var scope harness.Scope
	defer func() { err = cmp.Or(err, scope.Close()) }()
	t, err := newPeerTrial[T](ctx, b, &scope, c, 1)
	if err != nil {
		return 0, err
	}
	return t.pass()
}

// newPeerTrial gives a peer the column-major copy that it overwrites. Making
// that copy, and turning the result back, stay outside the timing.
func newPeerTrial[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, c Case, inputs int) (trial, error) {
	o, err := newOperands[T](ctx, b, scope, c, inputs)
	if err != nil {
		return trial{}, err
	}
	count, k := inputs*c.Batch, min(c.M, c.N)
	work, tau := harness.NewBuffer[T](scope, b.Device, count, c.N, c.M), o.y
	h := work
	if c.Op == OpQR {
		h, tau = harness.NewBuffer[T](scope, b.Device, count, c.N, c.M), harness.NewBuffer[T](scope, b.Device, count, 1, k)
	}
	if scope.Err != nil {
		return trial{}, scope.Err
	}
	var calls []func() error
	for first := 0; first < count; first += c.Batch {
		a := cuda.ColumnMajor{Data: harness.Address(work, first), Batch: c.Batch, M: c.M, N: c.N, Float64: harness.IsFloat64[T]()}
		more, err := b.peerCalls(c, a, harness.Address(h, first), harness.Address(tau, first))
		if err != nil {
			return trial{}, err
		}
		calls = append(calls, more...)
	}
	enqueue := func() (err error) {
		for i := 0; i < len(calls) && err == nil; i++ {
			err = calls[i]()
		}
		return err
	}
	pass := func() (time.Duration, error) {
		if err := b.gpu.Run(ctx, func(r *cuda.Recorder) { transpose(r, work, o.a, false) }); err != nil {
			return 0, err
		}
		return b.stopwatch.Time(enqueue)
	}
	check := func() (verify.Report, error) {
		if err := b.gpu.Run(ctx, func(r *cuda.Recorder) {
			if transpose(r, o.x, work, false); c.Op == OpQR {
				transpose(r, o.y, h, true)
			}
		}); err != nil {
			return verify.Report{}, err
		}
		return o.check(ctx)
	}
	return trial{inputs: inputs, pass: pass, check: check}, nil
}

// peerCalls lists what a peer does to one input. For Q and R it keeps a copy of
// H, which holds R, before orgqr overwrites it.
func (b *bench) peerCalls(c Case, a cuda.ColumnMajor, h, tau cuda.Ptr) ([]func() error, error) {
	geqrf := b.peers.Geqrf
	if c.Implementation == CuBLAS {
		geqrf = b.peers.GeqrfBatched
	}
	factor, err := geqrf(a, tau)
	if err != nil || c.Op == OpFactor {
		return []func() error{factor}, err
	}
	keepR := func() error { return b.gpu.Copy(h, a.Data, c.Batch*c.M*c.N*c.elementSize(), b.stopwatch.Stream()) }
	formQ, err := b.peers.Orgqr(a, tau)
	return []func() error{factor, keepR, formQ}, err
}

func transposeKernel[T qrlib.Float]() cuda.Kernel {
	return harness.Kernel[T](harness.TransposeFile, "transpose")
}

// transpose fills each matrix of to from the top left of the transpose of from's.
func transpose[T qrlib.Float](r *cuda.Recorder, to, from *qrlib.Buffer[T], upper bool) {
	s, in := to.Shape(), harness.Packed(harness.Address(from, 0), from.Shape().M, from.Shape().N)
	harness.Launch(r, transposeKernel[T](), s.Batch*s.M*s.N, s.Batch, s.M, s.N, upper, in, harness.Address(to, 0))
}
