// Package plain is the float64 linear algebra of the checker and of the input
// generator. It shares no code with the executors, so that a fault in theirs
// cannot hide itself.
package plain

// Matrix is a view of float64 entries.
type Matrix struct {
	Rows, Cols           int
	data                 []float64
	rowStride, colStride int
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	stride := cols
	if cols%64 == 0 {
		stride += 8 // or the entries of a column compete for a few cache sets
	}
	return Matrix{Rows: rows, Cols: cols, data: make([]float64, rows*stride), rowStride: stride, colStride: 1}
}

// At returns the entry in row i and column j.
func (a Matrix) At(i, j int) float64 { return a.data[i*a.rowStride+j*a.colStride] }

// Row returns row i of a view that is not transposed.
func (a Matrix) Row(i int) []float64 { return a.data[i*a.rowStride:][:a.Cols] }

// T is the transpose, which shares a's entries.
func (a Matrix) T() Matrix {
	return Matrix{Rows: a.Cols, Cols: a.Rows, data: a.data, rowStride: a.colStride, colStride: a.rowStride}
}

// Block is the rows×cols view whose first entry is (i, j).
func (a Matrix) Block(i, j, rows, cols int) Matrix {
	if rows > 0 && cols > 0 {
		a.data = a.data[i*a.rowStride+j*a.colStride:]
	}
	a.Rows, a.Cols = rows, cols
	return a
}
