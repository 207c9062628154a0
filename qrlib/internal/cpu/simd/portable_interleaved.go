package simd

import "math"

// vector is an entry of every interleaved matrix.
type vector[T Float] = [portableLanes]T

// lanesMatrix is a block of interleaved matrices.
type lanesMatrix[T Float] struct {
	data               []T
	rows, cols, stride int
}

func (m *lanesMatrix[T]) at(i, j int) *vector[T] {
	return (*vector[T])(m.data[i*m.stride+j*portableLanes:])
}

func interleaved[T Float](block, tau, units, extremes []T, rows, cols, stride int, negligible T, _, _ []T) {
	m := &lanesMatrix[T]{block, rows, cols, stride}
	clear(extremes[:2*portableLanes])
	for j := range cols {
		unit := units[j*portableLanes:][:portableLanes]
		clear(unit)
		peaks(unit, block[j*portableLanes:], rows, portableLanes, stride)
		peaks(extremes, unit, 1, portableLanes, 0)
		var inverse vector[T]
		for l, peak := range unit {
			unit[l] = unitOf(peak)
			inverse[l] = 1 / unit[l]
		}
		m.scale(0, rows, j, &inverse)
	}
	for j := range min(rows, cols) {
		t := (*vector[T])(tau[j*portableLanes:])
		m.makeReflector(j, t, negligible)
		for c := j + 1; c < cols; c++ {
			m.apply(j, c, t)
		}
	}
	for j := range cols {
		m.scale(0, min(j+1, rows), j, (*vector[T])(units[j*portableLanes:]))
		peaks(extremes[portableLanes:], block[j*portableLanes:], min(j+1, rows), portableLanes, stride)
	}
}

// unitOf is a peak's power of two, kept to where its reciprocal is normal too.
func unitOf[T Float](peak T) T {
	return min(max(powerOf(peak), 1/largestUnit[T]()), largestUnit[T]())
}

// scale multiplies column j from row lo up to row hi.
func (m *lanesMatrix[T]) scale(lo, hi, j int, factor *vector[T]) {
	for i := lo; i < hi; i++ {
		x := m.at(i, j)
		for l := range x {
			x[l] *= factor[l]
		}
	}
}

// tailSquares sums the squares under the diagonal of column j.
func (m *lanesMatrix[T]) tailSquares(j int) (squares vector[T]) {
	for i := j + 1; i < m.rows; i++ {
		for l, x := range m.at(i, j) {
			squares[l] += x * x
		}
	}
	return squares
}

// makeReflector takes tau = 2/vᵀv from the vector as it was rounded, since the
// bound on orthogonality is tightest for the smallest matrices.
func (m *lanesMatrix[T]) makeReflector(j int, tau *vector[T], negligible T) {
	var factor vector[T]
	pivots := m.at(j, j)
	for l, square := range m.tailSquares(j) {
		if pivot := pivots[l]; square > negligible {
			pivots[l] = T(-math.Copysign(math.Sqrt(float64(pivot*pivot+square)), float64(pivot)))
			factor[l] = 1 / (pivot - pivots[l])
		}
	}
	m.scale(j+1, m.rows, j, &factor)
	for l, square := range m.tailSquares(j) {
		if tau[l] = 0; factor[l] != 0 {
			tau[l] = 2 - 2*square/(1+square)
		}
	}
}

// apply reflects column c by reflector j.
func (m *lanesMatrix[T]) apply(j, c int, tau *vector[T]) {
	top := m.at(j, c)
	weights := *top
	for i := j + 1; i < m.rows; i++ {
		v, x := m.at(i, j), m.at(i, c)
		for l := range weights {
			weights[l] += v[l] * x[l]
		}
	}
	for l := range weights {
		weights[l] *= tau[l]
		top[l] -= weights[l]
	}
	for i := j + 1; i < m.rows; i++ {
		v, x := m.at(i, j), m.at(i, c)
		for l := range weights {
			x[l] -= v[l] * weights[l]
		}
	}
}
