package backend

import (
	"context"
	"math"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// worker feeds an Engine from host memory, for one job on batches of one shape.
type worker interface {
	Run(ctx context.Context, arrays operand.Arrays, progress func(done, total int)) error
	Schedule() *schedule.Schedule
	// DeviceBytes is the memory that it keeps between runs.
	DeviceBytes() int
	Close() error
}

// task is everything that decides how a worker is built.
type task struct {
	schedule.Job
	Planning
	shape       schedule.Shape
	device      *cuda.Device
	memoryLimit int64
	path        string
	gpu         gpu.Config
}

// Perform does a job on host data, with an idle worker if there is one, and
// returns the schedule that it followed.
func Perform(ctx context.Context, c Config, job schedule.Job, shape schedule.Shape, arrays operand.Arrays) (*schedule.Schedule, error) {
	key := task{job, c.Planning, shape, c.Device.GPU(), c.MemoryLimit, c.CPU.Path, c.GPU}
	reusable := c.CPU.CustomPanel == nil && c.CPU.OnFallback == nil // functions cannot be compared
	var w worker
	if reusable {
		w, _ = idleWorkers.take(key).(worker)
	}
	if w == nil {
		var err error
		if w, err = c.newWorker(ctx, job, shape); err != nil {
			return nil, err
		}
	}
	if arrays[operand.Status] == nil {
		arrays[operand.Status] = operand.Bytes(make([]schedule.Status, shape.Batch))
	}
	err := w.Run(ctx, arrays, c.Progress)
	if err != nil || !reusable {
		_ = w.Close() // the run's outcome is what the caller needs
		return w.Schedule(), err
	}
	idleWorkers.put(key, w, int64(w.DeviceBytes()))
	return w.Schedule(), nil
}

func (c Config) newWorker(ctx context.Context, job schedule.Job, shape schedule.Shape) (worker, error) {
	planned, err := c.Plan(c.Limits(), job, shape)
	if err != nil {
		return nil, err
	}
	device, run := c.Device.GPU(), planned
	if device != nil && shape.Batch > 0 && shape.K() > 0 {
		device.OnReclaim(&idleWorkers, ReleaseMemory)
		return gpu.NewHost(ctx, device, planned, c.GPU, int(min(c.MemoryLimit, math.MaxInt)))
	}
	if device != nil { // empty matrices leave a GPU nothing to do
		c = c.Automatic()
		if run, err = c.Plan(cpu.Limits(c.Threads), job, shape); err != nil {
			return nil, err
		}
	}
	engine, err := c.NewEngine(ctx, run)
	return inPlace{engine, planned, run, c.CPU.OnFallback != nil}, err
}

// inPlace is the CPU's worker, which has nothing to upload or download.
type inPlace struct {
	engine       Engine
	planned, run *schedule.Schedule
	// whole forbids pieces, for a callback that is told each matrix's place in the run.
	whole bool
}

// pieceElements is about how much of a batch each thread does between two reports of progress.
const pieceElements = 1 << 21

func (w inPlace) Run(ctx context.Context, arrays operand.Arrays, progress func(done, total int)) error {
	shape, piece := w.run.Shape, w.run.Shape.Batch
	if progress != nil && !w.whole {
		size := max(shape.M, 1) * max(shape.N, w.run.Job.Columns, 1)
		piece = w.run.Limits.Processors * ((pieceElements + size - 1) / size)
	}
	for lo := 0; lo < shape.Batch; lo += piece {
		hi := min(lo+piece, shape.Batch)
		if err := w.engine.Run(ctx, w.run, &operand.Memory{Host: arrays.Part(lo, hi, shape.Batch)}); err != nil {
			return err
		}
		if progress != nil {
			progress(hi, shape.Batch)
		}
	}
	return ctx.Err()
}

func (w inPlace) Schedule() *schedule.Schedule { return w.planned }

func (inPlace) DeviceBytes() int { return 0 }

func (w inPlace) Close() error { return w.engine.Close() }
