package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	// A block's threads, the order of its result, and the inner indices that it takes at a time.
	splitThreads, splitTile, splitSlab = 128, 64, 32
	// Its shared memory has two stages of two padded windows, and the result.
	splitSharedBytes = (2*(splitTile*(splitSlab+8)+splitSlab*(splitTile+4)) + splitTile*(splitTile+8)) * 4
)

var splitAssertions = cuda.All(cuda.Equal("THREADS", splitThreads), cuda.Equal("TILE", splitTile), fitsShared(splitSharedBytes))

// splitProduct computes one of an update's two large products, C = AᵀB or
// C −= A·B, in a mode that cuBLAS lacks.
func (f *frame) splitProduct(s schedule.Step, mode schedule.Precision, g gemm) {
	project := 0
	switch {
	case g.TransA && g.Alpha == 1 && g.Beta == 0:
		project = 1
	case g.TransA || g.Alpha != -1 || g.Beta != 1:
		f.Fail(fmt.Errorf("%w: %s products are only AᵀB and C − A·B", schedule.ErrUnsupported, mode))
	}
	f.Launch(cuda.Launch{
		Kernel: f.kernel("updates/split_product.cu", "split_product", define("MODE", mode), define("PROJECT", project)).Asserting(splitAssertions),
		Grid:   cuda.Dim{X: s.Matrices.Len() * ceilDiv(g.M, splitTile) * ceilDiv(g.N, splitTile)}, Block: cuda.Dim{X: splitThreads},
		Shared: splitSharedBytes,
		Args:   []any{g.C, g.A, g.B, int32(g.M), int32(g.N), int32(g.K)},
	})
}
