package triangle

import "math"

// columns is a matrix stored by columns of unit length. The first n can be pivoted;
// the rest are right-hand sides. Pivoting moves indices, never data.
type columns struct {
	data    []float64
	rows, n int
	order   []int // order[j] is the column now in place j
	// Column j was lengths[j]·2^exponents[j] long before normalize. Kept apart, neither overflows.
	lengths   []float64
	exponents []int
	// weights are the lengths of the first n columns in a common unit, 2^unit.
	weights []float64
	unit    int
	keys    []float64 // by place: the norm of what is left of the column
	tau     []float64
	// rowOrder[i] is the row now in place i, when rows are pivoted too.
	rowOrder []int
}

func (c *columns) reset(rows, n, extra int) {
	c.rows, c.n = rows, n
	c.data = resize(c.data, rows*(n+extra))
	c.lengths, c.exponents = resize(c.lengths, n+extra), resize(c.exponents, n+extra)
	c.weights, c.keys, c.tau = resize(c.weights, n), resize(c.keys, n), resize(c.tau, n)
	c.order, c.rowOrder = identity(c.order, n+extra), identity(c.rowOrder, rows)
}

func identity(s []int, n int) []int {
	s = resize(s, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// at returns the column in place j.
func (c *columns) at(j int) []float64 { return c.data[c.order[j]*c.rows:][:c.rows] }

// weight is that of the column in place j.
func (c *columns) weight(j int) float64 { return c.weights[c.order[j]] }

// normalize gives each nonzero column unit length, adding to its exponent, and sets
// the weights. It reports whether every entry is finite.
func (c *columns) normalize() (finite bool) {
	finite = true
	for j := range c.order {
		column := c.at(j)
		peak, scaled := splitNorm(column)
		finite = finite && !notFinite(peak)
		fraction, exponent := math.Frexp(peak)
		c.lengths[j], c.exponents[j] = fraction*scaled, c.exponents[j]+exponent
		if peak > 0 {
			for i := range column {
				column[i] = column[i] / peak / scaled
			}
		}
	}
	least, most := math.MaxInt32, math.MinInt32
	for j := range c.n {
		if c.lengths[j] > 0 {
			least, most = min(least, c.exponents[j]), max(most, c.exponents[j])
		}
	}
	c.unit = (least + most) / 2 // which leaves the most room on both sides
	for j := range c.n {
		c.weights[j] = min(math.Ldexp(c.lengths[j], c.exponents[j]-c.unit), math.MaxFloat64)
	}
	return finite
}

// heaviest is the largest weight.
func (c *columns) heaviest() (weight float64) {
	for _, w := range c.weights {
		weight = max(weight, w)
	}
	return weight
}

// splitNorm gives ‖x‖₂ as peak·scaled, without overflow or underflow.
func splitNorm(x []float64) (peak, scaled float64) {
	for _, value := range x {
		if value = math.Abs(value); value > peak || math.IsNaN(value) {
			peak = value
		}
	}
	if peak == 0 {
		return 0, 0
	}
	for _, value := range x {
		value /= peak
		scaled += value * value
	}
	return peak, math.Sqrt(scaled)
}

func norm(x []float64) float64 {
	peak, scaled := splitNorm(x)
	return peak * scaled
}

// dot keeps four sums so that the additions overlap.
func dot(x, y []float64) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i := range x {
		a += x[i] * y[i]
	}
	return (a + b) + (c + d)
}

// addMultiple is y += alpha·x.
func addMultiple(y []float64, alpha float64, x []float64) {
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		y[0], y[1], y[2], y[3] = y[0]+alpha*x[0], y[1]+alpha*x[1], y[2]+alpha*x[2], y[3]+alpha*x[3]
	}
	for i := range x {
		y[i] += alpha * x[i]
	}
}

func scale(x []float64, alpha float64) {
	for i := range x {
		x[i] *= alpha
	}
}
