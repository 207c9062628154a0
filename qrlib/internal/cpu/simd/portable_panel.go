package simd

func gather[T Float](panel, src, units []T, rows, stride int, top T) {
	line := Line[T]()
	units = units[:line]
	clear(units)
	peaks(units, src, rows, line, stride)
	var factors [MaxLanes]T
	for j, peak := range units {
		units[j] = max(powerOf(peak), top/largestUnit[T]()) / top
		factors[j] = 1 / units[j]
	}
	for i := range rows {
		row := panel[i*line:][:line]
		for j, x := range src[i*stride:][:line] {
			row[j] = x * factors[j]
		}
	}
}

func scatter[T Float](dst, v, panel, units, scales []T, above, crossed, below, stride int) {
	line := Line[T]()
	for i := range above + crossed + below {
		diagonal := i - above
		for j, x := range panel[i*line:][:line] {
			var kept T
			switch {
			case diagonal >= crossed:
				x *= scales[j]
				kept = x
			case j < diagonal:
				kept = x
			case j == diagonal:
				x, kept = x*units[j], 1
			default:
				x *= units[j]
			}
			if dst[i*stride+j] = x; diagonal >= 0 {
				v[diagonal*line+j] = kept
			}
		}
	}
}

func reflect[T Float](panel, block, weights []T, rows int, _, _ []T, _ int) {
	const run = 128 // as many terms as the assembly sums in registers
	line := Line[T]()
	v := block[line*line:]
	for i := 0; i < rows; i += run {
		strip(weights, v[i*line:], panel[i*line:], line, line, min(run, rows-i), line, 1, line, line, 1, i > 0)
	}
	for k := range line {
		done := weights[k*line:][:line]
		for j := range done {
			done[j] *= block[k*line+k]
		}
		for i := k + 1; i < line; i++ {
			later, overlap := weights[i*line:][:line], block[k*line+i]
			for j, w := range done {
				later[j] += overlap * w
			}
		}
	}
	strip(panel, v, weights, rows, line, line, line, line, 1, line, 1, true)
}
