// Package course is the little that the notebooks need beyond the library: short
// sweeps, GPU results for readers without a GPU, and pictures of the kernels.
// It serves the notebooks, and changes with them.
package course

import (
	"context"

	"github.com/qrlab/qrlab/notebooks/lab"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Context is the context of a cell. While the course is being recorded, it first
// waits until no other notebook is timing something.
func Context() context.Context {
	takeTurn(false)
	return context.Background()
}

// Device is the device that the notebooks use: the best one present, or the one
// that QRLAB_DEVICE names. If that cannot be opened, the cell ends with the reason.
func Device() *qrlib.Device {
	device, err := qrlib.OpenDevice("auto")
	lab.Check(err)
	return device
}

// Pick chooses by the kind of device: a batch that fills a GPU would keep a CPU busy for minutes.
func Pick[T any](onCPU, onGPU T) T {
	if Device().IsGPU() {
		return onGPU
	}
	return onCPU
}

// Where is a chart's note on where its figures come from.
func Where() string { return "Measured on " + Device().Name() + "." }

// Peers are the other libraries that factor float32 matrices on the device.
func Peers() []string { return Pick([]string{sweep.OpenBLAS}, GPUPeers()) }
