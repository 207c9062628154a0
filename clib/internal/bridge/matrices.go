package bridge

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/qrlab/qrlab/qrlib"
)

// matrices is an operand in the caller's host memory.
type matrices[T qrlib.Float] struct {
	name string
	view qrlib.View
	qrlib.Shape
}

func (m matrices[T]) empty() bool { return min(m.Batch, m.M, m.N) == 0 }

func (m matrices[T]) strides() (matrix, row int) {
	row = cmp.Or(m.view.RowStride, m.N)
	return cmp.Or(m.view.MatrixStride, m.M*row), row
}

// check holds a view to the rules of one on a GPU, and to the size of an address space.
func (m matrices[T]) check() error {
	const addressable = 1 << 47 // bytes
	size := unsafe.Sizeof(T(0))
	matrix, row := m.strides()
	span := float64(m.Batch-1)*float64(matrix) + float64(m.M-1)*float64(row) + float64(m.N)
	stacked := m.Batch == 1 || matrix >= (m.M-1)*row+m.N
	sideBySide := matrix >= m.N && row >= (m.Batch-1)*matrix+m.N
	switch {
	case m.empty():
	case m.view.Pointer == 0:
		return fmt.Errorf("%w: %s is a null pointer", ErrArgument, m.name)
	case m.view.Pointer%size != 0:
		return fmt.Errorf("%w: %s is not aligned to its %d-byte elements", ErrArgument, m.name, size)
	case row < m.N:
		return fmt.Errorf("%w: %s has a row stride of %d, less than its %d columns", ErrArgument, m.name, row, m.N)
	case span*float64(size) >= addressable:
		return fmt.Errorf("%w: %s, of %v with strides %d and %d, is larger than any memory", ErrArgument, m.name, m.Shape, matrix, row)
	case matrix < 0 || !stacked && !sideBySide:
		return fmt.Errorf("%w: %s has a matrix stride of %d, so its %d×%d matrices overlap", ErrArgument, m.name, matrix, m.M, m.N)
	}
	return nil
}

// memory runs from the first element to the last.
func (m matrices[T]) memory() []T {
	if m.empty() {
		return nil
	}
	matrix, row := m.strides()
	first := unsafe.Add(nil, m.view.Pointer) // not Go's memory, so it cannot move
	return unsafe.Slice((*T)(first), (m.Batch-1)*matrix+(m.M-1)*row+m.N)
}

func (m matrices[T]) packed() bool {
	matrix, row := m.strides()
	return m.empty() || (m.M == 1 || row == m.N) && (m.Batch == 1 || matrix == m.M*m.N)
}

// eachRow pairs the rows with those of a packed batch.
func (m matrices[T]) eachRow(packed []T, visit func(own, packed []T)) {
	memory := m.memory()
	matrix, row := m.strides()
	for b := range m.Batch {
		for i := range m.M {
			visit(memory[b*matrix+i*row:][:m.N], packed[(b*m.M+i)*m.N:][:m.N])
		}
	}
}

// read gives the matrices as a batch, which is a copy only if they are not packed.
func (m matrices[T]) read() (*qrlib.Batch[T], error) {
	if m.packed() {
		return qrlib.WrapBatch(m.memory(), m.Batch, m.M, m.N)
	}
	batch := qrlib.NewBatch[T](m.Batch, m.M, m.N)
	if err := batch.Validate(); err != nil {
		return nil, err
	}
	m.eachRow(batch.Data, func(own, packed []T) { copy(packed, own) })
	return batch, nil
}

func (m matrices[T]) write(from *qrlib.Batch[T]) {
	if m.packed() {
		copy(m.memory(), from.Data)
		return
	}
	m.eachRow(from.Data, func(own, packed []T) { copy(own, packed) })
}
