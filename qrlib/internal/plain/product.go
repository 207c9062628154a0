package plain

// A tile of C stays in registers while it takes depth terms. A slab of B of
// depth×slabCols entries stays in the second-level cache.
const (
	tileRows, tileCols = 4, 8
	depth              = 128
	slabCols           = 128
)

// AddProduct computes C += alpha·A·B. Only A may be a transposed view.
func AddProduct(c Matrix, alpha float64, a, b Matrix) {
	if c.Rows == 0 {
		return
	}
	for l := 0; l < a.Cols; l += depth {
		terms := min(depth, a.Cols-l)
		for j := 0; j < c.Cols; j += slabCols {
			cols := min(slabCols, c.Cols-j)
			addSlab(c.Block(0, j, c.Rows, cols), alpha, a.Block(0, l, a.Rows, terms), b.Block(l, j, terms, cols))
		}
	}
}

// addSlab takes whole tiles with vector instructions, where there are any, and
// the rest by rows.
func addSlab(c Matrix, alpha float64, a, b Matrix) {
	rows, cols := c.Rows-c.Rows%tileRows, c.Cols-c.Cols%tileCols
	if !haveTile || rows == 0 || cols == 0 {
		addByRows(c, alpha, a, b)
		return
	}
	for i := 0; i < rows; i += tileRows {
		for j := 0; j < cols; j += tileCols {
			addTile(&c.data[i*c.rowStride+j], c.rowStride, alpha, &a.data[i*a.rowStride], a.rowStride, a.colStride, &b.data[j], b.rowStride, a.Cols)
		}
	}
	if rest := c.Cols - cols; rest > 0 {
		addByRows(c.Block(0, cols, rows, rest), alpha, a, b.Block(0, cols, b.Rows, rest))
	}
	addByRows(c.Block(rows, 0, c.Rows-rows, c.Cols), alpha, a.Block(rows, 0, c.Rows-rows, a.Cols), b)
}

func addByRows(c Matrix, alpha float64, a, b Matrix) {
	var buffer [slabCols]float64
	sums := buffer[:c.Cols]
	for i := range c.Rows {
		clear(sums)
		for l := range a.Cols {
			x, row := a.At(i, l), b.Row(l)[:len(sums)]
			for j := range sums {
				sums[j] += x * row[j]
			}
		}
		row := c.Row(i)
		for j, sum := range sums {
			row[j] += alpha * sum
		}
	}
}
