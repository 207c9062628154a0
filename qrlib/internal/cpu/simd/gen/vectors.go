package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vectorsAtOnce is the number of vectors in a turn of the loops of this file.
const vectorsAtOnce = 4

// span is a number of elements, as whole vectors and a last part of one.
type span struct {
	length reg.Register
	last   access
}

// spanOf has the length of a slice parameter.
func (t *target) spanOf(name string) span {
	length := Load(Param(name).Len(), GP64())
	rest := copyOf(length)
	ANDQ(U32(t.lanes()-1), rest)
	return span{length, t.firstLanes(rest)}
}

// alongVectors calls body for each vector of a span from x and from y, and uses those
// pointers up. It gives the vector's place in each, and its number within the turn.
func (t *target) alongVectors(s span, x, y reg.Register, body func(x, y Mem, i int, lanes access)) {
	left := copyOf(s.length)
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
	t.unless(JZ, func() { body(at(x), at(y), 1, s.last) })
}

// sumAlong is alongVectors for a body that adds to a sum. The total arrives in the first lane of a register.
func (t *target) sumAlong(s span, x, y reg.Register, total reg.VecPhysical, body func(x, y Mem, sum reg.VecPhysical, lanes access)) {
	t.scope(func() {
		sums := t.vectors(vectorsAtOnce)
		zero(sums...)
		t.alongVectors(s, x, y, func(x, y Mem, i int, lanes access) { body(x, y, sums[i], lanes) })
		t.plus(sums[1], sums[0], total)
		t.plus(sums[3], sums[2], sums[2])
		t.plus(sums[2], total, total)
		t.addLanes(total, sums[0])
	})
}

func (t *target) sumProducts(s span, x, y reg.Register, total reg.VecPhysical) {
	t.scope(func() {
		a, b := t.vector(), t.vector()
		t.sumAlong(s, x, y, total, func(x, y Mem, sum reg.VecPhysical, lanes access) {
			lanes.load(x, a)
			lanes.load(y, b)
			t.fma(a, b, sum)
		})
	})
}

func (t *target) dot() {
	t.declare("dot", "func(x, y []T) T")
	total := t.vector()
	t.sumProducts(t.spanOf("x"), pointer("x"), pointer("y"), total)
	VZEROUPPER()
	Store(total.AsX(), ReturnIndex(0))
	RET()
}

// scalarInstructions work on one element.
type scalarInstructions struct {
	move, plus, minus, times instruction
}

func (t *target) inFirstLane() scalarInstructions {
	if t.size == 4 {
		return scalarInstructions{VMOVSS, VADDSS, VSUBSS, VMULSS}
	}
	return scalarInstructions{VMOVSD, VADDSD, VSUBSD, VMULSD}
}

func (t *target) reflectEach() {
	t.function("reflectEach", "block, tail, squares []T, stride int, tau T")
	row, tail, square, stride := pointer("block"), pointer("tail"), pointer("squares"), t.inBytes("stride")
	s, tau, one := t.spanOf("tail"), t.scalar("tau"), t.inFirstLane()
	weight, head, total, a, b := t.vector(), t.vector(), t.vector(), t.vector(), t.vector()
	afterHead := func() reg.Register {
		rest := GP64()
		LEAQ(at(row).Offset(t.size), rest)
		return rest
	}
	t.repeat(Load(Param("squares").Len(), GP64()), func() {
		t.sumProducts(s, copyOf(tail), afterHead(), weight)
		one.move(at(row), head.AsX())
		one.plus(head.AsX(), weight.AsX(), weight.AsX())
		one.times(tau.AsX(), weight.AsX(), weight.AsX())
		one.minus(weight.AsX(), head.AsX(), head.AsX())
		one.move(head.AsX(), at(row))
		t.broadcast(weight.AsX(), weight)
		t.sumAlong(s, copyOf(tail), afterHead(), total, func(x, y Mem, sum reg.VecPhysical, lanes access) {
			lanes.load(x, a)
			lanes.load(y, b)
			t.fnma(a, weight, b)
			lanes.store(b, y)
			t.fma(b, b, sum)
		})
		one.move(total.AsX(), at(square))
		ADDQ(U32(t.size), square)
		ADDQ(stride, row)
	})
	t.finish()
}

// addLanes adds up the lanes of v by halves, into its first.
func (t *target) addLanes(v, spare reg.VecPhysical) {
	if t.wide {
		VEXTRACTF64X4(U8(1), v, spare.AsY())
		t.plus(spare.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), spare.AsX())
	t.plus(spare.AsX(), v.AsX(), v.AsX())
	VUNPCKHPD(v.AsX(), v.AsX(), spare.AsX())
	if t.size == 4 {
		VADDPS(spare.AsX(), v.AsX(), v.AsX())
		VMOVSHDUP(v.AsX(), spare.AsX())
	}
	t.inFirstLane().plus(spare.AsX(), v.AsX(), v.AsX())
}

func (t *target) addMultiple() {
	t.function("addMultiple", "y []T, alpha T, x []T")
	alpha, a, b := t.scalar("alpha"), t.vector(), t.vector()
	t.alongVectors(t.spanOf("x"), pointer("x"), pointer("y"), func(x, y Mem, _ int, lanes access) {
		lanes.load(x, a)
		lanes.load(y, b)
		t.fma(a, alpha, b)
		lanes.store(b, y)
	})
	t.finish()
}
