package cuda

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"
)

// Dim is the size of a grid or block. Zero means 1.
type Dim struct{ X, Y, Z int }

// Launch is one launch of a kernel.
type Launch struct {
	Kernel      Kernel
	Grid, Block Dim
	Cluster     int  // blocks of a cluster, along X; 0 for no cluster
	Shared      int  // bytes of dynamic shared memory
	Cooperative bool // all blocks are resident at once, and may wait for each other
	// Early lets the kernel start while the previous one of its lane runs, where the device and the
	// driver can do that. Every block must wait for that one by cuda/ptx/early_start.cuh.
	Early bool
	// Args are int32, int64, float32, float64, Ptr, bool, or structs and arrays
	// of them. A field tagged `cuda:"-"` is left out.
	Args []any
}

// launchConfig is CUlaunchConfig.
type launchConfig struct {
	grid, block    [3]uint32
	shared         uint32
	stream         Stream
	attributes     *launchAttribute
	attributeCount uint32
}

// launchAttribute is CUlaunchAttribute.
type launchAttribute struct {
	id    uint64
	value [16]uint32
}

// Values of CUlaunchAttributeID.
const (
	launchCooperative = 2
	launchCluster     = 4
	launchEarly       = 6
)

// launchOp is a Launch in the form that the driver takes.
type launchOp struct {
	Launch
	config     launchConfig
	attributes [3]launchAttribute
	arguments  []*byte
	sizes      []int
	patches    []patch // the placeholders among the arguments
	function   uintptr // set by bind
}

func newLaunchOp(l Launch) (*launchOp, error) {
	op := &launchOp{Launch: l}
	var gridFits, blockFits bool
	op.config.grid, gridFits = l.Grid.within(math.MaxInt32, math.MaxUint16, math.MaxUint16)
	op.config.block, blockFits = l.Block.within(1024, 1024, 64)
	if !gridFits || !blockFits || l.Shared < 0 || l.Cluster < 0 || int(op.config.grid[0])%max(l.Cluster, 1) != 0 {
		return nil, fmt.Errorf("CUDA cannot launch grid %v of blocks %v in clusters of %d with %d shared bytes", l.Grid, l.Block, l.Cluster, l.Shared)
	}
	op.config.shared = uint32(l.Shared)
	for i, argument := range l.Args {
		value, err := marshal(argument)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i, err)
		}
		op.arguments, op.sizes = append(op.arguments, unsafe.SliceData(value.data)), append(op.sizes, len(value.data))
		op.patches = append(op.patches, patchesOf(value)...)
	}
	return op, nil
}

func (d Dim) within(x, y, z int) (sizes [3]uint32, fits bool) {
	sizes = [3]uint32{uint32(max(d.X, 1)), uint32(max(d.Y, 1)), uint32(max(d.Z, 1))}
	return sizes, min(d.X, d.Y, d.Z) >= 0 && d.X <= x && d.Y <= y && d.Z <= z
}

// bind ties the launch to its loaded kernel. The caller is within DoAlone.
func (op *launchOp) bind(d *Device) error {
	f := d.function(op.Kernel)
	if err := cmp.Or(f.check(d, op.sizes), f.allow(d, op.Launch)); err != nil {
		return fmt.Errorf("kernel %s: %w", op.Kernel, err)
	}
	op.function = f.handle
	return nil
}

func (op *launchOp) issue(d *Device, stream Stream) error {
	attributes := op.attributes[:0]
	if op.Cooperative {
		attributes = append(attributes, launchAttribute{launchCooperative, [16]uint32{1}})
	}
	if op.Cluster > 0 {
		attributes = append(attributes, launchAttribute{launchCluster, [16]uint32{uint32(op.Cluster), 1, 1}})
	}
	if op.Early && d.startsEarly {
		attributes = append(attributes, launchAttribute{launchEarly, [16]uint32{1}})
	}
	op.config.stream, op.config.attributes, op.config.attributeCount = stream, &op.attributes[0], uint32(len(attributes))
	err := d.driver.Call("cuLaunchKernelEx", uintptr(unsafe.Pointer(&op.config)), op.function, uintptr(unsafe.Pointer(unsafe.SliceData(op.arguments))), 0)
	if err != nil {
		return fmt.Errorf("kernel %s, grid %v, block %v, %d shared bytes: %w", op.Kernel, op.config.grid, op.config.block, op.Shared, err)
	}
	return nil
}
