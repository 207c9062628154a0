package simd

import (
	"math"
	"unsafe"
)

// portableLanes is the width of the portable path's notional vector.
const portableLanes = 8

func portable[T Float]() *Kernels[T] {
	return &Kernels[T]{
		Lanes:  portableLanes,
		Strips: []Strip[T]{strip[T], strip[T]},
		Copy:   copyBlock[T], Transpose: transpose[T], Peaks: peaks[T], Scale: scale[T],
		Sweep: sweep[T], Interleaved: interleaved[T], Round: round[T], Split: split[T],
		Gather: gather[T], Reflect: reflect[T], Scatter: scatter[T], Dot: dot[T], AddMultiple: addMultiple[T], ReflectEach: reflectEach[T],
	}
}

// strip keeps a 2×4 tile of C in registers. An odd last row is computed twice.
func strip[T Float](c, a, b []T, rows, cols, depth, run, cStride, aRow, aDepth, bStride int, alpha T, add bool) {
	for i := 0; i < rows; i += 2 {
		last := min(i+1, rows-1)
		for j := 0; j < cols; j += 4 {
			tile := tile2x4(a[i*aRow:], a[last*aRow:], b[j:], min(run, depth), aDepth, bStride)
			for k := run; k < depth; k += run {
				for r, sums := range tile2x4(a[i*aRow+k*aDepth:], a[last*aRow+k*aDepth:], b[j+k*bStride:], min(run, depth-k), aDepth, bStride) {
					tile[r] = [4]T{tile[r][0] + sums[0], tile[r][1] + sums[1], tile[r][2] + sums[2], tile[r][3] + sums[3]}
				}
			}
			for r := i; r <= last; r++ {
				row := c[r*cStride+j:][:min(4, cols-j)]
				for k := range row {
					if add {
						row[k] += alpha * tile[r-i][k]
					} else {
						row[k] = alpha * tile[r-i][k]
					}
				}
			}
		}
	}
}

func tile2x4[T Float](upper, lower, b []T, depth, aDepth, bStride int) [2][4]T {
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	for ia, ib := 0, 0; depth > 0; depth, ia, ib = depth-1, ia+aDepth, ib+bStride {
		u, l, row := upper[ia], lower[ia], b[ib:ib+4:ib+4]
		u0, l0 = u0+u*row[0], l0+l*row[0]
		u1, l1 = u1+u*row[1], l1+l*row[1]
		u2, l2 = u2+u*row[2], l2+l*row[2]
		u3, l3 = u3+u*row[3], l3+l*row[3]
	}
	return [2][4]T{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}

func copyBlock[T Float](dst, src []T, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:][:cols])
	}
}

func transpose[T Float](dst, src []T, squares, dstStride, srcStride, dstStep, srcStep int) {
	for s := range squares {
		for i := range portableLanes {
			for j, x := range src[s*srcStep+i*srcStride:][:portableLanes] {
				dst[s*dstStep+j*dstStride+i] = x
			}
		}
	}
}

func peaks[T Float](peaks, src []T, rows, cols, stride int) {
	for i := range rows {
		for j, x := range src[i*stride:][:cols] {
			if x = T(math.Abs(float64(x))); x > peaks[j] || math.IsNaN(float64(x)) {
				peaks[j] = x
			}
		}
	}
}

func scale[T Float](dst, src, first, second []T, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		row := dst[i*dstStride:][:cols]
		for j, x := range src[i*srcStride:][:cols] {
			row[j] = x * first[j] * second[j]
		}
	}
}

func sweep[T Float](block, factors, sums []T, rows, pivot, next int) {
	const run = 64 // as many terms as one accumulator of the assembly takes
	line := Line[T]()
	var totals [MaxLanes]T
	factors, sums, total := factors[:line], sums[:line], totals[:line]
	clear(sums)
	for i := range rows {
		row := block[i*line:][:line]
		x := row[pivot]
		y := row[next] + x*factors[next]
		for j := range row {
			row[j] += x * factors[j]
			total[j] += y * row[j]
		}
		if i%run == run-1 || i == rows-1 {
			addTo(sums, total)
			clear(total)
		}
	}
}

func roundOne[T Float](x, floor, shift T, sticky uint32) T {
	const exponentBits = 0x7f800000
	bits := math.Float32bits(float32(x))
	offset := max(T(math.Float32frombits(bits&exponentBits)), floor) * shift
	return T(math.Float32frombits(bits|sticky)) + offset - offset
}

func round[T Float](dst, src []T, rows, cols, dstStride, srcStride int, floor, shift T, sticky uint32) {
	for i := range rows {
		for j, x := range src[i*srcStride:][:cols] {
			dst[i*dstStride+j] = roundOne(x, floor, shift, sticky)
		}
	}
}

func split[T Float](dst, src []T, rows, cols, dstStride, srcStride, gap int, keep, floor, shift T, sticky uint32) {
	for i := range rows {
		for j, x := range src[i*srcStride:][:cols] {
			high := roundOne(x, floor, shift, sticky)
			dst[i*dstStride+j], dst[i*dstStride+j+gap] = high, roundOne(x-high, floor, shift, sticky)+keep*high
		}
	}
}

// powerOf is the largest power of two within |x|, and Inf if x is not finite.
// A subnormal float64 gives zero.
func powerOf[T Float](x T) T {
	const exponentBits = 0x7ff << 52
	return T(math.Float64frombits(math.Float64bits(float64(x)) & exponentBits))
}

// largestUnit is the largest power of two whose reciprocal is a normal number.
func largestUnit[T Float]() T {
	limit := 0x1p1022
	if unsafe.Sizeof(T(0)) == 4 {
		limit = 0x1p126
	}
	return T(limit)
}

func addTo[T Float](dst, src []T) {
	for i := range dst {
		dst[i] += src[i]
	}
}

// dot adds in short runs, so that its few sums are no longer than the many of the assembly.
func dot[T Float](x, y []T) (sum T) {
	const run = 256
	for ; len(x) > run; x, y = x[run:], y[run:] {
		sum += shortDot(x[:run], y)
	}
	return sum + shortDot(x, y)
}

// shortDot keeps four sums so that the additions overlap.
func shortDot[T Float](x, y []T) T {
	var a, b, c, d T
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i := range x {
		a += x[i] * y[i]
	}
	return (a + b) + (c + d)
}

func addMultiple[T Float](y []T, alpha T, x []T) {
	y = y[:len(x)]
	for i, entry := range x {
		y[i] += alpha * entry
	}
}

func reflectEach[T Float](block, tail, squares []T, stride int, tau T) {
	for i := range squares {
		row := block[i*stride:][:1+len(tail)]
		weight := tau * (row[0] + dot(tail, row[1:]))
		row[0] -= weight
		addMultiple(row[1:], -weight, tail)
		squares[i] = dot(row[1:], row[1:])
	}
}
