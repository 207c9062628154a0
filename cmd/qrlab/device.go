package main

import (
	"sync"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
)

// openDevice opens the device of --device, and says what "auto" chose and why.
// From then on the command's context announces the compiling of kernels.
func openDevice(cmd *cobra.Command) (*qrlib.Device, error) {
	device, err := qrlib.OpenDevice(deviceName(cmd))
	if err != nil {
		return nil, err
	}
	if deviceName(cmd) == "auto" {
		notef(cmd, "using %s: %s", device, device.Reason())
	}
	var announce sync.Once
	cmd.SetContext(cuda.WithProgress(cmd.Context(), func(int, int) {
		announce.Do(func() { notef(cmd, "compiling kernels, a few seconds each; later runs take them from the cache") })
	}))
	return device, nil
}
