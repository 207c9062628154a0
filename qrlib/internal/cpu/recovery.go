package cpu

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
)

// recovery finds a panel's Householder form from its Gram matrix and its top
// square alone, in float64.
//
// Householder QR of P is the LU factorization P − [R; 0] = V·U without pivoting,
// where each row of R is that of the Cholesky factor, signed against the pivot.
// One elimination therefore gives both, and the rest of V is the rest of P times U⁻¹.
type recovery struct {
	buffer dense.Buffer[float64]

	// The inputs. Eliminate overwrites top with R and the top of V, as in H.
	gram, top dense.Matrix[float64]

	inverse dense.Matrix[float64] // U⁻¹
	tau     []float64
	squares []float64 // of the panel's column norms
	tails   []float64 // the squared norm of each reflector's tail, over U's pivot squared
}

// reset makes room for a panel of n columns, with a zero Gram matrix.
func (r *recovery) reset(n int) {
	stride := dense.PaddedStride[float64](n)
	all := dense.Matrix[float64]{Data: r.buffer.Slice((3*n + 3) * stride), Rows: 3*n + 3, Cols: n, Stride: stride}
	clear(all.Data)
	r.gram, r.top, r.inverse = all.Sub(0, 0, n, n), all.Sub(n, 0, n, n), all.Sub(2*n, 0, n, n)
	r.tau, r.squares, r.tails = all.Row(3*n), all.Row(3*n+1), all.Row(3*n+2)
}

// eliminate works on a panel of the given height. A breakdown leaves NaN or Inf in U⁻¹.
func (r *recovery) eliminate(rows int) {
	n := len(r.tau)
	for j := range n {
		r.squares[j] = r.gram.At(j, j)
	}
	for j := range n {
		g, row, u := r.gram.Row(j)[j:], r.top.Row(j)[j:], r.inverse.Row(j)[j:]
		if r.squares[j] == 0 || j == rows-1 {
			u[0], r.tails[j] = 1, math.Inf(1) // no reflector: the row is R's as it stands
		} else {
			pivot := row[0]
			beta := -math.Copysign(math.Sqrt(g[0]), pivot)
			for c := range row {
				row[c], u[c] = g[c]/beta, row[c]-g[c]/beta
			}
			r.tau[j], r.tails[j] = -u[0]/beta, (g[0]-pivot*pivot)/(u[0]*u[0])
		}
		for i := j + 1; i < n; i++ {
			below := r.top.Row(i)[j:]
			below[0] /= u[0]
			subtractScaled(below[1:], below[0], u[1:])
			subtractScaled(r.gram.Row(i)[i:], row[i-j], row[i-j:])
		}
	}
	invertUpper(r.inverse, r.gram.Row(0))
}

// invertUpper inverts an upper triangular matrix in place, from the last row up.
func invertUpper(u dense.Matrix[float64], spare []float64) {
	for i := u.Rows - 1; i >= 0; i-- {
		row := u.Row(i)
		copy(spare, row)
		clear(row)
		row[i] = 1 / spare[i]
		for k := i + 1; k < u.Rows; k++ {
			subtractScaled(row[k:], spare[k]*row[i], u.Row(k)[k:])
		}
	}
}

// subtractScaled computes y −= a·x.
func subtractScaled[T Float](y []T, a T, x []T) {
	y = y[:len(x)]
	for i := range x {
		y[i] -= a * x[i]
	}
}
