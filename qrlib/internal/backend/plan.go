package backend

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// ErrShape marks an argument that is nil, malformed or of the wrong shape.
var ErrShape = operand.ErrShape

// CPUTarget is the one target that is no GPU.
const CPUTarget = "cpu"

// Targets lists the devices that can be planned for without being present.
func Targets() []string {
	return append([]string{CPUTarget}, slices.Sorted(maps.Keys(schedule.Profiles))...)
}

// Limits are those of the configured device.
func (c Config) Limits() schedule.Limits {
	if device := c.Device.GPU(); device != nil {
		return gpu.Limits(device)
	}
	return cpu.Limits(c.Threads)
}

// LimitsOf gives the limits of one of Targets, or of a GPU that is present.
func (c Config) LimitsOf(target string) (schedule.Limits, error) {
	if limits, stored := schedule.Profiles[target]; stored {
		return limits, nil
	}
	if target == CPUTarget {
		return cpu.Limits(c.Threads), nil
	}
	ordinal, isGPU := OrdinalOf(target)
	if !isGPU {
		return schedule.Limits{}, fmt.Errorf("%w: unknown target %q; choose from %s", schedule.ErrOption, target, strings.Join(Targets(), ", "))
	}
	device, err := cuda.Open(ordinal)
	if err != nil {
		return schedule.Limits{}, err
	}
	c.Device = NewDevice(device, "")
	return c.Limits(), nil
}

// mostReflectors keeps the list of steps itself within memory.
const mostReflectors = 1 << 20

// Plan makes the schedule of a job within some limits.
func (c Config) Plan(limits schedule.Limits, job schedule.Job, shape schedule.Shape) (*schedule.Schedule, error) {
	switch err := CheckShape(shape); {
	case err != nil:
		return nil, err
	case shape.K() > mostReflectors:
		return nil, fmt.Errorf("%w: one %d×%d matrix would take terabytes", ErrShape, shape.M, shape.N)
	case c.CustomPanel && limits.GPU && c.GPU.CustomPanel == "":
		return nil, fmt.Errorf("%w: a panel written in Go runs only on the CPU; choose that device, or give CUDA source", schedule.ErrUnsupported)
	case c.CustomPanel && !limits.GPU && c.CPU.CustomPanel == nil:
		return nil, fmt.Errorf("%w: a panel written in CUDA needs a GPU; choose one, or give a Go function", schedule.ErrUnsupported)
	}
	if c.AsGPU != "" {
		var err error
		if limits, err = limits.As(c.AsGPU); err != nil {
			return nil, err
		}
	}
	limits.Clusters = limits.Clusters && !c.NoHopper
	return schedule.PlanJob(job, shape, c.Options, limits)
}

// maxElements keeps every size in bytes, and sums of a few, within an int.
const maxElements = math.MaxInt >> 7

// CheckShape refuses a shape that no array can have.
func CheckShape(s schedule.Shape) error {
	if s.Batch < 0 || s.M < 0 || s.N < 0 {
		return fmt.Errorf("%w: %d×%d×%d has a negative dimension", ErrShape, s.Batch, s.M, s.N)
	}
	product := 1
	for _, d := range []int{s.Batch, s.M, s.N} {
		if d = max(d, 1); d > maxElements/product {
			return fmt.Errorf("%w: %d×%d×%d has too many elements", ErrShape, s.Batch, s.M, s.N)
		}
		product *= d
	}
	return nil
}

// Kernels lists what a schedule launches on packed operands. The CPU has none.
func (c Config) Kernels(s *schedule.Schedule) ([]cuda.Kernel, error) {
	if !s.Limits.GPU {
		return nil, nil
	}
	needs, err := gpu.Inspect(s, c.GPU)
	return needs.Kernels, err
}

// Describe plans an operation that has no B for a target of LimitsOf, and lists its kernels.
func (c Config) Describe(target string, op schedule.Op, shape schedule.Shape) (*schedule.Schedule, []cuda.Kernel, error) {
	limits, err := c.LimitsOf(target)
	if err != nil {
		return nil, nil, err
	}
	s, err := c.Plan(limits, c.Job(op, shape, 0), shape)
	if err != nil {
		return nil, nil, err
	}
	kernels, err := c.Kernels(s)
	return s, kernels, err
}
