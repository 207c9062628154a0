package gpu

import "github.com/qrlab/qrlab/internal/cuda"

// Constants of cuda/lib/tiles.cuh.
const (
	tileThreads = 256
	tileUnroll  = 8
)

const (
	// A matrix up to twice this wide is one strip; a wider one is cut to it.
	stripWidth = 32
	// blocksPerProcessor is enough blocks to fill a multiprocessor twice over.
	blocksPerProcessor = 16
)

// tiles is Tiles in cuda/lib/tiles.cuh: it covers matrices of any shape with
// blocks whose threads each walk down part of one column.
type tiles struct {
	Matrices, Rows, Columns int32
	Width, Lanes, Group     int32 // a block's columns, threads for each column, and matrices
	Strips, Slabs, SlabRows int32
}

// tilesOf covers the matrices with blocks that span their whole height.
func tilesOf(matrices, rows, columns int) tiles {
	width := columns
	if columns > 2*stripWidth {
		width = stripWidth
	}
	lanes := min(tileThreads/width, ceilDiv(rows, tileUnroll))
	return tiles{
		Matrices: int32(matrices), Rows: int32(rows), Columns: int32(columns),
		Width: int32(width), Lanes: int32(lanes), Group: int32(tileThreads / (width * lanes)),
		Strips: int32(ceilDiv(columns, width)), Slabs: 1, SlabRows: int32(rows),
	}
}

// spread cuts the rows into slabs until the blocks fill the device.
func (t tiles) spread(processors int) tiles {
	slabs := ceilDiv(processors*blocksPerProcessor, t.blocks())
	rows := min(int(t.Rows), roundUp(ceilDiv(int(t.Rows), slabs), int(t.Lanes)*tileUnroll))
	t.Slabs, t.SlabRows = int32(ceilDiv(int(t.Rows), rows)), int32(rows)
	return t
}

func (t tiles) blocks() int {
	return ceilDiv(int(t.Matrices), int(t.Group)) * int(t.Strips) * int(t.Slabs)
}

// launch is the launch of a kernel whose first argument is the tiles.
func (t tiles) launch(k cuda.Kernel, args ...any) cuda.Launch {
	return cuda.Launch{
		Kernel: k, Grid: cuda.Dim{X: t.blocks()}, Block: cuda.Dim{X: tileThreads},
		Shared: tileThreads * wordBytes, Args: append([]any{t}, args...),
	}
}
