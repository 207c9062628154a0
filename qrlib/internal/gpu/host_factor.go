package gpu

import (
	"context"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// HostFactor factors batches of one shape from host memory to host memory.
type HostFactor struct {
	*Host
	// Schedule is that of one chunk.
	Schedule *schedule.Schedule
}

// NewHostFactor prepares for batches of the schedule's shape, with its options
// and limits. See HostJob for the memory limit.
func NewHostFactor(ctx context.Context, device *cuda.Device, whole *schedule.Schedule, config Config, memoryLimit int) (*HostFactor, error) {
	h := &HostFactor{Schedule: whole}
	shape, element := whole.Shape, whole.Options.ElementSize()
	program := func(count int) (_ func(*cuda.Recorder, []cuda.Ptr), err error) {
		h.Schedule, err = schedule.Plan(schedule.Shape{Batch: count, M: shape.M, N: shape.N}, whole.Options, whole.Limits)
		return func(r *cuda.Recorder, arrays []cuda.Ptr) {
			matrices := cuda.Matrix{Data: arrays[0]}
			f := newFrame(r, h.Schedule, config, Operands{A: matrices, H: matrices, Tau: cuda.Matrix{Data: arrays[1]}})
			f.status = arrays[2]
			f.factor()
		}, err
	}
	var err error
	h.Host, err = NewHost(ctx, device, HostJob{
		Batch: shape.Batch, Arrays: []int{shape.M * shape.N * element, shape.K() * element, wordBytes}, Program: program, MemoryLimit: memoryLimit,
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// Factor fills h, tau and status from a, which may be h. All are packed; see cuda.Bytes.
func (f *HostFactor) Factor(ctx context.Context, a, h, tau []byte, status []schedule.Status, progress func(done, total int)) error {
	err := f.Run(ctx, []Transfer{{From: a, To: h}, {To: tau}, {To: cuda.Bytes(status)}}, progress)
	settle(status)
	return err
}
