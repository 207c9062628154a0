package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// splitProduct computes a product in a mode that cuBLAS lacks.
func (f *frame) splitProduct(_ schedule.Step, mode schedule.Precision, _ gemm) {
	f.Fail(fmt.Errorf("%w: the GPU has no %s products", schedule.ErrUnsupported, mode))
}
