package qrlib

import (
	"context"
	"fmt"
	"io"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// worker does one job on host data, on one device, for batches of one shape.
type worker[T Float] interface {
	io.Closer
	Run(ctx context.Context, arrays job.Arrays[T], progress func(done, total int)) (*schedule.Schedule, error)
	// HeldBytes is the memory that it keeps between runs.
	HeldBytes() int64
}

// task is everything that decides how a worker is built.
type task struct {
	job.Job
	planning
	shape       Shape
	gpu         *cuda.Device
	memoryLimit int64
	path        string
	panelSource string
}

// perform does a job on host data, with an idle worker if there is one. It
// returns the schedule of the factorization, if the job has one.
func perform[T Float](ctx context.Context, c config, j job.Job, shape Shape, arrays job.Arrays[T]) (*schedule.Schedule, error) {
	key := task{j, c.planning, shape, c.device.gpu, c.memoryLimit, c.hidden.Path, c.hidden.PanelSource}
	reusable := c.hidden.PanelFunc == nil && c.hidden.OnFallback == nil // functions cannot be compared
	var w worker[T]
	if reusable {
		w, _ = idleWorkers.take(key).(worker[T])
	}
	if w == nil {
		var err error
		if w, err = newWorker[T](ctx, c, j, shape); err != nil {
			return nil, err
		}
	}
	s, err := w.Run(ctx, arrays, c.progress)
	if err != nil || !reusable {
		_ = w.Close() // the run's outcome is what the caller needs
		return s, err
	}
	idleWorkers.put(key, w, w.HeldBytes())
	return s, nil
}

func newWorker[T Float](ctx context.Context, c config, j job.Job, shape Shape) (worker[T], error) {
	s, err := c.plan(j, shape)
	if err != nil {
		return nil, err
	}
	if c.device.IsGPU() && shape.elements() > 0 {
		return newGPUWorker[T](ctx, c, j, s)
	}
	// Empty matrices leave a GPU nothing to do; their schedule has no steps.
	s.Options.CustomPanel = s.Options.CustomPanel && len(s.Steps) > 0
	runner, err := cpu.NewRunner[T](j, s, c.cpuConfig())
	return cpuWorker[T]{runner, s}, err
}

// plan makes the schedule of a job. One that starts from H needs no steps.
func (c config) plan(j job.Job, shape Shape) (*schedule.Schedule, error) {
	return c.planFor(c.limits(), j, shape)
}

// mostReflectors keeps the list of steps itself within memory.
const mostReflectors = 1 << 20

func (c config) planFor(limits schedule.Limits, j job.Job, shape Shape) (*schedule.Schedule, error) {
	switch err := shape.check(); {
	case err != nil:
		return nil, err
	case shape.K() > mostReflectors:
		return nil, fmt.Errorf("%w: one %d×%d matrix would take terabytes", ErrShape, shape.M, shape.N)
	case c.CustomPanel && limits.GPU && c.hidden.PanelSource == "":
		return nil, fmt.Errorf("%w: a panel written in Go runs only on the CPU; choose that device, or give CUDA source", ErrUnsupported)
	case c.CustomPanel && !limits.GPU && c.hidden.PanelFunc == nil:
		return nil, fmt.Errorf("%w: a panel written in CUDA needs a GPU; choose one, or give a Go function", ErrUnsupported)
	}
	limits.Clusters = limits.Clusters && !c.noHopper
	if !j.Op.Factors() {
		return &schedule.Schedule{Shape: schedule.Shape(shape), Options: c.Options, Limits: limits}, nil
	}
	return schedule.Plan(schedule.Shape(shape), c.Options, limits)
}

func (c config) limits() schedule.Limits {
	if c.device.IsGPU() {
		return gpu.Limits(c.device.gpu)
	}
	return cpu.Limits(c.threads)
}

func (c config) cpuConfig() cpu.Config {
	return cpu.Config{Path: c.hidden.Path, CustomPanel: c.hidden.PanelFunc, OnFallback: c.hidden.OnFallback}
}

// cpuWorker holds no memory: the executor pools its own.
type cpuWorker[T Float] struct {
	runner   *cpu.Runner[T]
	schedule *schedule.Schedule
}

func (w cpuWorker[T]) Run(ctx context.Context, arrays job.Arrays[T], progress func(done, total int)) (*schedule.Schedule, error) {
	return w.schedule, w.runner.Run(ctx, arrays, progress)
}

func (cpuWorker[T]) HeldBytes() int64 { return 0 }

func (cpuWorker[T]) Close() error { return nil }
