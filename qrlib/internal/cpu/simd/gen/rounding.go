package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rounder returns a function that rounds a register to the format in the
// parameters, by adding and subtracting a multiple of its power of two.
func (t *target) rounder() func(x, rounded reg.Register) {
	floor, shift, sticky := t.scalar("floor"), t.scalar("shift"), t.scalar("sticky")
	exponent, power := t.exponentMask(), t.vector()
	return func(x, rounded reg.Register) {
		VANDPS(exponent, x, power)
		t.larger(floor, power, power)
		VORPS(sticky, x, rounded)
		t.fma(shift, power, rounded)
		t.fnma(shift, power, rounded)
	}
}

func (t *target) round() {
	t.function("round", "dst, src []T, rows, cols, dstStride, srcStride int, floor, shift T, sticky uint32")
	round := t.rounder()
	t.mapBlock(func(x, _ reg.Register, _ func(reg.Register) Mem, _ access) { round(x, x) })
}

func (t *target) split() {
	t.function("split", "dst, src []T, rows, cols, dstStride, srcStride, gap int, keep, floor, shift T, sticky uint32")
	round, keep, gap, low, lowRow := t.rounder(), t.scalar("keep"), t.inBytes("gap"), t.vector(), GP64()
	t.mapBlock(func(x, row reg.Register, place func(reg.Register) Mem, lanes access) {
		VMOVUPS(x, low)
		round(x, x)
		t.minus(x, low, low)
		round(low, low)
		t.fma(keep, x, low)
		LEAQ(sum(row, gap), lowRow)
		lanes.store(low, place(lowRow))
	})
}
