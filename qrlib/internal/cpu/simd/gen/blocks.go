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
	t.function("transpose", "dst, src []T, dstStride, srcStride int")
	dst, src, dstStride, srcStride := pointer("dst"), pointer("src"), t.inBytes("dstStride"), t.inBytes("srcStride")
	n := 16 / t.size
	in, out := t.vectors(n), t.vectors(n)
	t.repeat(copyOf(U32(t.bytes/16)), func() {
		row := copyOf(src)
		for i := range t.lanes() {
			switch v, piece := in[i%n], U8(i/n); {
			case piece == 0:
				VMOVUPS(at(row), v.AsX())
			case t.wide:
				VINSERTF32X4(piece, at(row), v, v)
			default:
				VINSERTF128(piece, at(row), v, v)
			}
			ADDQ(srcStride, row)
		}
		low, high := VUNPCKLPS, VUNPCKHPS
		if t.size == 8 {
			low, high = VUNPCKLPD, VUNPCKHPD
		}
		for range n / 2 { // perfect shuffles
			for i := range n / 2 {
				low(in[i+n/2], in[i], out[2*i])
				high(in[i+n/2], in[i], out[2*i+1])
			}
			in, out = out, in
		}
		for _, v := range in {
			VMOVUPS(v, at(dst))
			ADDQ(dstStride, dst)
		}
		ADDQ(U8(16), src)
	})
	t.finish()
}
