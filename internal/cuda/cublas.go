package cuda

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"
)

// Matrix is a batch of row-major matrices on a device: Batch<T> in CUDA.
// Strides count elements.
type Matrix struct {
	Data                    Ptr
	MatrixStride, RowStride int64
}

// Arithmetic gives a product's operand type and how it is computed.
type Arithmetic int

// The arithmetics. Sums and C are float64 for FP64, and float32 for the rest.
const (
	FP32 Arithmetic = iota // float32 operands, on the ordinary cores
	TF32                   // float32 operands, which tensor cores may round to 11 bits
	FP64                   // float64 operands
	FP16                   // float16 operands
	BF16                   // bfloat16 operands
)

// Gemm is C = Alpha·op(A)·op(B) + Beta·C for each of Batch matrices, where
// op(A) is M×K, op(B) is K×N, and op transposes if asked.
type Gemm struct {
	Arithmetic     Arithmetic
	Batch, M, N, K int
	A, B, C        Matrix
	TransA, TransB bool
	Alpha, Beta    float64
}

// blasTypes holds, for each arithmetic, the cudaDataType of the operands and of
// the result, and the cublasComputeType_t.
var blasTypes = map[Arithmetic]struct{ operand, result, compute uintptr }{
	FP32: {0, 0, 68}, TF32: {0, 0, 77}, FP64: {1, 1, 70}, FP16: {2, 0, 68}, BF16: {14, 0, 68},
}

const (
	blasWorkspaceBytes = 32 << 20 // NVIDIA's advice for Hopper

	blasAllocationFailed  = 3
	blasAtomicsNotAllowed = 0
	blasFullPrecisionSums = 16 // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
	blasDefaultAlgorithm  = ^uintptr(0)
	blasMajor, blasMinor  = 0, 1
)

var loadBLAS = sync.OnceValues(func() (*Library, error) {
	return Load(LibrarySpec{
		Name:       "cuBLAS",
		Files:      ToolkitFiles("libcublas.so.13", "libcublas.so.12"),
		Companions: []string{"libcublasLt.so.1[23]"},
		Remedy:     toolkitRemedy("nvidia-cublas", "libcublas"),
		Explain: func(_ *Library, status int32) error {
			if status == blasAllocationFailed {
				return fmt.Errorf("%w; close other buffers, plans and programs", ErrOutOfMemory)
			}
			return fmt.Errorf("cuBLAS status %d", status)
		},
	})
})

// BLASVersion is cuBLAS's version, as "13.1".
func BLASVersion() (string, error) {
	blas, err := loadBLAS()
	if err != nil {
		return "", err
	}
	var major, minor int32
	err = errors.Join(
		blas.Call("cublasGetProperty", blasMajor, uintptr(unsafe.Pointer(&major))),
		blas.Call("cublasGetProperty", blasMinor, uintptr(unsafe.Pointer(&minor))))
	return fmt.Sprintf("%d.%d", major, minor), err
}

// gemmOp is a Gemm with its lane's workspace.
type gemmOp struct {
	Gemm
	workspace Ptr
}

func (g Gemm) validate() error {
	if _, known := blasTypes[g.Arithmetic]; !known {
		return fmt.Errorf("unknown arithmetic %d", g.Arithmetic)
	}
	if min(g.Batch, g.M, g.N, g.K) < 0 || max(g.Batch, g.M, g.N, g.K, int(g.A.RowStride), int(g.B.RowStride), int(g.C.RowStride)) > math.MaxInt32 {
		return fmt.Errorf("cuBLAS takes sizes and row strides from 0 to 2³¹−1, not %+v", g)
	}
	return nil
}

// bind makes the device's one handle, which is only used within DoAlone.
func (gemmOp) bind(d *Device) error {
	blas, err := loadBLAS()
	if err != nil || d.blas != 0 {
		return err
	}
	var handle uintptr
	if err := blas.Call("cublasCreate_v2", uintptr(unsafe.Pointer(&handle))); err != nil {
		return err
	}
	d.blas = handle
	return errors.Join(
		blas.Call("cublasSetMathMode", handle, blasFullPrecisionSums),
		blas.Call("cublasSetAtomicsMode", handle, blasAtomicsNotAllowed))
}

// issue asks cuBLAS, whose matrices are column-major, for Cᵀ = op(B)ᵀ·op(A)ᵀ.
func (g gemmOp) issue(d *Device, stream Stream) error {
	blas, err := loadBLAS()
	if err != nil {
		return err
	}
	// Setting the stream resets the workspace, so the order matters.
	if err := blas.Call("cublasSetStream_v2", d.blas, uintptr(stream)); err != nil {
		return err
	}
	if err := blas.Call("cublasSetWorkspace_v2", d.blas, uintptr(g.workspace), blasWorkspaceBytes); err != nil {
		return err
	}
	types := blasTypes[g.Arithmetic]
	alpha, beta := g.scalar(g.Alpha), g.scalar(g.Beta)
	err = blas.Call("cublasGemmStridedBatchedEx", d.blas, flag(g.TransB), flag(g.TransA), uintptr(g.N), uintptr(g.M), uintptr(g.K),
		uintptr(unsafe.Pointer(&alpha)),
		uintptr(g.B.Data), types.operand, uintptr(g.B.RowStride), uintptr(g.B.MatrixStride),
		uintptr(g.A.Data), types.operand, uintptr(g.A.RowStride), uintptr(g.A.MatrixStride),
		uintptr(unsafe.Pointer(&beta)),
		uintptr(g.C.Data), types.result, uintptr(g.C.RowStride), uintptr(g.C.MatrixStride),
		uintptr(g.Batch), types.compute, blasDefaultAlgorithm)
	if err != nil {
		return fmt.Errorf("%d products of %d×%d by %d×%d: %w", g.Batch, g.M, g.K, g.K, g.N, err)
	}
	return nil
}

// scalar returns a word that starts with x in the type of the product's sums.
func (g Gemm) scalar(x float64) uint64 {
	if g.Arithmetic == FP64 {
		return math.Float64bits(x)
	}
	return uint64(math.Float32bits(float32(x)))
}

func flag(set bool) uintptr {
	if set {
		return 1
	}
	return 0
}
