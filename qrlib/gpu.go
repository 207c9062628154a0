package qrlib

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func (c config) gpuConfig() gpu.Config { return gpu.Config{CustomPanel: c.hidden.PanelSource} }

// checkGPUColumns bounds the width of Q or B, which the planner does not see.
func checkGPUColumns(j job.Job) error {
	if j.Columns > math.MaxInt32/4 {
		return fmt.Errorf("%w: on a GPU an operand must have under 2²⁹ columns, not %d; use the CPU", ErrUnsupported, j.Columns)
	}
	return nil
}

// gpuWorker takes host data through a GPU in chunks.
type gpuWorker[T Float] struct{ runner *gpu.HostRunner[T] }

func newGPUWorker[T Float](ctx context.Context, c config, j job.Job, s *schedule.Schedule) (worker[T], error) {
	if err := checkGPUColumns(j); err != nil {
		return nil, err
	}
	c.device.gpu.OnReclaim(&idleWorkers, ReleaseMemory)
	runner, err := gpu.NewHostRunner[T](ctx, c.device.gpu, j, s, c.gpuConfig(), int(min(c.memoryLimit, math.MaxInt)))
	return gpuWorker[T]{runner}, err
}

func (w gpuWorker[T]) Run(ctx context.Context, arrays job.Arrays[T], progress func(done, total int)) (*schedule.Schedule, error) {
	return w.runner.Schedule, w.runner.RunJob(ctx, arrays, progress)
}

func (w gpuWorker[T]) HeldBytes() int64 { return int64(w.runner.DeviceBytes()) }

func (w gpuWorker[T]) Close() error { return w.runner.Close() }

// gpuResident replays a job's graph on device memory.
type gpuResident[T Float] struct {
	program  *gpu.Resident
	job      job.Job
	borrowed bool // the program and its workspace belong to another
}

func newGPUResident[T Float](ctx context.Context, c config, j job.Job, s *schedule.Schedule) (resident[T], error) {
	if err := checkGPUColumns(j); err != nil {
		return nil, err
	}
	r, err := gpu.NewResident(ctx, c.device.gpu, j, s, c.gpuConfig())
	return gpuResident[T]{program: r, job: j}, err
}

// lend makes a resident for another job on the same schedule and workspace.
func (r gpuResident[T]) lend(ctx context.Context, j job.Job) (resident[T], error) {
	return gpuResident[T]{r.program, j, true}, r.program.Add(ctx, j)
}

func (r gpuResident[T]) operands(first, second, third cuda.Matrix) gpu.Call {
	c := gpu.Call{Job: r.job}
	switch c.A = first; r.job.Op {
	case job.Factor:
		c.H, c.Tau = second, third
	case job.QR:
		c.Q, c.R = second, third
	default:
		c.B, c.X = second, third
	}
	return c
}

func (r gpuResident[T]) packed(b [3]*Buffer[T]) gpu.Call {
	return r.operands(cuda.Matrix{Data: b[0].address}, cuda.Matrix{Data: b[1].address}, cuda.Matrix{Data: b[2].address})
}

func (r gpuResident[T]) Run(ctx context.Context, buffers [3]*Buffer[T], results job.Arrays[T]) error {
	return r.program.Run(ctx, r.packed(buffers), gpu.Outcome(results.Status, results.Records))
}

func (r gpuResident[T]) Profile(ctx context.Context, buffers [3]*Buffer[T], _ job.Arrays[T]) ([]time.Duration, error) {
	return r.program.StepTimes(ctx, r.packed(buffers))
}

func (r gpuResident[T]) Enqueue(v [3]View, stream uintptr) error {
	return r.program.Enqueue(r.operands(v[0].matrix(), v[1].matrix(), v[2].matrix()), cuda.Stream(stream))
}

func (r gpuResident[T]) Read(results job.Arrays[T]) error {
	return r.program.Read(gpu.Outcome(results.Status, results.Records))
}

func (r gpuResident[T]) WorkspaceBytes() int64 {
	if r.borrowed {
		return 0
	}
	return int64(r.program.ScratchBytes())
}

func (r gpuResident[T]) Close() error { return r.program.Close() }

func (v View) matrix() cuda.Matrix {
	return cuda.Matrix{Data: cuda.Ptr(v.Pointer), MatrixStride: int64(v.MatrixStride), RowStride: int64(v.RowStride)}
}

// newResult makes a batch, no larger than one that exists, for a job to fill.
func newResult[T Float](c config, shape Shape) *Batch[T] {
	if c.device.IsGPU() {
		return &Batch[T]{shape, gpu.Uninitialized[T](shape.elements())}
	}
	return newLike[T](shape)
}
