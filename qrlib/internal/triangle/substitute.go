package triangle

// In this file each row of x is a vector, and U is the upper triangle of the first x.Cols places.

const (
	// substitutionBlock is the order of the triangles on the diagonal that are solved plainly.
	substitutionBlock = 64
	// fewVectors is the most for which a product's packing of U costs more than it saves.
	fewVectors = 8
)

// substitute is x = U⁻¹·x.
func (c *columns) substitute(x matrix) {
	if x.Cols < blockedOrder {
		c.substitutePlainly(x, 0, x.Cols)
		return
	}
	c.threads.Split(x.Rows, x.Rows*x.Cols*x.Cols/2, func(w *worker, first, end int) {
		own := rowsOf(x, first, end)
		if x.Rows <= fewVectors {
			c.substitutePlainly(own, 0, x.Cols)
			return
		}
		for hi := x.Cols; hi > 0; hi -= substitutionBlock {
			lo := max(hi-substitutionBlock, 0)
			c.substitutePlainly(own, lo, hi)
			solved, above := own.Sub(0, lo, own.Rows, hi-lo), own.Sub(0, 0, own.Rows, lo)
			w.Multiply(product{C: above, A: solved, B: c.data.Sub(lo, 0, hi-lo, lo), Alpha: -1, Add: true})
		}
	})
}

// substitutePlainly solves with the part of U from row and column lo up to hi. Each column
// of U serves all the vectors while it is in the cache.
func (c *columns) substitutePlainly(x matrix, lo, hi int) {
	for j := hi - 1; j >= lo; j-- {
		column := c.at(j)
		for p := range x.Rows {
			vector := x.Data[p*x.Stride:]
			vector[j] /= column[j]
			c.addMultiple(vector[lo:j], -vector[j], column[lo:j])
		}
	}
}

// substituteTransposed is x = U⁻ᵀ·x.
func (c *columns) substituteTransposed(x matrix) {
	if x.Cols < blockedOrder {
		c.substituteTransposedPlainly(x, 0, x.Cols)
		return
	}
	c.threads.Split(x.Rows, x.Rows*x.Cols*x.Cols/2, func(w *worker, first, end int) {
		own := rowsOf(x, first, end)
		if x.Rows <= fewVectors {
			c.substituteTransposedPlainly(own, 0, x.Cols)
			return
		}
		for lo := 0; lo < x.Cols; lo += substitutionBlock {
			hi := min(lo+substitutionBlock, x.Cols)
			solved, next := own.Sub(0, 0, own.Rows, lo), own.Sub(0, lo, own.Rows, hi-lo)
			w.Multiply(product{C: next, A: solved, B: c.data.Sub(lo, 0, hi-lo, lo), TransposeB: true, Alpha: -1, Add: true})
			c.substituteTransposedPlainly(own, lo, hi)
		}
	})
}

func (c *columns) substituteTransposedPlainly(x matrix, lo, hi int) {
	for j := lo; j < hi; j++ {
		column := c.at(j)
		for p := range x.Rows {
			vector := x.Data[p*x.Stride:]
			vector[j] = (vector[j] - c.dot(column[lo:j], vector[lo:j])) / column[j]
		}
	}
}
