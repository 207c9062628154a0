package harness

import (
	"context"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// CPUTarget is the one target that is no GPU.
const CPUTarget = backend.CPUTarget

// Describe returns the schedule that a plan would have on a target of
// [qrlib.Describe], and its kernels: those of Q and R if qr is set, or else of the factorization.
func Describe[T qrlib.Float](target string, shape qrlib.Shape, qr bool, options []qrlib.Option) (*schedule.Schedule, []cuda.Kernel, error) {
	c, err := backend.Configure(element.Of[T](), options)
	if err != nil {
		return nil, nil, err
	}
	op := schedule.Factor
	if qr {
		op = schedule.QR
	}
	return c.Describe(target, op, schedule.Shape(shape))
}

// KernelsOf lists the kernels of any operation on a target. Columns are those of its B.
func KernelsOf[T qrlib.Float](target string, op schedule.Op, shape qrlib.Shape, columns int, options []qrlib.Option) ([]cuda.Kernel, error) {
	c, err := backend.Configure(element.Of[T](), options)
	if err != nil {
		return nil, err
	}
	limits, err := c.LimitsOf(target)
	if err != nil {
		return nil, err
	}
	s, err := c.Plan(limits, c.Job(op, schedule.Shape(shape), columns), schedule.Shape(shape))
	if err != nil {
		return nil, err
	}
	return c.Kernels(s)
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

// DeviceName is the name under which results are recorded: the device's own and, with [qrlib.AsGPU]
// among the options, that of the GPU that they were planned for. It fails if the one cannot stand in for the other.
func DeviceName(device *qrlib.Device, options []qrlib.Option) (string, error) {
	c, err := backend.Configure(element.Float32, options)
	if err != nil || c.AsGPU == "" {
		return device.Name(), err
	}
	c.Device = (*backend.Device)(device)
	limits, err := c.Limits().As(c.AsGPU)
	return limits.Name, err
}
