package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Targets lists the devices that [Describe] plans for: "cpu", then the GPUs
// whose limits are stored, which [Compile] takes too.
func Targets() []string { return backend.Targets() }

// Describe returns the schedule that a plan would have on one of [Targets],
// which need not be present, or on a GPU that is, named as for [OpenDevice].
// Plans do not pivot: [DescribeOperation] with [OpPivot] gives those steps.
func Describe[T Float](target string, shape Shape, options ...Option) (*Schedule, error) {
	return DescribeOperation[T](target, OpFactor, shape, 0, options...)
}

// DescribeOperation is [Describe] for any operation on matrices A of a shape. Columns
// are those of Q for OpFormQ, and those of B for the operations that have one.
func DescribeOperation[T Float](target string, op Operation, shape Shape, columns int, options ...Option) (*Schedule, error) {
	c, limits, err := configureTarget[T](target, options)
	if err != nil {
		return nil, err
	}
	job, err := op.job(c, shape, columns)
	if err != nil {
		return nil, err
	}
	s, err := c.Plan(limits, job, schedule.Shape(shape))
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
		_, more, err := c.Describe(target, schedule.QR, schedule.Shape(shape))
		if err != nil {
			return err
		}
		kernels = append(kernels, more...)
	}
	if c.Progress != nil {
		ctx = cuda.WithProgress(ctx, c.Progress)
	}
	return cuda.Precompile(ctx, limits.Capability, kernels)
}

func configureTarget[T Float](target string, options []Option) (config, schedule.Limits, error) {
	c, err := configure[T](options)
	if err != nil {
		return c, schedule.Limits{}, err
	}
	limits, err := c.LimitsOf(target)
	return c, limits, err
}
