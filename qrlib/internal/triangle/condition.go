package triangle

import "math"

// In this file U is the upper triangle of as many places as a vector has entries.

// probes is the number of random vectors from which U⁻¹ is estimated.
const probes = 7

// probeEntry is entry i of a probe: a hash, uniform with mean 0 and variance 1.
func probeEntry(probe, i int) float64 {
	h := uint32(i*probes+probe+1) * 0x9e3779b9
	h = (h ^ h>>15) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return (float64(h)*0x1p-31 - 1) * math.Sqrt(3)
}

// prepareProbes makes each probe at least so long.
func (w *Workspace) prepareProbes(order int) {
	for i := len(w.probes[0]); i < order; i++ {
		for probe := range probes {
			w.probes[probe] = append(w.probes[probe], probeEntry(probe, i))
		}
	}
}

// inverse is what is estimated of U⁻¹. For a singular U all are Inf.
type inverse struct {
	norm float64 // ‖U⁻¹‖₂, from below
	// longestRow is the largest norm of a row. Its reciprocal is the least distance
	// of a column from the span of the others, and no pivot is smaller in any order.
	longestRow float64
	frobenius  float64 // ‖U⁻¹‖_F, which no column of U⁻¹ exceeds in any order
}

// estimateRows applies U⁻¹ to the probes, which makes each entry's mean square that of its row,
// and gives an inverse without its norm. With relative set, rows are measured in the
// columns' own units, against the heaviest.
func (w *Workspace) estimateRows(order int, relative bool) (e inverse) {
	c := &w.r
	w.prepareProbes(order)
	x := w.vectors.Matrix(probes, order)
	for probe := range probes {
		copy(x.Row(probe), w.probes[probe])
	}
	c.substitute(x)
	w.squares = resize(w.squares, order)
	squares := w.squares
	for probe := range probes {
		for i, entry := range x.Row(probe) {
			squares[i] += entry * entry
		}
	}
	heaviest, total := c.heaviest(), 0.0
	for i, square := range squares {
		row := math.Sqrt(square / probes)
		if relative {
			row *= heaviest / c.weight(i)
		}
		e.longestRow, total = max(e.longestRow, row), total+square
	}
	e.frobenius = math.Sqrt(total / probes)
	return e.checked()
}

// estimateInverse is estimateRows followed by U⁻ᵀ, which completes a round of the power method.
func (w *Workspace) estimateInverse(order int, relative bool) inverse {
	e := w.estimateRows(order, relative)
	c, x := &w.r, w.vectors.Matrix(probes, order) // as estimateRows left them
	var before [probes]float64
	for probe := range probes {
		before[probe] = c.dot(x.Row(probe), x.Row(probe))
	}
	c.substituteTransposed(x)
	for probe := 0; probe < probes && order > 0; probe++ {
		e.norm = max(e.norm, c.dot(x.Row(probe), x.Row(probe))/before[probe])
	}
	e.norm = math.Sqrt(e.norm)
	return e.checked()
}

// checked turns into Inf the NaN that an overflow leaves, which must never pass for a small number.
func (e inverse) checked() inverse {
	if notFinite(e.norm) || notFinite(e.longestRow) || notFinite(e.frobenius) {
		return inverse{math.Inf(1), math.Inf(1), math.Inf(1)}
	}
	return e
}

// These allow for low estimates of the longest row and of the Frobenius norm.
const trustMargin, frobeniusMargin = 4, 2

// surelyIndependent reports whether no pivot can be under the tolerance, or be taken
// for rounding error, so that the pivoted pass can be skipped.
func (e inverse) surelyIndependent(tolerance Tolerances) bool {
	aboveRounding := tolerance.Relative || e.frobenius*columnError(tolerance)*frobeniusMargin < 1
	return aboveRounding && e.longestRow*tolerance.Rank*trustMargin < 1
}

// estimateNorm estimates ‖U‖₂ from below, by two rounds of the power method. The
// columns have unit length, so nothing can overflow.
func (c *columns) estimateNorm(x []float64) float64 {
	for i := range x {
		x[i] = probeEntry(0, i) + 1 // the columns of real data often share a direction
	}
	c.multiply(x)
	c.multiplyTransposed(x)
	c.multiply(x)
	before := c.dot(x, x)
	c.multiplyTransposed(x)
	if !(before > 0) {
		return 1
	}
	return max(1, math.Sqrt(c.dot(x, x)/before))
}

// multiply is x = U·x.
func (c *columns) multiply(x []float64) {
	for j := range x {
		column := c.at(j)
		c.addMultiple(x[:j], x[j], column[:j])
		x[j] *= column[j]
	}
}

// multiplyTransposed is x = Uᵀ·x.
func (c *columns) multiplyTransposed(x []float64) {
	for j := len(x) - 1; j >= 0; j-- {
		x[j] = c.dot(c.at(j)[:j+1], x)
	}
}
