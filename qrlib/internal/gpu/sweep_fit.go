package gpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// leastSweepBuffers still fetches one chunk while it works on another.
const leastSweepBuffers = 2

// within fits a sweep's block to a GPU with less shared memory than it was made for: it gives up
// buffers, and then takes the narrow shape. Fewer such blocks may share a multiprocessor.
func (b sweepBlock) within(limits schedule.Limits, panels, terms int) sweepBlock {
	fits := func() bool { return b.sharedBytes(panels, terms) <= limits.SharedPerBlock }
	for !fits() && b.buffers > leastSweepBuffers {
		b.buffers--
	}
	if !fits() && b.tiles > narrowSweep.tiles {
		return narrowSweep.within(limits, panels, terms)
	}
	b.perProcessor = max(min(b.perProcessor, limits.SharedPerSM/(b.sharedBytes(panels, terms)+schedule.ReservedShared)), 1)
	return b
}
