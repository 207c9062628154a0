package matgen

import (
	"context"
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// Fill makes in a buffer the matrices that [Generate] would, up to rounding. A
// GPU makes them itself, with no transfer. Given more specs, Fill cuts the
// batch into as many equal runs, and starts each at its spec's first matrix.
func Fill[T qrlib.Float](ctx context.Context, buffer *qrlib.Buffer[T], spec Spec, more ...Spec) error {
	specs := append([]Spec{spec}, more...)
	for _, spec := range specs {
		if err := spec.Validate(); err != nil {
			return err
		}
	}
	device, err := harness.DeviceOf(buffer)
	if err != nil {
		return err
	}
	shape := buffer.Shape()
	if device == nil {
		a, err := generate[T](ctx, shape, specs)
		if err != nil {
			return err
		}
		return buffer.Upload(a)
	}
	if shape.Batch == 0 || shape.K() == 0 {
		return nil
	}
	return device.Run(ctx, func(r *cuda.Recorder) {
		for i, spec := range specs {
			first, end := harness.Share(shape.Batch, i, len(specs))
			recordFill[T](r, harness.Address(buffer, first), qrlib.Shape{Batch: end - first, M: shape.M, N: shape.N}, spec.Canonical())
		}
	})
}

func recordFill[T qrlib.Float](r *cuda.Recorder, a cuda.Ptr, shape qrlib.Shape, spec Spec) {
	launch := func(entry string, threads int, args ...any) {
		harness.Launch(r, harness.Kernel[T](harness.GenerateFile, entry), threads, args...)
	}
	m, n := shape.M, shape.N
	terms := (&recipe{Spec: spec, m: m, n: n}).terms()
	chunk := harness.Chunk(shape.Batch, m*n+(m+n)*terms)
	for first := 0; first < shape.Batch; first += chunk {
		count := min(chunk, shape.Batch-first)
		part := harness.GeneratorSpec{
			Cond: spec.Cond, Scale: spec.Scale, Epsilon: harness.Epsilon[T](), Seed: int64(spec.Seed), First: int64(first),
			Count: int32(count), Family: int32(slices.Index(families, spec.Family)), M: int32(m), N: int32(n),
		}
		var product cuda.Ptr
		if spec.Family.isProduct() {
			left, right := r.Scratch("left", 8*count*m*terms), r.Scratch("right", 8*count*terms*n)
			product = r.Scratch("product", 8*count*m*n)
			launch("generate_left", count*m*terms, part, terms, left)
			launch("generate_right", count*terms*n, part, terms, right)
			r.Gemm(cuda.Gemm{
				Arithmetic: cuda.FP64, Batch: count, M: m, N: n, K: terms, Alpha: 1,
				A: harness.Packed(left, m, terms), B: harness.Packed(right, terms, n), C: harness.Packed(product, m, n),
			})
		}
		launch("generate", count*m*n, part, product, a.Add(first*m*n*harness.ElementSize[T]()))
	}
}
