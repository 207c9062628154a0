package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// splitProduct computes one of an update's two large products, C = AᵀB or
// C −= A·B, in a mode that cuBLAS lacks.
func (f *frame) splitProduct(s schedule.Step, mode schedule.Precision, g gemm) {
	const (
		threads, tile, slab = 128, 64, 32 // as in cuda/updates/split_product.cu
		// Its Shared has two stages of two padded windows, and the result.
		entries = 2*(tile*(slab+8)+slab*(tile+4)) + tile*(tile+8)
	)
	project := 0
	switch {
	case g.TransA && g.Alpha == 1 && g.Beta == 0:
		project = 1
	case g.TransA || g.Alpha != -1 || g.Beta != 1:
		f.Fail(fmt.Errorf("%w: %s products are only AᵀB and C − A·B", schedule.ErrUnsupported, mode))
	}
	f.Launch(cuda.Launch{
		Kernel: f.kernel("updates/split_product.cu", "split_product", define("MODE", mode), define("PROJECT", project)),
		Grid:   cuda.Dim{X: s.Matrices.Len() * ceilDiv(g.M, tile) * ceilDiv(g.N, tile)}, Block: cuda.Dim{X: threads},
		Shared: entries * f.Options.ElementSize(),
		Args:   []any{g.C, g.A, g.B, int32(g.M), int32(g.N), int32(g.K)},
	})
}
