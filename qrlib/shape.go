package qrlib

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Float is the element type of a matrix.
type Float interface{ float32 | float64 }

// Shape is a batch of M×N matrices. Any dimension may be zero.
type Shape struct{ Batch, M, N int }

// K is min(M, N): the number of reflectors of each matrix.
func (s Shape) K() int { return min(s.M, s.N) }

// String gives the shape as batch×m×n.
func (s Shape) String() string { return fmt.Sprintf("%d×%d×%d", s.Batch, s.M, s.N) }

// check refuses a shape that no array can have.
func (s Shape) check() error { return backend.CheckShape(schedule.Shape(s)) }

func (s Shape) elements() int { return s.Batch * s.M * s.N }

// with is the same number of matrices in another size.
func (s Shape) with(m, n int) Shape { return Shape{s.Batch, m, n} }

func sizeOf[T Float]() int { return element.Of[T]().Size() }
