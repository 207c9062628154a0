package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gather finds the powers of two while it copies, and then scales the copy.
func (t *target) gather() {
	t.function("gather", "panel, src, units []T, rows, stride int, top T")
	exponent, top, lowest := t.exponentMask(), t.scalar("top"), t.constant(1/t.largestUnit())
	t.times(top, lowest, lowest)
	powers, x := t.lines(2), t.line() // two, since a maximum takes longer than a row
	for _, power := range powers {
		for _, v := range power {
			VMOVUPS(lowest, v)
		}
	}
	panel, src, stride, rows := pointer("panel"), pointer("src"), t.inBytes("stride"), integer("rows")
	for _, step := range []int{len(powers), 1} {
		t.inSteps(rows, step, func() {
			for i, power := range powers[:step] {
				x.load(at(src))
				x.store(row(panel, i))
				for _, v := range x {
					VANDPS(exponent, v, v)
				}
				power.with(t.larger, x)
				ADDQ(stride, src)
			}
			ADDQ(U32(step*line), panel)
		})
	}
	factors := powers[0]
	factors.with(t.larger, powers[1])
	for p, power := range factors {
		t.over(top, power, x[p])
		t.over(power, top, power)
	}
	x.store(at(pointer("units")))
	panel, rows = pointer("panel"), integer("rows")
	for _, step := range []int{4, 1} {
		t.inSteps(rows, step, func() {
			for i := range step {
				x.load(row(panel, i))
				x.with(t.times, factors)
				x.store(row(panel, i))
			}
			ADDQ(U32(step*line), panel)
		})
	}
	t.finish()
}

// scatter passes the rows of R, the rows that the diagonal crosses, and the rows of V.
func (t *target) scatter() {
	t.function("scatter", "dst, v, panel, units, scales []T, above, crossed, below, stride int")
	dst, v, panel, stride := pointer("dst"), pointer("v"), pointer("panel"), t.inBytes("stride")
	units, scales, x := t.lineOf("units"), t.lineOf("scales"), t.line()
	rows := func(count string, change func()) {
		t.inSteps(integer(count), 1, func() {
			x.load(at(panel))
			change()
			x.store(at(dst))
			ADDQ(U8(line), panel)
			ADDQ(stride, dst)
		})
	}
	keep := func(tails lineRegisters) {
		tails.store(at(v))
		ADDQ(U8(line), v)
	}

	rows("above", func() { x.with(t.times, units) })
	one, tails, isTail, mask, diagonal := t.constant(1), t.line(), t.line(), t.tailMask(), copyOf(v)
	rows("crossed", func() {
		isTail.load(at(mask))
		for p := range x {
			VANDPS(x[p], isTail[p], tails[p])
			VANDNPS(x[p], isTail[p], x[p])
		}
		keep(tails)
		map[int]instruction{4: VMOVSS, 8: VMOVSD}[t.size](one.AsX(), at(diagonal))
		x.with(t.times, units)
		x.with(VORPS, tails)
		ADDQ(U8(line+t.size), diagonal)
		SUBQ(U8(t.size), mask)
	})
	rows("below", func() {
		x.with(t.times, scales)
		keep(x)
	})
	t.finish()
}

// tailMask points to a line of zeros that follows a line of ones. Each step
// back by an element lets one more lane through.
func (t *target) tailMask() reg.Register {
	local, mask := AllocLocal(2*line), GP64()
	LEAQ(local.Offset(line), mask)
	t.scope(func() {
		bits := t.vector()
		splat(copyOf(U64(math.MaxUint64)), 8, bits)
		for offset := 0; offset < 2*line; offset += t.bytes {
			if offset == line {
				zero(bits)
			}
			VMOVUPS(bits, local.Offset(offset))
		}
	})
	return mask
}
