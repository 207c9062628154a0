package qrlib

import (
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

// Float is the element type of a matrix.
type Float interface{ float32 | float64 }

// Shape is a batch of M×N matrices. Any dimension may be zero.
type Shape struct{ Batch, M, N int }

// K is min(M, N): the number of reflectors of each matrix.
func (s Shape) K() int { return min(s.M, s.N) }

// String gives the shape as batch×m×n.
func (s Shape) String() string { return fmt.Sprintf("%d×%d×%d", s.Batch, s.M, s.N) }

// maxElements keeps every size in bytes, and sums of a few, within an int.
const maxElements = math.MaxInt >> 7

// check refuses a shape that no array can have.
func (s Shape) check() error {
	if s.Batch < 0 || s.M < 0 || s.N < 0 {
		return fmt.Errorf("%w: %v has a negative dimension", ErrShape, s)
	}
	product := 1
	for _, d := range []int{s.Batch, s.M, s.N} {
		if d = max(d, 1); d > maxElements/product {
			return fmt.Errorf("%w: %v has too many elements", ErrShape, s)
		}
		product *= d
	}
	return nil
}

func (s Shape) elements() int { return s.Batch * s.M * s.N }

// with is the same number of matrices in another size.
func (s Shape) with(m, n int) Shape { return Shape{s.Batch, m, n} }

func sizeOf[T Float]() int { return element.Of[T]().Size() }
