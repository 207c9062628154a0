package triangle

import (
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
)

// factors is a matrix stored by columns, which a Householder QR with column pivoting
// turns into H and tau. The first n columns can be pivoted; the rest are right-hand sides.
type factors[T Float] struct {
	processor[T]
	memory  dense.Buffer[T]
	data    dense.Matrix[T] // row j is the column in place j
	rows, n int
	order   []int     // order[j] is the column now in place j
	weights []float64 // by column: what its norm is multiplied by, to compare it in the original units
	keys    []float64 // by place: the norm of what is left of the column
	squares []T       // by place: the square of that norm, as the last reflector left it
	tau     []T
	// rowOrder[i] is the row now in place i, when rows are pivoted too.
	rowOrder []int
}

// pivoting says how the pivots are chosen.
type pivoting struct {
	tolerance float64 // stop at a pivot that is no larger
	tie       float64 // take the first column within this fraction of the largest
	earliest  bool    // first by the columns' own numbers, and not by their places as in LAPACK
	weighted  bool    // compare norms in the original units, as the weights give them
	rows      bool    // also bring the pivot column's largest entry to the top
}

// reset leaves the entries as it finds them.
func (f *factors[T]) reset(rows, n, extra int) {
	f.rows, f.n = rows, n
	f.data, f.order = f.memory.Matrix(n+extra, rows), identity(f.order, n+extra)
	f.weights, f.keys, f.tau = resize(f.weights, n), resize(f.keys, n), resize(f.tau, n)
	f.squares, f.rowOrder = resize(f.squares, n+extra), identity(f.rowOrder, rows)
}

func identity(s []int, n int) []int {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = i
	}
	return s
}

// steps is the most pivots that there can be.
func (f *factors[T]) steps() int { return min(f.rows, f.n) }

// at returns the column in place j.
func (f *factors[T]) at(j int) []T { return f.data.Data[j*f.data.Stride:][:f.rows] }

// weight is that of the column in place j.
func (f *factors[T]) weight(j int) float64 { return f.weights[f.order[j]] }

// swap exchanges the columns in two places.
func (f *factors[T]) swap(j, k int) {
	if j != k {
		f.order[j], f.order[k] = f.order[k], f.order[j]
		exchange(f.at(j), f.at(k))
	}
}

func (f *factors[T]) writeOrder(to []int32) {
	for j := range to {
		to[j] = int32(f.order[j])
	}
}

// measure sets the key of place j from the rows from k on. Norms are always summed
// afresh: updating them cancels badly just where the rank is decided.
func (f *factors[T]) measure(j, k int, weighted bool) {
	rest := f.at(j)[k:]
	f.setKey(j, f.dot(rest, rest), weighted)
}

func (f *factors[T]) setKey(j int, square float64, weighted bool) {
	key := math.Sqrt(square)
	if weighted {
		key *= f.weight(j)
	}
	f.keys[j] = key
}

// largestKey finds the first place from k on that has the largest key.
func (f *factors[T]) largestKey(k int) (place int) {
	largest := f.keys[k]
	for j, key := range f.keys[k:] {
		if key > largest {
			place, largest = j, key
		}
	}
	return k + place
}

// chooseNear finds the place of pivot k, given the largest key, unless that is within the tolerance.
func (f *factors[T]) chooseNear(p pivoting, k int, largest float64) (best int, found bool) {
	if !(largest > p.tolerance) {
		return 0, false
	}
	least := largest * (1 - p.tie)
	for j, key := range f.keys[k:] {
		if key >= least && key > p.tolerance && (!found || f.order[k+j] < f.order[best]) {
			if best, found = k+j, true; !p.earliest {
				break
			}
		}
	}
	return best, found
}

func (f *factors[T]) makeReflector(k int) { f.tau[k] = f.householder(f.at(k)[k:]) }

// householder turns x into beta, followed by the tail of its reflector, and returns tau.
// A negligible tail becomes zero.
func (p *processor[T]) householder(x []T) (tau T) {
	tail := x[1:]
	h := dense.MakeReflector(x[0], p.dot(tail, tail))
	if h.Tau == 0 {
		clear(tail)
	} else {
		scale(tail, h.Scale)
	}
	x[0] = h.Beta
	return h.Tau
}
