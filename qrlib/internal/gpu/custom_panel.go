package gpu

import (
	"errors"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// The launch of a reader's panel, as package experimental documents it.
const (
	customThreads = 256
	customShared  = 32 << 10
)

func (f *frame) customPanel(s schedule.Step) {
	kernel, panel := f.kernel("custom_panel.cu", "custom_panel"), f.panelArgument(s)
	kernel.Source, panel.V = f.Config.CustomPanel, view{}
	kernel.Assertions = nil // the reader's source need not include our headers
	if kernel.Source == "" {
		f.Fail(errors.New("a custom panel on a GPU needs CUDA source"))
	}
	f.Launch(cuda.Launch{Kernel: kernel, Grid: cuda.Dim{X: s.Matrices.Len()}, Block: cuda.Dim{X: customThreads}, Shared: customShared, Args: []any{panel}})
	f.gatherV(s)
}
