package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vectorsAtOnce is the number of vectors in a turn of the loops of this file.
const vectorsAtOnce = 4

// alongVectors calls body for each vector of the slices x and y, as far as x goes. It
// gives the vector's place in each, and its number within the turn.
func (t *target) alongVectors(body func(x, y Mem, i int, lanes access)) {
	x, y, left := pointer("x"), pointer("y"), Load(Param("x").Len(), GP64())
	for _, count := range []int{vectorsAtOnce, 1} {
		t.inSteps(left, count*t.lanes(), func() {
			for i := range count {
				body(at(x).Offset(i*t.bytes), at(y).Offset(i*t.bytes), i, access{})
			}
			ADDQ(U32(count*t.bytes), x)
			ADDQ(U32(count*t.bytes), y)
		})
	}
	TESTQ(left, left)
	t.unless(JZ, func() { body(at(x), at(y), 1, t.firstLanes(left)) })
}

// dot is for float64 only, as is addMultiple.
func (t *target) dot() {
	t.declare("dot", "func(x, y []T) T")
	sums, a, b := t.vectors(vectorsAtOnce), t.vector(), t.vector()
	zero(sums...)
	t.alongVectors(func(x, y Mem, i int, lanes access) {
		lanes.load(x, a)
		lanes.load(y, b)
		t.fma(a, b, sums[i])
	})
	t.plus(sums[1], sums[0], a)
	t.plus(sums[3], sums[2], b)
	t.plus(b, a, a)
	total := t.addLanes(a, b)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// addLanes adds up the float64 lanes of v by halves, into its first.
func (t *target) addLanes(v, spare reg.VecPhysical) reg.Register {
	if t.wide {
		VEXTRACTF64X4(U8(1), v, spare.AsY())
		VADDPD(spare.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), spare.AsX())
	VADDPD(spare.AsX(), v.AsX(), v.AsX())
	VUNPCKHPD(v.AsX(), v.AsX(), spare.AsX())
	VADDSD(spare.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

func (t *target) addMultiple() {
	t.function("addMultiple", "y []T, alpha T, x []T")
	alpha, a, b := t.scalar("alpha"), t.vector(), t.vector()
	t.alongVectors(func(x, y Mem, _ int, lanes access) {
		lanes.load(x, a)
		lanes.load(y, b)
		t.fma(a, alpha, b)
		lanes.store(b, y)
	})
	t.finish()
}
