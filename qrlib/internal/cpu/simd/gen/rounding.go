package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// alongSlice calls body for each vector of a parameter, with its offset in bytes.
func (t *target) alongSlice(name string, body func(offset reg.Register)) {
	offset := GP64()
	XORQ(offset, offset)
	t.inSteps(Load(Param(name).Len(), GP64()), t.lanes(), func() {
		body(offset)
		ADDQ(U32(t.bytes), offset)
	})
	t.finish()
}

func (t *target) add() {
	t.function("add", "dst, src []T")
	dst, src, x := pointer("dst"), pointer("src"), t.vector()
	t.alongSlice("dst", func(offset reg.Register) {
		VMOVUPS(sum(dst, offset), x)
		t.plus(sum(src, offset), x, x)
		VMOVUPS(x, sum(dst, offset))
	})
}

func (t *target) split() {
	t.function("split", "high, low, x []T, floor, shift T, sticky uint32")
	high, low, source := pointer("high"), pointer("low"), pointer("x")
	floor, shift, sticky, exponent := t.scalar("floor"), t.scalar("shift"), t.scalar("sticky"), t.exponentMask()
	x, rounded, power := t.vector(), t.vector(), t.vector()
	round := func() {
		VANDPS(exponent, x, power)
		t.larger(floor, power, power)
		VORPS(sticky, x, rounded)
		t.fma(shift, power, rounded)
		t.fnma(shift, power, rounded)
	}
	t.alongSlice("x", func(offset reg.Register) {
		VMOVUPS(sum(source, offset), x)
		round()
		VMOVUPS(rounded, sum(high, offset))
		t.minus(rounded, x, x)
		round()
		VMOVUPS(rounded, sum(low, offset))
	})
}
