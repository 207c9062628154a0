package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// What this package relies on in the headers under cuda/lib. A lowering gives its
// kernel those of the headers that it uses, and keeps its own assertions beside it.
var (
	matrixHeader = cuda.All(
		cuda.Layout[view]("Batch<real>"),
		cuda.Equal("STATUS_NOT_FINITE", int(schedule.NotFinite)), cuda.Equal("STATUS_OVERFLOW", int(schedule.Overflow)))
	warpHeader      = cuda.Equal("WARP", warpThreads)
	scalingHeader   = cuda.Layout[scales]("Scales")
	deflationHeader = cuda.Layout[stopped]("Stopped")
	panelHeader     = cuda.Layout[panelArgument]("Panel")
	tilesHeader     = cuda.All(cuda.Layout[tiles]("Tiles"), cuda.Equal("TILE_THREADS", tileThreads), cuda.Equal("TILE_UNROLL", tileUnroll))
	packedHeader    = cuda.All(
		cuda.Layout[packedPanel]("PackedPanel"), cuda.Equal("PACKED_WIDTH", schedule.SweepWidth), cuda.Equal("CHUNK_ROWS", packedRows),
		cuda.Equal("TERM_WORDS", termBytes/wordBytes), cuda.Equal("T_WORDS", packedTSize/wordBytes))
	// schedule.SharedMatrixBytes allows four numbers for each column: a reflector and a note.
	sharedMatrixHeader = cuda.All(warpHeader, cuda.Equal("sizeof(Reflector<real>) / sizeof(real)", 3))
)

// packedIn asserts the layout of reflectors that are packed for this arithmetic.
func packedIn(mode schedule.Precision) []cuda.Assertion {
	return []cuda.Assertion{packedHeader, cuda.Equal("PAIR_WORDS<MODE>", termsOf(mode))}
}

// fitsShared asserts that the kernel's struct Shared fits in what a launch gives it.
func fitsShared(bytes int) cuda.Assertion { return cuda.AtMost("sizeof(Shared)", bytes) }
