package triangle

import "math"

// columns is a matrix stored by columns. The first n can be pivoted; the rest
// are right-hand sides. Pivoting moves indices, never data.
type columns struct {
	data    []float64
	rows, n int
	order   []int     // order[j] is the column now in place j
	lengths []float64 // each column's norm before normalize
	keys    []float64 // by place: the norm of what is left of the column
	tau     []float64
	// rowOrder[i] is the row now in place i, when rows are pivoted too.
	rowOrder []int
}

func (c *columns) reset(rows, n, extra int) {
	c.rows, c.n = rows, n
	c.data = resize(c.data, rows*(n+extra))
	c.lengths, c.keys, c.tau = resize(c.lengths, n), resize(c.keys, n), resize(c.tau, n)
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

// normalize gives each nonzero column unit length.
func (c *columns) normalize() {
	for j := range c.n {
		column := c.at(j)
		peak, scaled := splitNorm(column)
		c.lengths[j] = peak * scaled
		if peak > 0 {
			for i := range column {
				column[i] = column[i] / peak / scaled
			}
		}
	}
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
