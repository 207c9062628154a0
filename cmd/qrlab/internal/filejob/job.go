// Package filejob runs the library from files to files. A batch goes through in
// chunks, so neither the input nor the output has to fit in memory.
package filejob

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matio"
)

// Config is what every job takes.
type Config struct {
	Device  *qrlib.Device
	Options []qrlib.Option
	Float64 bool
	Output  string // a path, or empty to write nothing
	// Memory is about how many bytes the matrices of one chunk, with all their
	// results, may take. A chunk has at least one. Zero chooses for the device.
	Memory int64
	// Started, if set, is called when the first chunk has been read and found sound.
	Started func()
	// Progress, if set, hears of each chunk when there are several.
	Progress func(done, total int)
}

func (c Config) options(more ...qrlib.Option) []qrlib.Option {
	return slices.Concat(c.Options, more, []qrlib.Option{qrlib.WithDevice(c.Device)})
}

func (c Config) start(isFirstChunk bool) {
	if isFirstChunk && c.Started != nil {
		c.Started()
	}
}

// eachChunk calls work on consecutive parts of the matrices from first to end,
// and once with no matrices if there are none.
func (c Config) eachChunk(ctx context.Context, first, end int, each cost, work func(first, count int) error) error {
	size, err := c.chunkSize(end-first, each)
	if err != nil {
		return err
	}
	for at := first; ; {
		count := min(size, end-at)
		if err := work(at, count); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		at += count
		if c.Progress != nil && size < end-first {
			c.Progress(at-first, end-first)
		}
		if at == end {
			return nil
		}
		if size == 1 && each.held > cpuChunkBytes/4 {
			runtime.GC() // there may be no room for this matrix and the next
		}
	}
}

// readFinite reads a chunk, and refuses NaN and Inf by their place in the file.
func readFinite[T qrlib.Float](file *matio.File, first, count int) (*qrlib.Batch[T], error) {
	batch, err := matio.ReadRange[T](file, first, count)
	if err != nil {
		return nil, err
	}
	notFinite := func(x T) bool { return math.IsNaN(float64(x - x)) }
	at := slices.IndexFunc(batch.Data, notFinite)
	if at < 0 {
		return batch, nil
	}
	var bad qrlib.MatrixError
	for matrix := range count {
		if slices.ContainsFunc(batch.Matrix(matrix), notFinite) {
			bad.NotFinite = append(bad.NotFinite, first+matrix)
		}
	}
	return nil, fmt.Errorf("%s: %w (the first is %v at row %d, column %d, counting from 0)",
		file.Name(), &bad, batch.Data[at], at/batch.N%batch.M, at%batch.N)
}

// renumber makes the library's error about a chunk speak of the whole file.
func renumber(err error, file *matio.File, first int) error {
	var bad *qrlib.MatrixError
	if !errors.As(err, &bad) {
		return err
	}
	for _, indices := range [][]int{bad.NotFinite, bad.Overflow} {
		for i := range indices {
			indices[i] += first
		}
	}
	return fmt.Errorf("%s: %w", file.Name(), bad)
}

// leadingDims are the dimensions of a file's batch.
func leadingDims(file *matio.File) []int {
	dims := file.Dims()
	return dims[:max(len(dims)-2, 0)]
}

func sizeOf[T matio.Number]() float64 { return float64(unsafe.Sizeof(T(0))) }
