package verify

import (
	"bytes"
	"context"
	"errors"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

const differsScratch = "differs"

// comparer finds the matrices whose bits differ within any of some pairs of
// buffers, all of one batch size.
type comparer[T qrlib.Float] struct {
	pairs   [][2]*qrlib.Buffer[T]
	program *cuda.Executable[struct{}] // nil on the CPU
}

func newComparer[T qrlib.Float](ctx context.Context, pairs ...[2]*qrlib.Buffer[T]) (*comparer[T], error) {
	c := &comparer[T]{pairs: pairs}
	device, err := harness.DeviceOf(pairs[0][0])
	if device == nil {
		return c, err
	}
	c.program, err = cuda.NewExecutable(ctx, device, struct{}{}, func(r *cuda.Recorder, _ struct{}) {
		batch := pairs[0][0].Shape().Batch
		differs := r.Scratch(differsScratch, 4*batch)
		r.Zero(differs, 4*batch)
		for _, pair := range pairs {
			s := pair[0].Shape()
			harness.Launch(r, harness.Kernel[T](harness.CheckFile, "check_same"), batch*s.M*s.N,
				batch, s.M, s.N, harness.Address(pair[0], 0), harness.Address(pair[1], 0), differs)
		}
	})
	return c, err
}

// compare returns 1 for each matrix that differs, and 0 for the others.
func (c *comparer[T]) compare(ctx context.Context) ([]int32, error) {
	differs := make([]int32, c.pairs[0][0].Shape().Batch)
	if c.program != nil {
		return differs, c.program.Run(ctx, struct{}{}, cuda.Output{Scratch: differsScratch, To: cuda.Bytes(differs)})
	}
	for _, pair := range c.pairs {
		x, errX := pair[0].Download()
		y, errY := pair[1].Download()
		if err := errors.Join(errX, errY); err != nil {
			return nil, err
		}
		for i := range differs {
			if !bytes.Equal(cuda.Bytes(x.Matrix(i)), cuda.Bytes(y.Matrix(i))) {
				differs[i] = 1
			}
		}
	}
	return differs, nil
}

func (c *comparer[T]) Close() error {
	if c.program == nil {
		return nil
	}
	return c.program.Close()
}
