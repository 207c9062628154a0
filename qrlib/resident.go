package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// resident does one job on three operands that stay on a device. The Status or
// Records of results receive what it learns about each matrix.
type resident[T Float] interface {
	io.Closer
	Run(ctx context.Context, buffers [3]*Buffer[T], results job.Arrays[T]) error
	Profile(ctx context.Context, buffers [3]*Buffer[T], results job.Arrays[T]) ([]time.Duration, error)
	Enqueue(views [3]View, stream uintptr) error
	// Read waits for the latest run, and brings results up to date.
	Read(results job.Arrays[T]) error
	WorkspaceBytes() int64
}

// operand is what a plan expects of one argument.
type operand struct {
	name  string
	shape Shape
}

func planResident[T Float](device *Device, shape Shape, options []Option) (config, *schedule.Schedule, error) {
	c, err := configure[T](options)
	if device == nil {
		err = errNilDevice
	}
	if err = cmp.Or(err, shape.check(), checkHostSize[float32](shape.with(1, 1))); err != nil {
		return c, nil, err
	}
	if c.device != nil && c.device.gpu != device.gpu {
		return c, nil, fmt.Errorf("%w: the plan is for %v, but WithDevice says %v", ErrOption, device, c.device)
	}
	c.device = device
	s, err := c.plan(job.Job{Op: job.Factor}, shape)
	return c, s, err
}

func newResident[T Float](ctx context.Context, c config, j job.Job, s *schedule.Schedule) (resident[T], error) {
	if c.device.IsGPU() {
		return newGPUResident[T](ctx, c, j, s)
	}
	runner, err := cpu.NewRunner[T](j, s, c.cpuConfig())
	return cpuResident[T]{runner, j.Op}, err
}

func runResident[T Float](ctx context.Context, r resident[T], device *Device, operands [3]operand, buffers [3]*Buffer[T], results job.Arrays[T]) error {
	if err := checkContext(ctx); err != nil {
		return err
	}
	release, err := acquireAll(device, operands, buffers)
	if err != nil {
		return err
	}
	defer release()
	return r.Run(ctx, buffers, results)
}

// acquireAll checks the buffers, and keeps them from being freed until release.
func acquireAll[T Float](device *Device, operands [3]operand, buffers [3]*Buffer[T]) (release func(), err error) {
	held := 0
	release = func() {
		for _, b := range buffers[:held] {
			b.release()
		}
	}
	for i, b := range buffers {
		want := operands[i]
		if err = b.acquire(); err != nil {
			err = fmt.Errorf("%s: %w", want.name, err)
			break
		}
		held++
		if b.shape != want.shape {
			err = fmt.Errorf("%w: %s is %v, but the plan takes %v", ErrShape, want.name, b.shape, want.shape)
		} else if b.device.gpu != device.gpu {
			err = fmt.Errorf("%w: %s is on %v, but the plan is for %v", ErrShape, want.name, b.device, device)
		}
		if err = cmp.Or(err, checkDistinct(operands, buffers, i)); err != nil {
			break
		}
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// checkDistinct refuses an output in the place of an earlier operand. Only h
// may be a, and b, which is an input.
func checkDistinct[P comparable](operands [3]operand, places [3]P, i int) error {
	this := operands[i]
	if this.name == "h" || this.name == "b" || this.shape.elements() == 0 {
		return nil
	}
	for j, place := range places[:i] {
		if place == places[i] && operands[j].shape.elements() > 0 {
			return fmt.Errorf("%w: %s and %s are the same memory", ErrShape, operands[j].name, this.name)
		}
	}
	return nil
}

// enqueueResident leaves the checks of strides and alignment to the executor,
// which makes them once for each set of views.
func enqueueResident[T Float](r resident[T], operands [3]operand, views [3]View, stream uintptr) error {
	pointers := [3]uintptr{views[0].Pointer, views[1].Pointer, views[2].Pointer}
	for i, want := range operands {
		if pointers[i] == 0 && want.shape.elements() > 0 {
			return fmt.Errorf("%w: %s is a null pointer, or a closed buffer", ErrShape, want.name)
		}
		if err := checkDistinct(operands, pointers, i); err != nil {
			return err
		}
	}
	return r.Enqueue(views, stream)
}

// cpuResident runs on the host memory of buffers.
type cpuResident[T Float] struct {
	runner *cpu.Runner[T]
	op     job.Op
}

func (r cpuResident[T]) Run(ctx context.Context, buffers [3]*Buffer[T], arrays job.Arrays[T]) error {
	second, third := buffers[1].host, buffers[2].host
	arrays.A = buffers[0].host
	switch r.op {
	case job.Factor:
		arrays.H, arrays.Tau = second, third
	case job.QR:
		arrays.Q, arrays.R = second, third
	default:
		arrays.B, arrays.X = second, third
	}
	return r.runner.Run(ctx, arrays, nil)
}

func (r cpuResident[T]) Profile(ctx context.Context, buffers [3]*Buffer[T], results job.Arrays[T]) ([]time.Duration, error) {
	// A first run takes the page faults of the new buffers and the scratch.
	if err := r.Run(ctx, buffers, results); err != nil {
		return nil, err
	}
	return r.runner.Plan().Profile(ctx, buffers[0].host, buffers[1].host, buffers[2].host, results.Status)
}

func (cpuResident[T]) Enqueue([3]View, uintptr) error {
	return fmt.Errorf("%w: the CPU has no streams; use Run", ErrUnsupported)
}

func (cpuResident[T]) Read(job.Arrays[T]) error { return nil }

func (r cpuResident[T]) WorkspaceBytes() int64 { return r.runner.WorkspaceBytes() }

func (cpuResident[T]) Close() error { return nil }
