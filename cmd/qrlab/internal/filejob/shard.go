package filejob

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// Shard is part Index of Count equal parts of a batch, counting from 0. The zero
// Shard is the whole.
type Shard struct{ Index, Count int }

// A shard's file has more arrays, by which Merge knows its place.
const (
	shardArray = "shard"       // index, count and a fingerprint of the job
	batchArray = "batch_shape" // the leading dimensions of the whole
	// checksumsArray has checksums of the arithmetic and of the input. Merge also
	// takes shards without it.
	checksumsArray = "shard_checksums"
)

// Every shard reads the same sample of the input for its checksum: all of it up to
// sampleRuns·runBytes, and otherwise so many runs of matrices, evenly spaced.
const (
	sampleRuns = 16
	runBytes   = 16 << 20 // in float64
)

// part returns the shard's range of so many matrices.
func (s Shard) part(matrices int) (first, end int) {
	if s == (Shard{}) {
		return 0, matrices
	}
	boundary := func(index int) int {
		high, low := bits.Mul64(uint64(matrices), uint64(index))
		quotient, _ := bits.Div64(high, low, uint64(s.Count))
		return int(quotient)
	}
	return boundary(s.Index), boundary(s.Index + 1)
}

func (j Factoring) shardArrays(file *matio.File) []Array {
	if j.Shard == (Shard{}) {
		return nil
	}
	return []Array{newArray[int64](shardArray, nil, 3), newArray[int64](batchArray, nil, len(leadingDims(file))), newArray[int64](checksumsArray, nil, 2)}
}

// putShard fills a shard's own arrays. The fingerprint covers the request and
// the file's first matrix.
func putShard[T qrlib.Float](ctx context.Context, j Factoring, file *matio.File, out *sink) error {
	if j.Shard == (Shard{}) {
		return nil
	}
	sample, err := matio.ReadRange[T](file, 0, min(1, file.Shape().Batch))
	if err != nil {
		return err
	}
	fingerprint := crc32.NewIEEE()
	fmt.Fprintln(fingerprint, file.Dims(), j.Float64, j.Mode, j.Positive, j.Pivot)
	if err := writeElements(fingerprint, sample.Data); err != nil {
		return err
	}
	input, err := inputChecksum(ctx, file)
	if err != nil {
		return err
	}
	put(out, shardArray, []int64{int64(j.Shard.Index), int64(j.Shard.Count), int64(fingerprint.Sum32())})
	put(out, batchArray, convert[int64](leadingDims(file)))
	put(out, checksumsArray, []int64{int64(crc32.ChecksumIEEE([]byte(j.Arithmetic))), int64(input)})
	return out.err
}

func inputChecksum(ctx context.Context, file *matio.File) (uint32, error) {
	shape, sum := file.Shape(), crc32.NewIEEE()
	for _, run := range sampledRuns(shape) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		sample, err := matio.ReadRange[float64](file, run.first, run.count)
		if err == nil {
			err = writeElements(sum, sample.Data)
		}
		if err != nil {
			return 0, err
		}
	}
	return sum.Sum32(), nil
}

type run struct{ first, count int }

// sampledRuns always include the first matrix and the last.
func sampledRuns(shape qrlib.Shape) []run {
	matrixBytes := max(8*shape.M*shape.N, 1)
	length := max(runBytes/matrixBytes, 1)
	all := (shape.Batch + length - 1) / length
	runs := make([]run, min(all, max(sampleRuns*runBytes/(length*matrixBytes), 2)))
	for i := range runs {
		first := i * (all - 1) / max(len(runs)-1, 1) * length
		runs[i] = run{first, min(length, shape.Batch-first)}
	}
	return runs
}

// writeElements writes a piece at a time, since binary.Write copies what it is given.
func writeElements[T qrlib.Float](w io.Writer, data []T) error {
	for piece := range slices.Chunk(data, 1<<12) {
		if err := binary.Write(w, binary.LittleEndian, piece); err != nil {
			return err
		}
	}
	return nil
}
