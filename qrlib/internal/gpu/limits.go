package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const hopper = 90

// Limits describes a device for the planner.
func Limits(d *cuda.Device) schedule.Limits {
	return schedule.Limits{
		Name: d.Name, GPU: true, Processors: d.Processors, Capability: d.Capability,
		SharedPerBlock: d.SharedPerBlock, SharedPerSM: d.SharedPerSM, L2: d.L2,
		Clusters:    d.Capability >= hopper,
		FastFloat64: d.Float64Ratio <= 2,
	}
}

// Launch records a launch. A device that stands in for another runs the kernel as it is compiled for that one.
func (f *frame) Launch(l cuda.Launch) {
	if f.Limits.StandIn {
		l.Kernel.Capability = f.Limits.Capability
	}
	f.Recorder.Launch(l)
}
