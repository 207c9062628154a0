package harness

import (
	"context"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/inspect"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// CPUTarget is the one target that is no GPU.
const CPUTarget = "cpu"

// Describe returns the schedule that a plan would have on a target of
// [qrlib.Describe], and its kernels, with those for Q and R if qr is set.
func Describe[T qrlib.Float](target string, shape qrlib.Shape, qr bool, options []qrlib.Option) (*schedule.Schedule, []cuda.Kernel, error) {
	return inspect.Plan(inspect.Request{Target: target, Shape: schedule.Shape(shape), Float64: IsFloat64[T](), QR: qr, Options: options})
}

// OwnKernels has a kernel of the generator and one of the checker, which is
// enough to compile all of theirs.
func OwnKernels[T qrlib.Float]() []cuda.Kernel {
	return []cuda.Kernel{Kernel[T](GenerateFile, "generate"), Kernel[T](CheckFile, "check_finite")}
}

// Compile puts kernels in the cache for a target, side by side. Progress may be nil.
func Compile(ctx context.Context, target string, kernels []cuda.Kernel, progress func(stage string, done, total int)) error {
	empty, _, err := Describe[float32](target, qrlib.Shape{}, false, nil)
	if err != nil || !empty.Limits.GPU {
		return err
	}
	if progress != nil {
		ctx = cuda.WithProgress(ctx, func(done, total int) { progress("compiling", done, total) })
	}
	return cuda.Precompile(ctx, empty.Limits.Capability, kernels)
}
