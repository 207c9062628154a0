package qrlib

import (
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/internal/hostmem"
)

// Batch holds matrices of one shape in host memory, one after another, each
// row by row: the layout of a C-ordered NumPy array of shape (Batch, M, N).
type Batch[T Float] struct {
	Shape
	Data []T
}

// NewBatch returns a batch of m×n zero matrices. If the shape is negative, or
// larger than the machine's memory, the batch has no Data and every function
// that takes it returns the error of [Batch.Validate].
func NewBatch[T Float](batch, m, n int) *Batch[T] {
	shape := Shape{batch, m, n}
	b, err := allocate[T](shape)
	if err != nil {
		return &Batch[T]{Shape: shape}
	}
	return b
}

// WrapBatch returns a batch of m×n matrices that shares the caller's slice.
func WrapBatch[T Float](data []T, batch, m, n int) (*Batch[T], error) {
	b := &Batch[T]{Shape{batch, m, n}, data}
	if err := b.Validate(); err != nil {
		return nil, err
	}
	return b, nil
}

// Validate reports whether Data has the length that the shape calls for.
func (b *Batch[T]) Validate() error {
	if b == nil {
		return fmt.Errorf("%w: the batch is nil", ErrShape)
	}
	if err := b.check(); err != nil {
		return err
	}
	if len(b.Data) == b.elements() {
		return nil
	}
	if err := checkHostSize[T](b.Shape); err != nil && b.Data == nil {
		return err
	}
	return fmt.Errorf("%w: %v needs %d elements, but the data has %d", ErrShape, b.Shape, b.elements(), len(b.Data))
}

// Matrix returns the entries of one matrix, row by row, sharing Data. As with
// a slice, the index must be in range.
func (b *Batch[T]) Matrix(matrix int) []T {
	size := b.M * b.N
	return b.Data[matrix*size : (matrix+1)*size : (matrix+1)*size]
}

// At returns entry (i, j) of one matrix. The indices must be in range.
func (b *Batch[T]) At(matrix, i, j int) T { return b.row(matrix, i)[j] }

// Set changes entry (i, j) of one matrix. The indices must be in range.
func (b *Batch[T]) Set(matrix, i, j int, value T) { b.row(matrix, i)[j] = value }

// Clone returns a copy that shares nothing with b.
func (b *Batch[T]) Clone() *Batch[T] {
	if b == nil {
		return nil
	}
	return &Batch[T]{b.Shape, slices.Clone(b.Data)}
}

func (b *Batch[T]) row(matrix, i int) []T { return b.Matrix(matrix)[i*b.N : (i+1)*b.N] }

// allocate makes a zero batch, or says why it cannot exist: running out of
// memory would end the process.
func allocate[T Float](shape Shape) (*Batch[T], error) {
	if err := checkHostSize[T](shape); err != nil {
		return nil, err
	}
	return &Batch[T]{shape, make([]T, shape.elements())}, nil
}

func checkHostSize[T Float](shape Shape) error {
	if err := shape.check(); err != nil {
		return err
	}
	if bytes, have := float64(shape.elements()*sizeOf[T]()), float64(hostmem.Limit()); bytes > have {
		return fmt.Errorf("%w: %v takes %s, and this machine can hold %s", ErrShape, shape, hostmem.Format(bytes), hostmem.Format(have))
	}
	return nil
}
