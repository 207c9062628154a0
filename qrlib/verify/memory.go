package verify

import (
	"runtime"

	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// ScratchBytes estimates the host memory that [Check] or [CheckQR] takes besides
// its arguments, for A of this shape and Q of so many columns.
func ScratchBytes(a qrlib.Shape, qColumns int) float64 {
	const (
		float64Bytes   = 8
		reportBytes    = 3 * float64Bytes
		tilesPerThread = 3
	)
	threads, m := runtime.GOMAXPROCS(0), float64(a.M)
	underWay := float64(min(a.Batch, threads))
	columns := max(a.N, qColumns)
	tiles := min(float64(threads), underWay*float64((columns+tileWidth-1)/tileWidth))
	// Each matrix under way has its reflectors and its Q, and each thread its tiles.
	elements := underWay*(2*m*float64(qColumns)+4*float64(a.N)) + tiles*tilesPerThread*m*float64(min(columns, tileWidth))
	return elements*float64Bytes + float64(a.Batch)*reportBytes
}

// affordCell refuses a shape of the grid for which the host has no memory.
func affordCell[T qrlib.Float](g Grid, shape qrlib.Shape) error {
	if g.Device.IsGPU() { // its matrices stay on the device
		return nil
	}
	input := float64(shape.Batch) * float64(shape.M) * float64(shape.N) * float64(harness.ElementSize[T]())
	return hostmem.Check("checking it", inputCopies*input+ScratchBytes(shape, shape.K()))
}
