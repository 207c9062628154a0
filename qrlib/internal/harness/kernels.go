// Package harness holds what the generator, the checker and the sweeps share.
package harness

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/element"
)

// The kernel files of the generator, the checker and the peers.
const (
	GenerateFile  = "checking/generate.cu"
	CheckFile     = "checking/check.cu"
	TransposeFile = "checking/transpose.cu"
)

// ElementSize is the size of a T in bytes.
func ElementSize[T qrlib.Float]() int { return element.Of[T]().Size() }

// IsFloat64 tells the two element types apart.
func IsFloat64[T qrlib.Float]() bool { return element.Of[T]() == element.Float64 }

// Epsilon is the distance from 1 to the next T.
func Epsilon[T qrlib.Float]() float64 { return element.Of[T]().Epsilon() }

// Kernel names a kernel compiled for T.
func Kernel[T qrlib.Float](file, entry string) cuda.Kernel {
	return cuda.Kernel{File: file, Entry: entry, Defines: []string{element.Of[T]().Define()}}.Asserting(assertions[file])
}

// Launch runs a kernel on at least this many threads along grid.x, as
// cuda/lib/entries.cuh expects. It passes each int as an int32.
func Launch(r *cuda.Recorder, kernel cuda.Kernel, threads int, args ...any) {
	const block = 128
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			args[i] = int32(n)
		}
	}
	r.Launch(cuda.Launch{Kernel: kernel, Grid: cuda.Dim{X: (threads + block - 1) / block}, Block: cuda.Dim{X: block}, Args: args})
}

// Packed is the view of packed matrices of this size.
func Packed(data cuda.Ptr, rows, columns int) cuda.Matrix {
	return cuda.Matrix{Data: data, MatrixStride: int64(rows) * int64(columns), RowStride: int64(columns)}
}

// Limits of one pass of the generator or the checker over part of a batch. The
// bytes bound their scratch, unless one matrix needs more.
const (
	chunkBytes    = 1 << 30
	chunkMatrices = 1 << 15
)

// Chunk is the number of matrices to take at a time, when each needs this many
// float64 of scratch. The chunks of a batch are about equal.
func Chunk(batch, scratch int) int {
	most := min(max(chunkBytes/(8*max(scratch, 1)), 1), chunkMatrices)
	chunks := max((batch+most-1)/most, 1)
	return (batch + chunks - 1) / chunks
}

// Share cuts count things into equal runs, and gives the bounds of one of them.
func Share(count, run, runs int) (first, end int) {
	return run * count / runs, (run + 1) * count / runs
}
