package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// runs are the numbers of vectors that a loop takes in a turn, longest first. AVX2's
// vectors are short enough for the counting to matter.
func (t *target) runs() []int {
	if t.wide {
		return []int{1}
	}
	return []int{4, 1}
}

// alongRow returns a function that calls body for each run of vectors
// along a row of "cols" elements. It gives the run's offset in bytes.
func (t *target) alongRow() func(body func(offset reg.Register, count int, lanes access)) {
	cols := integer("cols")
	rest := copyOf(cols)
	ANDQ(U32(t.lanes()-1), rest)
	edge := t.firstLanes(rest)
	return func(body func(reg.Register, int, access)) {
		left, offset := copyOf(cols), GP64()
		XORQ(offset, offset)
		for _, count := range t.runs() {
			t.inSteps(left, count*t.lanes(), func() {
				body(offset, count, access{})
				ADDQ(U32(count*t.bytes), offset)
			})
		}
		TESTQ(left, left)
		t.unless(JZ, func() { body(offset, 1, edge) })
	}
}

// mapBlock passes each vector of src through change into dst. place finds that vector in a row.
func (t *target) mapBlock(change func(x, dstRow reg.Register, place func(row reg.Register) Mem, lanes access)) {
	dst, src, dstStride, srcStride := pointer("dst"), pointer("src"), t.inBytes("dstStride"), t.inBytes("srcStride")
	along, x := t.alongRow(), t.vector()
	t.repeat(integer("rows"), func() {
		along(func(offset reg.Register, count int, lanes access) {
			for i := range count {
				place := func(row reg.Register) Mem { return sum(row, offset).Offset(i * t.bytes) }
				lanes.load(place(src), x)
				change(x, dst, place, lanes)
				lanes.store(x, place(dst))
			}
		})
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
	t.finish()
}

func (t *target) copyBlock() {
	t.function("copy", "dst, src []T, rows, cols, dstStride, srcStride int")
	t.mapBlock(func(_, _ reg.Register, _ func(reg.Register) Mem, _ access) {})
}

func (t *target) scale() {
	t.function("scale", "dst, src, first, second []T, rows, cols, dstStride, srcStride int")
	halves, factor := []reg.Register{pointer("first"), pointer("second")}, t.vector()
	t.mapBlock(func(x, _ reg.Register, place func(reg.Register) Mem, lanes access) {
		for _, half := range halves {
			lanes.load(place(half), factor)
			t.times(factor, x, x)
		}
	})
}

// peaks compares magnitudes as integers, which ranks NaN above Inf.
func (t *target) peaks() {
	t.function("peaks", "peaks, src []T, rows, cols, stride int")
	peaks, src, stride := pointer("peaks"), pointer("src"), t.inBytes("stride")
	sign, all, x, greater := t.signMask(), t.vectors(t.runs()[0]), t.vector(), t.vector()
	t.alongRow()(func(offset reg.Register, count int, lanes access) {
		for i, peak := range all[:count] {
			lanes.load(sum(peaks, offset).Offset(i*t.bytes), peak)
		}
		row := copyOf(src)
		t.repeat(integer("rows"), func() {
			for i, peak := range all[:count] {
				lanes.load(sum(row, offset).Offset(i*t.bytes), x)
				VANDNPS(x, sign, x)
				switch {
				case t.size == 4:
					VPMAXSD(x, peak, peak)
				case t.wide:
					VPMAXSQ(x, peak, peak)
				default:
					VPCMPGTQ(peak, x, greater)
					VBLENDVPD(greater, x, peak, peak)
				}
			}
			ADDQ(stride, row)
		})
		for i, peak := range all[:count] {
			lanes.store(peak, sum(peaks, offset).Offset(i*t.bytes))
		}
	})
	t.finish()
}

func (t *target) prefetch() {
	t.function("prefetch", "src []T, lines int")
	src := pointer("src")
	t.repeat(integer("lines"), func() {
		PREFETCHT1(at(src))
		ADDQ(U8(line), src)
	})
	RET()
}

// transpose moves 16-byte pieces into place as it loads them, which leaves a
// small transposition within each piece of the registers.
func (t *target) transpose() {
	t.function("transpose", "dst, src []T, squares, dstStride, srcStride, dstStep, srcStep int")
	dstSquare, srcSquare, dstStride, srcStride := pointer("dst"), pointer("src"), t.inBytes("dstStride"), t.inBytes("srcStride")
	dstStep, srcStep := t.inBytes("dstStep"), t.inBytes("srcStep")
	in, out := t.vectors(16/t.size), t.vectors(16/t.size)
	t.repeat(integer("squares"), func() {
		dst := copyOf(dstSquare)
		for offset := 0; offset < t.bytes; offset += 16 {
			t.loadPieces(in, srcSquare, srcStride, offset)
			for _, v := range t.shuffle(in, out) {
				VMOVUPS(v, at(dst))
				ADDQ(dstStride, dst)
			}
		}
		ADDQ(dstStep, dstSquare)
		ADDQ(srcStep, srcSquare)
	})
	t.finish()
}

// loadPieces deals out the 16 bytes at offset in each of a square's rows.
func (t *target) loadPieces(to []reg.VecPhysical, square, stride reg.Register, offset int) {
	src := copyOf(square)
	for i := range t.lanes() {
		switch v, piece, from := to[i%len(to)], U8(i/len(to)), at(src).Offset(offset); {
		case piece == 0:
			VMOVUPS(from, v.AsX())
		case t.wide:
			VINSERTF32X4(piece, from, v, v)
		default:
			VINSERTF128(piece, from, v, v)
		}
		ADDQ(stride, src)
	}
}

// shuffle transposes within each piece by perfect shuffles, and returns the set that holds the result.
func (t *target) shuffle(in, spare []reg.VecPhysical) []reg.VecPhysical {
	low, high, half := VUNPCKLPS, VUNPCKHPS, len(in)/2
	if t.size == 8 {
		low, high = VUNPCKLPD, VUNPCKHPD
	}
	for range half {
		for i := range half {
			low(in[i+half], in[i], spare[2*i])
			high(in[i+half], in[i], spare[2*i+1])
		}
		in, spare = spare, in
	}
	return in
}
