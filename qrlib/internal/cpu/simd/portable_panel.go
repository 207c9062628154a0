package simd

import "github.com/qrlab/qrlab/qrlib/internal/element"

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
	const cachedRows = 128 // as in the assembly
	line, run := Line[T](), cachedRows
	if element.Of[T]() == element.Float32 {
		run = ShortRun
	}
	v := block[line*line:]
	for i := 0; i < rows; i += cachedRows {
		strip(weights, v[i*line:], panel[i*line:], line, line, min(cachedRows, rows-i), run, line, 1, line, line, 1, i > 0)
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
	for i := range rows {
		for j := 0; j < line; j += portableLanes {
			addCombination((*vector[T])(panel[i*line+j:]), v[i*line:][:line], weights[j:])
		}
	}
}

// addCombination adds to sum the first vector of each line, times that line's coefficient.
// The product is so shallow that strip would spend much of its time between tiles.
func addCombination[T Float](sum *vector[T], coefficients, lines []T) {
	var s0, s1, s2, s3, s4, s5, s6, s7 T
	for k, c := range coefficients {
		x := (*vector[T])(lines[k*len(coefficients):])
		s0, s1, s2, s3 = s0+c*x[0], s1+c*x[1], s2+c*x[2], s3+c*x[3]
		s4, s5, s6, s7 = s4+c*x[4], s5+c*x[5], s6+c*x[6], s7+c*x[7]
	}
	sum[0], sum[1], sum[2], sum[3] = sum[0]+s0, sum[1]+s1, sum[2]+s2, sum[3]+s3
	sum[4], sum[5], sum[6], sum[7] = sum[4]+s4, sum[5]+s5, sum[6]+s6, sum[7]+s7
}
