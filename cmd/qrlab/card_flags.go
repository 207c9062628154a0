package main

import (
	"github.com/spf13/cobra"

	"github.com/qrlab/qrlab/qrlib"
)

// cardFlags make a GPU plan as a lesser one would.
type cardFlags struct {
	noHopper bool
	asGPU    string
}

func (f *cardFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noHopper, "no-hopper", false, "plan as for a GPU without the features of compute capability 9.0")
	choiceFlag(cmd, &f.asGPU, "as-gpu", "plan for another GPU, and run its kernels on this one", qrlib.Targets()[1:]...)
}

func (f *cardFlags) options() []qrlib.Option {
	options := []qrlib.Option{qrlib.AsGPU(f.asGPU)}
	if f.noHopper {
		options = append(options, qrlib.WithoutHopper())
	}
	return options
}

// deviceName names a device as the records of a sweep do.
func (f *cardFlags) deviceName(device *qrlib.Device) string {
	if f.asGPU == "" {
		return device.Name()
	}
	return device.Name() + " as " + f.asGPU
}
