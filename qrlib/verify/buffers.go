package verify

import (
	"context"
	"errors"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// CheckBuffers is [Check] on the buffers' own device. A GPU checks every matrix
// where it lies, in at most 1 GiB of scratch unless one matrix needs more.
func CheckBuffers[T qrlib.Float](ctx context.Context, a, h, tau *qrlib.Buffer[T]) (Report, error) {
	return checkOnce(ctx, compactForm, a, h, tau)
}

// CheckQRBuffers is [CheckQR] on the buffers' own device.
func CheckQRBuffers[T qrlib.Float](ctx context.Context, a, q, r *qrlib.Buffer[T]) (Report, error) {
	return checkOnce(ctx, explicitForm, a, q, r)
}

// form says what a pair of factors is.
type form bool

const (
	compactForm  form = false // H and tau
	explicitForm form = true  // Q and R
)

func checkOnce[T qrlib.Float](ctx context.Context, f form, a, x, y *qrlib.Buffer[T]) (Report, error) {
	c, err := newBufferChecker(ctx, f, a, x, y)
	if err != nil {
		return Report{}, err
	}
	report, err := c.check(ctx)
	return report, errors.Join(err, c.Close())
}

// bufferChecker checks whatever three buffers hold, as often as asked.
type bufferChecker[T qrlib.Float] struct {
	form    form
	a, x, y *qrlib.Buffer[T]
	program *cuda.Executable[struct{}] // nil on the CPU, and for an empty shape
}

func newBufferChecker[T qrlib.Float](ctx context.Context, f form, a, x, y *qrlib.Buffer[T]) (*bufferChecker[T], error) {
	device, err := harness.DeviceOf(a, x, y)
	if err != nil {
		return nil, err
	}
	match, shape := matchCompact, a.Shape()
	if f == explicitForm {
		match = matchExplicit
	}
	if err := match(shape, x.Shape(), y.Shape()); err != nil {
		return nil, err
	}
	c := &bufferChecker[T]{form: f, a: a, x: x, y: y}
	if device == nil || shape.Batch == 0 || shape.K() == 0 {
		return c, nil
	}
	c.program, err = cuda.NewExecutable(ctx, device, struct{}{}, func(r *cuda.Recorder, _ struct{}) { c.record(r) })
	return c, err
}

func (c *bufferChecker[T]) check(ctx context.Context) (Report, error) {
	if c.program == nil {
		return c.checkOnHost(ctx)
	}
	tallies := make([]harness.Tally, c.a.Shape().Batch)
	if err := c.program.Run(ctx, struct{}{}, cuda.Output{Scratch: tallyScratch, To: cuda.Bytes(tallies)}); err != nil {
		return Report{}, err
	}
	matrices := make([]Errors, len(tallies))
	for i, t := range tallies {
		matrices[i] = Errors{relative(t.DifferenceNorm, t.InputNorm), t.ColumnResidual, t.Orthogonality}
		if t.NotFinite != 0 {
			matrices[i] = notFinite()
		}
	}
	return newReport[T](c.a.Shape(), matrices), nil
}

func (c *bufferChecker[T]) checkOnHost(ctx context.Context) (Report, error) {
	a, errA := c.a.Download()
	x, errX := c.x.Download()
	y, errY := c.y.Download()
	if err := errors.Join(errA, errX, errY); err != nil {
		return Report{}, err
	}
	if c.form == explicitForm {
		return CheckQR(ctx, a, x, y)
	}
	return Check(ctx, a, x, y)
}

func (c *bufferChecker[T]) Close() error {
	if c.program == nil {
		return nil
	}
	return c.program.Close()
}
