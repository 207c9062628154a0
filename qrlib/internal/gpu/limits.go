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
		SharedPerBlock: d.SharedPerBlock, SharedPerSM: d.SharedPerBlock + schedule.ReservedShared, L2: d.L2,
		Clusters:    d.Capability >= hopper,
		FastFloat64: d.Capability == 80 || d.Capability == 90 || d.Capability == 100, // A100, H100, B200
	}
}
