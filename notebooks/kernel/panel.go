package kernel

import "github.com/qrlab/qrlab/internal/cuda"

// Panel is an argument: the struct of cuda/lib/panel.cuh, for a packed batch of
// row-major panels. Its launch has the 32 KiB of dynamic shared memory that
// package experimental gives to a custom panel.
type Panel struct {
	H, Tau      []float32
	Rows, Width int
}

type panelArgument struct {
	H, Tau, V          cuda.Matrix
	Rows, Width, Above int32
}

var panelLayout = cuda.Layout[panelArgument]("Panel")

func (p Panel) argument(h, tau cuda.Ptr) panelArgument {
	rows, width := int64(p.Rows), int64(p.Width)
	return panelArgument{
		H:    cuda.Matrix{Data: h, MatrixStride: rows * width, RowStride: width},
		Tau:  cuda.Matrix{Data: tau, MatrixStride: width, RowStride: width},
		Rows: int32(rows), Width: int32(width),
	}
}
