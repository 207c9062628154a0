package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/inspect"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Targets lists the devices that [Describe] plans for: "cpu", then the GPUs
// whose limits are stored, which [Compile] takes too.
func Targets() []string {
	return append([]string{"cpu"}, slices.Sorted(maps.Keys(schedule.Profiles))...)
}

// Describe returns the schedule that a plan would have on one of [Targets],
// which need not be present, or on a GPU that is, named as for [OpenDevice].
func Describe[T Float](target string, shape Shape, options ...Option) (*Schedule, error) {
	c, limits, err := configureTarget[T](target, options)
	if err != nil {
		return nil, err
	}
	s, err := c.planFor(limits, job.Job{Op: job.Factor}, shape)
	if err != nil {
		return nil, err
	}
	return viewSchedule(s), nil
}

// Compile puts in the kernel cache what a [Plan] needs for these shapes on one
// of the GPUs that [Describe] takes, for the factorization and for Q and R. It
// needs NVRTC but no GPU. [WithProgress] counts the kernels that the cache lacked.
func Compile[T Float](ctx context.Context, target string, shapes []Shape, options ...Option) error {
	c, limits, err := configureTarget[T](target, options)
	if err = cmp.Or(err, checkContext(ctx)); err != nil {
		return err
	}
	if !limits.GPU {
		return fmt.Errorf("%w: the CPU has no kernels to compile; choose from %s", ErrOption, strings.Join(Targets()[1:], ", "))
	}
	var kernels []cuda.Kernel
	for _, shape := range shapes {
		_, more, err := inspectPlan(inspect.Request{Target: target, Shape: schedule.Shape(shape), Float64: c.Element == element.Float64, QR: true, Options: options})
		if err != nil {
			return err
		}
		kernels = append(kernels, more...)
	}
	if c.progress != nil {
		ctx = cuda.WithProgress(ctx, c.progress)
	}
	return cuda.Precompile(ctx, limits.Capability, kernels)
}

func configureTarget[T Float](target string, options []Option) (config, schedule.Limits, error) {
	c, err := configure[T](options)
	limits, known := schedule.Profiles[target]
	if target == "cpu" {
		limits = cpu.Limits(c.threads)
	} else if strings.HasPrefix(target, "cuda") && err == nil {
		if c.device, err = OpenDevice(target); err == nil {
			limits = c.limits()
		}
	} else if !known && err == nil {
		err = fmt.Errorf("%w: unknown target %q; choose from %s", ErrOption, target, strings.Join(Targets(), ", "))
	}
	return c, limits, err
}
