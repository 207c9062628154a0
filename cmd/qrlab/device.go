package main

import (
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
)

// openDevice opens the device of --device, and says what "auto" chose and why.
func openDevice(cmd *cobra.Command) (*qrlib.Device, error) {
	device, err := openQuietly(cmd)
	if err == nil {
		announceDevice(cmd, device)
	}
	return device, err
}

// openQuietly opens the device of --device. From then on the command's context
// announces the compiling of kernels.
func openQuietly(cmd *cobra.Command) (*qrlib.Device, error) {
	var once sync.Once
	cmd.SetContext(cuda.WithProgress(cmd.Context(), func(int, int) {
		once.Do(func() { notef(cmd, "compiling kernels, a few seconds each; later runs take them from the cache") })
	}))
	return qrlib.OpenDevice(deviceName(cmd))
}

func announceDevice(cmd *cobra.Command, device *qrlib.Device) {
	if deviceName(cmd) != "auto" {
		return
	}
	reason, _, hasAdvice := strings.Cut(device.Reason(), "; ")
	if hasAdvice {
		reason += " (see 'qrlab info')"
	}
	notef(cmd, "using %s: %s", device, reason)
}
