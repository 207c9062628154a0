package qrlib

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// perform does a job on host data, for matrices A of a shape.
func perform(ctx context.Context, c config, job schedule.Job, shape Shape, arrays operand.Arrays) (*schedule.Schedule, error) {
	return backend.Perform(ctx, c, job, schedule.Shape(shape), arrays)
}

// bytes is the batch's memory, as an operand.
func (b *Batch[T]) bytes() []byte { return operand.Bytes(b.Data) }

// newResult makes a batch, no larger than one that exists, for a job to fill.
func newResult[T Float](c config, shape Shape) *Batch[T] {
	if c.Device.GPU() != nil {
		return &Batch[T]{shape, gpu.Uninitialized[T](shape.elements())}
	}
	return newLike[T](shape)
}

// ReleaseMemory frees the plans and the GPU memory, at most 2 GiB, that calls on
// host data keep for the next call of the same shape. This happens by itself
// when the library runs out of GPU memory, so it is needed only to make room for
// another library.
func ReleaseMemory() { backend.ReleaseMemory() }
