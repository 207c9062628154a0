package triangle

import "math"

// In this file U is the upper triangle of the first len(x) places.

// powerRounds is how often each estimate applies its operator and the transpose.
const powerRounds = 2

// estimateNorm estimates ‖U‖₂ from below by the power method.
func (c *columns) estimateNorm(x []float64) float64 {
	return powerMethod(x, c.multiply, c.multiplyTransposed)
}

// estimateInverseNorm estimates ‖U⁻¹‖₂. A singular U gives Inf.
func (c *columns) estimateInverseNorm(x []float64) float64 {
	return powerMethod(x, c.substituteTransposed, c.substitute)
}

func powerMethod(x []float64, first, second func([]float64)) (growth float64) {
	// Multiples of the golden ratio share no pattern with a real matrix.
	for i := range x {
		_, fraction := math.Modf(float64(i+1) * math.Phi)
		x[i] = fraction - 0.4
	}
	for range powerRounds {
		for _, apply := range []func([]float64){first, second} {
			scale(x, 1/math.Sqrt(dot(x, x)))
			apply(x)
			// Scaling by an infinite length would leave zeros, which look well conditioned.
			if growth = math.Sqrt(dot(x, x)); notFinite(growth) {
				return math.Inf(1)
			}
		}
	}
	return growth
}

// multiply is x = U·x.
func (c *columns) multiply(x []float64) {
	for j := range x {
		column := c.at(j)
		addMultiple(x[:j], x[j], column[:j])
		x[j] *= column[j]
	}
}

// multiplyTransposed is x = Uᵀ·x.
func (c *columns) multiplyTransposed(x []float64) {
	for j := len(x) - 1; j >= 0; j-- {
		x[j] = dot(c.at(j)[:j+1], x)
	}
}

// substitute is x = U⁻¹·x.
func (c *columns) substitute(x []float64) {
	for j := len(x) - 1; j >= 0; j-- {
		column := c.at(j)
		x[j] /= column[j]
		addMultiple(x[:j], -x[j], column[:j])
	}
}

// substituteTransposed is x = U⁻ᵀ·x.
func (c *columns) substituteTransposed(x []float64) {
	for j := range x {
		column := c.at(j)
		x[j] = (x[j] - dot(column[:j], x)) / column[j]
	}
}
