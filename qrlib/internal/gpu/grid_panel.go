package gpu

import (
	"math/bits"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	gridMostWarps, gridGroup = 16, 8 // of a block; and the rows that a warp takes at a time
	// gridShortestSlice gives every warp one group of rows. More blocks than
	// that would only make the barrier slower.
	gridShortestSlice = gridMostWarps * gridGroup
	// gridLongestWave bounds the mailboxes' memory where no block waits for another.
	gridLongestWave = 1 << 14
)

var gridAssertions = cuda.All(cuda.Equal("MOST_WARPS", gridMostWarps), cuda.Equal("GROUP", gridGroup))

// gridPanel splits each matrix over enough blocks to fill the device, or over
// more if its rows then fit in shared memory.
func (f *frame) gridPanel(s schedule.Step) {
	rows, width, element := f.Shape.M-s.Reflectors.Lo, s.Reflectors.Len(), f.Options.ElementSize()
	span := ceilPowerOfTwo(ceilDiv(width, warpThreads))
	rowBytes := span * warpThreads * element
	fitting := (f.Limits.SharedPerBlock - 2*gridMostWarps*rowBytes) / (width * element)

	processors := f.Limits.Processors
	blocks := max(min(processors/s.Matrices.Len(), ceilDiv(rows, gridShortestSlice)), 1)
	if needed := ceilDiv(rows, fitting); needed <= processors {
		blocks = max(blocks, needed)
	}
	slice := ceilDiv(rows, blocks)
	blocks = ceilDiv(rows, slice)
	wave := min(s.Matrices.Len(), gridLongestWave)
	if blocks > 1 {
		wave = min(wave, processors/blocks)
	}

	warps, inShared := min(ceilDiv(slice, gridGroup), gridMostWarps), slice <= fitting
	shared := 2 * warps * rowBytes
	if inShared {
		shared += slice * width * element
	}
	f.inWaves(s, wave, blocks, cuda.Launch{
		Kernel: f.kernel("panels/grid_panel.cu", "grid_panel", define("SPAN", span)).Asserting(gridAssertions, cuda.Equal("WIDTH * sizeof(real)", rowBytes)),
		Block:  cuda.Dim{X: warps * warpThreads}, Shared: shared,
		Args: []any{f.scratch(s, "mailboxes", wave*2*(blocks+1)*rowBytes), int32(slice), inShared},
	})
}

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
