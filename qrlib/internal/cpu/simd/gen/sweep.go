package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// sweep takes four rows at a time, each with sums of its own. It computes the
// new row[next] a second time, in every lane, which is cheaper than a shuffle.
func (t *target) sweep() {
	t.function("sweep", "block, factors, sums []T, rows, pivot, next int")
	block, rows, pivot, next := pointer("block"), integer("rows"), t.inBytes("pivot"), t.inBytes("next")
	factors, nextFactor, source := t.line(), t.vector(), pointer("factors")
	factors.load(at(source))
	t.broadcast(sum(source, next), nextFactor)
	sums := t.zeroLines(4)
	row, x, y := t.vector(), t.vector(), t.vector()
	for _, step := range []int{len(sums), 1} {
		t.inSteps(rows, step, func() {
			for i := range step {
				t.broadcast(sum(block, pivot).Offset(i*line), x)
				t.broadcast(sum(block, next).Offset(i*line), y)
				t.fma(x, nextFactor, y)
				for part, factor := range factors {
					place := at(block).Offset(i*line + part*t.bytes)
					VMOVUPS(place, row)
					t.fma(x, factor, row)
					VMOVUPS(row, place)
					t.fma(y, row, sums[i][part])
				}
			}
			ADDQ(U32(step*line), block)
		})
	}
	for part := range factors {
		t.plus(sums[1][part], sums[0][part], x)
		t.plus(sums[3][part], sums[2][part], y)
		t.plus(x, y, x)
		VMOVUPS(x, at(pointer("sums")).Offset(part*t.bytes))
	}
	t.finish()
}
