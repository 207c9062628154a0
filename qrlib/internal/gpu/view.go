package gpu

import (
	"cmp"
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// view is a batch of row-major matrices, which a kernel takes as Batch<real>.
// Strides count elements.
type view struct {
	Data                    cuda.Ptr
	MatrixStride, RowStride int64
	element                 int `cuda:"-"` // bytes
}

// at moves the origin of every matrix.
func (v view) at(row, column int) view {
	v.Data = v.Data.Add((row*int(v.RowStride) + column) * v.element)
	return v
}

// from drops the matrices before this one.
func (v view) from(matrix int) view {
	v.Data = v.Data.Add(matrix * int(v.MatrixStride) * v.element)
	return v
}

// aligned reports whether every row starts on a 16-byte boundary.
func (v view) aligned() bool {
	return (int64(v.Data)|v.MatrixStride*int64(v.element)|v.RowStride*int64(v.element))%schedule.VectorBytes == 0
}

// endToEnd reports whether matrices of this shape follow one another with no gaps.
func (v view) endToEnd(shape schedule.Shape) bool {
	return v.RowStride == int64(shape.N) && v.MatrixStride == int64(shape.M*shape.N)
}

func (v view) matrix() cuda.Matrix {
	return cuda.Matrix{Data: v.Data, MatrixStride: v.MatrixStride, RowStride: v.RowStride}
}

// newView checks a caller's matrices, and fills in the strides left zero.
func newView(o operand.Operand, place operand.View, matrices int) (view, error) {
	name, element := o.Name, o.EntryBytes
	batch, rows, columns := int64(matrices), int64(o.Rows), int64(o.Columns)
	v := view{Data: cuda.Ptr(place.Pointer), RowStride: cmp.Or(int64(place.RowStride), columns), element: element}
	v.MatrixStride = cmp.Or(int64(place.MatrixStride), rows*v.RowStride)
	stacked := batch == 1 || v.MatrixStride >= (rows-1)*v.RowStride+columns
	sideBySide := v.MatrixStride >= columns && v.RowStride >= (batch-1)*v.MatrixStride+columns
	switch {
	case min(batch, rows, columns) == 0:
	case v.Data == 0:
		return v, fmt.Errorf("%w: %s is a null pointer", operand.ErrShape, name)
	case v.Data%cuda.Ptr(element) != 0:
		return v, fmt.Errorf("%w: %s is not aligned to its %d-byte elements", operand.ErrShape, name, element)
	case v.RowStride < columns:
		return v, fmt.Errorf("%w: %s has a row stride of %d, less than its %d columns", operand.ErrShape, name, v.RowStride, columns)
	case v.MatrixStride < 0 || !stacked && !sideBySide:
		return v, fmt.Errorf("%w: %s has a matrix stride of %d, so its %d×%d matrices overlap", operand.ErrShape, name, v.MatrixStride, rows, columns)
	}
	return v, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// runLength is how many adjacent entries a thread can move at once, in these
// many columns from the views' origins.
func runLength(columns int, views ...view) int {
	for _, v := range views {
		if !v.aligned() || columns*v.element%schedule.VectorBytes != 0 {
			return 1
		}
	}
	return schedule.VectorBytes / views[0].element
}
