package schedule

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
}

// Profiles are stored limits of common GPUs, by the name that --target takes.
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
}
