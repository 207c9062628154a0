package filejob

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// Shard is part Index of Count equal parts of a batch, counting from 0. The zero
// Shard is the whole.
type Shard struct{ Index, Count int }

// A shard's file has two more arrays, by which Merge knows its place.
const (
	shardArray = "shard"       // index, count and a fingerprint of the job
	batchArray = "batch_shape" // the leading dimensions of the whole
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
	return []Array{newArray[int64](shardArray, nil, 3), newArray[int64](batchArray, nil, len(leadingDims(file)))}
}

// putShard fills a shard's own arrays. The fingerprint covers the request and
// the file's first matrix, which every shard can afford to read.
func putShard[T qrlib.Float](j Factoring, file *matio.File, out *sink) error {
	if j.Shard == (Shard{}) {
		return nil
	}
	sample, err := matio.ReadRange[T](file, 0, min(1, file.Shape().Batch))
	if err != nil {
		return err
	}
	fingerprint := crc32.NewIEEE()
	fmt.Fprintln(fingerprint, file.Dims(), j.Float64, j.Mode, j.Positive, j.Pivot)
	if err := binary.Write(fingerprint, binary.LittleEndian, sample.Data); err != nil {
		return err
	}
	put(out, shardArray, []int64{int64(j.Shard.Index), int64(j.Shard.Count), int64(fingerprint.Sum32())})
	put(out, batchArray, convert[int64](leadingDims(file)))
	return out.err
}
