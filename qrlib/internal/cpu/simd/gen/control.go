package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (t *target) label(name string) string {
	t.labels++
	return fmt.Sprint(name, t.labels)
}

// repeat runs body count times, at least once, and uses count up.
func (t *target) repeat(count Op, body func()) {
	loop := t.label("loop")
	Label(loop)
	body()
	DECQ(count)
	JNZ(LabelRef(loop))
}

// inSteps runs body and takes step from count, for as long as count has that much left.
func (t *target) inSteps(count Op, step int, body func()) {
	loop, done := t.label("loop"), t.label("done")
	CMPQ(count, U32(step))
	JL(LabelRef(done))
	Label(loop)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(loop))
	Label(done)
}

// unless runs body if the jump is not taken.
func (t *target) unless(jump func(Op), body func()) {
	skip := t.label("skip")
	jump(LabelRef(skip))
	body()
	Label(skip)
}

// either runs body(true) if the jump is taken, and else body(false).
func (t *target) either(jump func(Op), body func(taken bool)) {
	done := t.label("done")
	t.unless(jump, func() {
		body(false)
		JMP(LabelRef(done))
	})
	body(true)
	Label(done)
}

// access moves whole vectors, or only the lanes of a mask.
type access struct {
	wide bool
	mask reg.Register
}

// firstLanes gives access to the first count lanes, from 0 to all of them.
func (t *target) firstLanes(count reg.Register) access {
	// Both masks count 32-bit words.
	words := GP64()
	IMUL3Q(U32(t.size/4), count, words)
	if t.wide {
		bits := GP64()
		XORQ(bits, bits)
		BTSQ(words, bits)
		DECQ(bits)
		KMOVW(bits.As32(), reg.K1)
		return access{true, reg.K1}
	}
	mask := t.vector()
	t.scope(func() {
		indices, packed := t.vector(), GP64()
		MOVQ(U64(0x0706050403020100), packed)
		VMOVQ(packed, indices.AsX())
		VPMOVZXBD(indices.AsX(), indices)
		splat(words, 4, mask)
		VPCMPGTD(indices, mask, mask)
	})
	return access{false, mask}
}

func (a access) load(from Mem, to reg.Register) {
	switch {
	case a.mask == nil:
		VMOVUPS(from, to)
	case a.wide:
		VMOVUPS_Z(from, a.mask, to)
	default:
		VMASKMOVPS(from, a.mask, to)
	}
}

func (a access) store(from reg.Register, to Mem) {
	switch {
	case a.mask == nil:
		VMOVUPS(from, to)
	case a.wide:
		VMOVUPS(from, a.mask, to)
	default:
		VMASKMOVPS(from, a.mask, to)
	}
}
