package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stripVectors is the width of the widest tile. Three vectors by eight rows
// (four on AVX2) leave just enough registers for a row of B and an entry of A.
const stripVectors, tallestTile = 3, 8

// strip is the product's micro-kernel. It goes down a strip of C in tiles that
// stay in registers, and ends with tiles of half, a quarter, … of the height.
func (t *target) strip(vectors int) {
	t.function(fmt.Sprint("strip", vectors), "c, a, b []T, rows, cols, depth, run, cStride, aRow, aDepth, bStride int, alpha T, add bool")
	Attributes(0) // the frame is too large to go without a check of the stack
	s := stripState{target: t, width: vectors, c: pointer("c"), a: AllocLocal(8), rows: AllocLocal(8), left: AllocLocal(8)}
	s.earlier = AllocLocal((tallestTile*vectors + 1) * t.bytes)
	MOVQ(pointer("a"), s.a)
	MOVQ(integer("rows"), s.rows)
	s.aDepth, s.bStride = t.inBytes("aDepth"), t.inBytes("bStride")
	for i := range s.odd {
		s.odd[i] = GP64()
		IMUL3Q(U32((2*i+1)*t.size), integer("aRow"), s.odd[i])
	}
	if t.wide {
		s.edge = t.firstLanes(s.lastLanes())
	}
	tallest := tallestTile
	if !t.wide && vectors > 1 {
		tallest = 4
	}
	for height := tallest; height > 0; height /= 2 {
		t.inSteps(s.rows, height, func() { t.scope(func() { s.tile(height) }) })
	}
	t.finish()
}

type stripState struct {
	*target
	width              int // in vectors
	a, rows            Mem
	left, earlier      Mem // of a tile: the terms after this run, and the sums of the runs before it
	c, aDepth, bStride reg.Register
	odd                [4]reg.Register // 1, 3, 5 and 7 times A's row stride
	edge               access          // to the last vector of a row of C
}

// lastLanes is the number of columns in the strip's last vector.
func (s *stripState) lastLanes() reg.Register {
	count := integer("cols")
	SUBQ(U32((s.width-1)*s.lanes()), count)
	return count
}

// rowOfA addresses row i, as an odd multiple of the stride times a power of two.
func (s *stripState) rowOfA(a reg.Register, i int) Mem {
	if i == 0 {
		return at(a)
	}
	power := i & -i
	return Mem{Base: a, Index: s.odd[i/power/2], Scale: uint8(power)}
}

func (s *stripState) tile(height int) {
	Commentf("A tile of %d × %d.", height, s.width*s.lanes())
	sums := make([][]reg.VecPhysical, height)
	ahead, cStride := copyOf(s.c), s.inBytes("cStride")
	for i := range sums {
		sums[i] = s.vectors(s.width)
		zero(sums[i]...)
		for offset := 0; offset < s.width*s.bytes; offset += line {
			PREFETCHT0(at(ahead).Offset(offset))
		}
		ADDQ(cStride, ahead)
	}

	a, b := copyOf(s.a), pointer("b")
	s.inRuns(slices.Concat(sums...), func(count reg.Register) {
		s.scope(func() { s.addTerms(sums, a, b, count) })
	})
	step := GP64()
	IMUL3Q(U32(height), s.odd[0], step)
	ADDQ(step, s.a)

	if s.wide {
		s.store(sums, s.edge)
		return
	}
	// AVX2's masked stores are slow on some processors, so whole vectors avoid them.
	count := s.lastLanes()
	CMPQ(count, U32(s.lanes()))
	s.either(JE, func(whole bool) {
		var edge access
		if !whole {
			edge = s.firstLanes(count)
		}
		s.store(sums, edge)
	})
}

// inRuns has addTerms fill the sums from zero for each run of terms, and leaves their total in them.
func (s *stripState) inRuns(sums []reg.VecPhysical, addTerms func(count reg.Register)) {
	eachEarlier := func(body func(sum reg.VecPhysical, place Mem)) {
		aligned := GP64()
		LEAQ(s.earlier.Offset(s.bytes), aligned)
		ANDQ(I8(-s.bytes), aligned)
		for i, sum := range sums {
			body(sum, at(aligned).Offset(i*s.bytes))
		}
	}
	next, done := s.label("run"), s.label("done")
	MOVQ(integer("depth"), s.left)
	Label(next)
	count := integer("run")
	CMPQ(s.left, count)
	CMOVQLT(s.left, count)
	SUBQ(count, s.left)
	addTerms(count)

	added := integer("depth")
	SUBQ(s.left, added)
	CMPQ(added, integer("run"))
	s.unless(JLE, func() { eachEarlier(func(sum reg.VecPhysical, place Mem) { s.plus(place, sum, sum) }) })
	CMPQ(s.left, U8(0))
	JE(LabelRef(done))
	eachEarlier(func(sum reg.VecPhysical, place Mem) { VMOVUPS(sum, place) })
	zero(sums...)
	JMP(LabelRef(next))
	Label(done)
}

// addTerms adds count terms to the sums, and moves a and b past them.
func (s *stripState) addTerms(sums [][]reg.VecPhysical, a, b, count reg.Register) {
	row, entry := s.vectors(s.width), s.vector()
	term := func() {
		for j := range row {
			VMOVUPS(at(b).Offset(j*s.bytes), row[j])
		}
		for i := range sums {
			s.broadcast(s.rowOfA(a, i), entry)
			for j := range row {
				s.fma(row[j], entry, sums[i][j])
			}
		}
		ADDQ(s.aDepth, a)
		ADDQ(s.bStride, b)
	}
	if s.wide || len(sums)*s.width < 8 {
		s.repeat(count, term)
		return
	}
	for _, step := range s.runs() {
		s.inSteps(count, step, func() {
			for range step {
				term()
			}
		})
	}
}

// store writes a tile to C, and moves on to the next tile's rows.
func (s *stripState) store(sums [][]reg.VecPhysical, edge access) {
	s.scope(func() {
		alpha, old, cStride := s.scalar("alpha"), s.vector(), s.inBytes("cStride")
		flag := Load(Param("add"), GP8())
		TESTB(flag, flag)
		s.either(JNZ, func(add bool) {
			for _, row := range sums {
				for j, v := range row {
					place, lanes := at(s.c).Offset(j*s.bytes), access{}
					if j == s.width-1 {
						lanes = edge
					}
					if add {
						lanes.load(place, old)
						s.scaleAdd(old, alpha, v)
					} else {
						s.times(alpha, v, v)
					}
					lanes.store(v, place)
				}
				ADDQ(cStride, s.c)
			}
		})
	})
}
