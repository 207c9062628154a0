package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stripVectors is the width of the widest tile. Three vectors by eight rows
// (four on AVX2) leave just enough registers for a row of B and an entry of A.
const stripVectors = 3

// strip is the product's micro-kernel. It goes down a strip of C in tiles that
// stay in registers, and ends with tiles of half, a quarter, … of the height.
func (t *target) strip(vectors int) {
	t.function(fmt.Sprint("strip", vectors), "c, a, b []T, rows, cols, depth, cStride, aRow, aDepth, bStride int, alpha T, add bool")
	s := stripState{target: t, width: vectors, c: pointer("c"), a: AllocLocal(8), rows: AllocLocal(8)}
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
	tallest := 8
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
	s.scope(func() {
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
		depth := integer("depth")
		if s.wide || height*s.width < 8 {
			s.repeat(depth, term)
			return
		}
		for _, count := range s.runs() {
			s.inSteps(depth, count, func() {
				for range count {
					term()
				}
			})
		}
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
