package schedule

import (
	"fmt"
	"maps"
	"slices"
)

// What holds on every GPU.
const (
	// VectorBytes is the widest load that a thread can make.
	VectorBytes = 16
	// ReservedShared is the shared memory that CUDA keeps for each block.
	ReservedShared = 1 << 10
)

// Limits describes a device as plain data, so that the planner works for one
// that is not there.
type Limits struct {
	Name string
	GPU  bool
	// Processors counts a GPU's multiprocessors, or a CPU's threads.
	Processors int

	Capability     int  // 90 for compute capability 9.0
	SharedPerBlock int  // bytes
	SharedPerSM    int  // bytes
	L2             int  // bytes
	Clusters       bool // thread-block clusters and the other Hopper features may be used
	FastFloat64    bool // float64 runs at half the float32 rate or better
	StandIn        bool // the limits are another GPU's than the one that runs the schedule
}

// Profiles are stored limits of common GPUs, by the name that --target and --as-gpu take.
var Profiles = map[string]Limits{
	"h100": {
		Name: "NVIDIA H100", GPU: true, Processors: 132, Capability: 90,
		SharedPerBlock: 227 << 10, SharedPerSM: 228 << 10, L2: 50 << 20, Clusters: true, FastFloat64: true,
	},
	"a100": {
		Name: "NVIDIA A100", GPU: true, Processors: 108, Capability: 80,
		SharedPerBlock: 163 << 10, SharedPerSM: 164 << 10, L2: 40 << 20, FastFloat64: true,
	},
	"b200": {
		Name: "NVIDIA B200", GPU: true, Processors: 148, Capability: 100,
		SharedPerBlock: 227 << 10, SharedPerSM: 228 << 10, L2: 126 << 20, Clusters: true, FastFloat64: true,
	},
	"rtx4090": {
		Name: "NVIDIA GeForce RTX 4090", GPU: true, Processors: 128, Capability: 89,
		SharedPerBlock: 99 << 10, SharedPerSM: 100 << 10, L2: 72 << 20,
	},
	"t4": {
		Name: "Tesla T4", GPU: true, Processors: 40, Capability: 75,
		SharedPerBlock: 64 << 10, SharedPerSM: 64 << 10, L2: 4 << 20,
	},
}

// As gives the limits under which this device stands in for one of Profiles. Where the device has fewer
// multiprocessors or less shared memory its own count, since some blocks must be resident together.
func (l Limits) As(profile string) (Limits, error) {
	other, stored := Profiles[profile]
	switch {
	case !stored:
		return l, fmt.Errorf("%w: unknown GPU %q; choose from %s", ErrOption, profile, list(slices.Sorted(maps.Keys(Profiles))))
	case !l.GPU:
		return l, fmt.Errorf("%w: a plan for the GPU %s needs a GPU to run on, and the device is the CPU", ErrUnsupported, profile)
	case l.Capability < other.Capability:
		return l, fmt.Errorf("%w: %s has compute capability %s, so it cannot run the kernels of %s, which has %s",
			ErrUnsupported, l.Name, l.capabilityText(), profile, other.capabilityText())
	}
	other.Name, other.StandIn = l.Name+" as "+profile, true
	other.Processors = min(other.Processors, l.Processors)
	other.SharedPerBlock, other.SharedPerSM = min(other.SharedPerBlock, l.SharedPerBlock), min(other.SharedPerSM, l.SharedPerSM)
	return other, nil
}

func (l Limits) capabilityText() string {
	return fmt.Sprintf("%d.%d", l.Capability/10, l.Capability%10)
}
