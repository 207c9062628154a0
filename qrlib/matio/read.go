package matio

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"unsafe"

	"github.com/qrlab/qrlab/qrlib"
)

// windowElements is how many elements are read and converted at a time.
const windowElements = 1 << 15

// Read returns all the matrices of the array that name gives, as in [Open],
// converted to T. A finite number too large for T is an error.
//
// The file's [File.Notes] go to the function given by [WithNotes]. Without one,
// those that concern numbers, such as an index column or a footer that was left
// out, go to the standard logger.
func Read[T qrlib.Float](name string, options ...Option) (*qrlib.Batch[T], error) {
	f, err := Open(name, options...)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	batch, err := takeAll[T](f)
	for _, n := range f.notes {
		if f.config.report != nil {
			f.config.report(f.config.worded(n.text))
		} else if !n.wordsOnly {
			log.Printf("matio: %s: %s", f.Name(), f.config.worded(n.text))
		}
	}
	return batch, err
}

// takeAll reads a file for the last time, so what it holds in T needs no copy.
func takeAll[T qrlib.Float](f *File) (*qrlib.Batch[T], error) {
	if f.values != nil && f.values.whole != nil {
		if data, ok := any(f.values.whole).([]T); ok {
			return &qrlib.Batch[T]{Shape: f.Shape(), Data: data}, nil
		}
	}
	return ReadRange[T](f, 0, f.Shape().Batch)
}

// ReadRange returns count matrices, starting at first, and holds no others in
// memory: it is the way through a file larger than the machine.
func ReadRange[T qrlib.Float](f *File, first, count int) (*qrlib.Batch[T], error) {
	if f == nil {
		return nil, fmt.Errorf("%w: the file is nil", qrlib.ErrShape)
	}
	batch, err := readRange[T](&f.array, first, count, f.config)
	return batch, f.explain(err)
}

func readRange[T qrlib.Float](a *array, first, count int, c config) (*qrlib.Batch[T], error) {
	shape := a.shape()
	if first < 0 || count < 0 || count > shape.Batch-first {
		return nil, fmt.Errorf("%w: %d matrices from index %d are not within %v", qrlib.ErrShape, count, first, shape)
	}
	size := shape.M * shape.N
	batch, err := allocate[T](qrlib.Shape{Batch: count, M: shape.M, N: shape.N}, c)
	if err != nil {
		return nil, err
	}
	out := batch.Data
	if a.fortran && len(a.dims) > 1 && len(out) > 0 {
		err = readFortran(a, out, first, count)
	} else {
		err = readElements(a, out, first*size, make([]byte, min(len(out), windowElements)*a.element.size))
	}
	if err == nil && first+count == shape.Batch {
		err = a.source.finish()
	}
	if err != nil {
		return nil, err
	}
	return batch, nil
}

// allocate makes a batch of zeros, if there is memory for it.
func allocate[T qrlib.Float](shape qrlib.Shape, c config) (*qrlib.Batch[T], error) {
	elements := shape.Batch * shape.M * shape.N
	if err := c.afford(shape.String(), float64(elements)*float64(unsafe.Sizeof(T(0)))); err != nil {
		return nil, err
	}
	return &qrlib.Batch[T]{Shape: shape, Data: make([]T, elements)}, nil
}

// readElements fills out with consecutive stored elements, using raw as a buffer.
func readElements[T qrlib.Float](a *array, out []T, start int, raw []byte) error {
	for window := range slices.Chunk(out, windowElements) {
		var overflow int
		var underflow bool
		if a.values != nil {
			overflow, underflow = narrow(window, func(i int) float64 { return *a.values.at(start + i) })
		} else {
			raw := raw[:len(window)*a.element.size]
			if err := a.source.fill(raw, a.offset+int64(start)*int64(a.element.size)); err != nil {
				return err
			}
			overflow, underflow = decode(window, raw, a.element)
		}
		if overflow >= 0 {
			return errors.New("the element at index " + formatDims(a.indexOf(start+overflow)) + " is too large for float32; use float64")
		}
		if underflow {
			a.note("some entries are too small for float32 and became zero")
		}
		start += len(window)
	}
	return nil
}

// indexOf gives the indices of the element stored at a position.
func (a *array) indexOf(position int) []int {
	index := make([]int, len(a.dims))
	for k := range index {
		if !a.fortran {
			k = len(index) - 1 - k
		}
		index[k], position = position%a.dims[k], position/a.dims[k]
	}
	return index
}

// readFortran gathers matrices from an array whose first index runs fastest. The
// file is then a sequence of planes, each with entry (i, j) of every matrix, and
// one pass forwards visits the wanted part of each.
func readFortran[T qrlib.Float](a *array, out []T, first, count int) error {
	shape := a.shape()
	type pick struct{ place, matrix int } // a place in every plane, and whose it is
	picks := make([]pick, count)
	for matrix := range picks {
		picks[matrix] = pick{fortranPlace(a.dims[:len(a.dims)-2], first+matrix), matrix}
	}
	slices.SortFunc(picks, func(p, q pick) int { return cmp.Compare(p.place, q.place) })

	size, total := shape.M*shape.N, product(a.dims)
	buffer := make([]T, min(total, windowElements))
	raw := make([]byte, len(buffer)*a.element.size)
	start, end := 0, 0 // of the stored elements in buffer
	for plane := range size {
		i, j := plane%shape.M, plane/shape.M
		for _, p := range picks {
			position := plane*shape.Batch + p.place
			if position >= end {
				start, end = position, min(position+len(buffer), total)
				if err := readElements(a, buffer[:end-start], start, raw); err != nil {
					return err
				}
			}
			out[p.matrix*size+i*shape.N+j] = buffer[position-start]
		}
	}
	return nil
}

// fortranPlace converts a position among dims from C's order to Fortran's.
func fortranPlace(dims []int, position int) int {
	place := 0
	for _, d := range slices.Backward(dims) {
		place, position = place*d+position%d, position/d
	}
	return place
}

// checkBinary refuses an array that is no matrix, or that its source cannot hold.
func (a *array) checkBinary() error {
	if len(a.dims) == 0 {
		return errors.New("the array is a scalar, not a matrix")
	}
	if err := checkDims(a.dims); err != nil {
		return err
	}
	need, have := int64(product(a.dims))*int64(a.element.size), a.source.size-a.offset
	if need > have {
		return fmt.Errorf("%w: %s of shape %s takes %d bytes, and there are at most %d",
			errTruncated, a.element.name, formatDims(a.dims), need, max(have, 0))
	}
	return nil
}
