package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// line is the size of a panel's row in bytes: one vector, or two on AVX2.
const line = 64

// lineRegisters hold one row of a panel.
type lineRegisters []reg.VecPhysical

// width is the number of elements in a line.
func (t *target) width() int { return line / t.size }

// line hands out the registers for a line, and lines for several.
func (t *target) line() lineRegisters { return t.vectors(line / t.bytes) }

func (t *target) lines(count int) []lineRegisters {
	all := make([]lineRegisters, count)
	for i := range all {
		all[i] = t.line()
	}
	return all
}

// zeroLines is lines, set to zero.
func (t *target) zeroLines(count int) []lineRegisters {
	all := t.lines(count)
	for _, l := range all {
		zero(l...)
	}
	return all
}

// lineOf returns new registers with the line that a parameter holds.
func (t *target) lineOf(name string) lineRegisters {
	l := t.line()
	l.load(at(pointer(name)))
	return l
}

// row addresses line i from base on.
func row(base reg.Register, i int) Mem { return at(base).Offset(i * line) }

// entry addresses element j of that line.
func (t *target) entry(base reg.Register, i, j int) Mem { return row(base, i).Offset(j * t.size) }

func (l lineRegisters) load(from Mem) {
	for p, x := range l {
		VMOVUPS(from.Offset(p*line/len(l)), x)
	}
}

func (l lineRegisters) store(to Mem) {
	for p, x := range l {
		VMOVUPS(x, to.Offset(p*line/len(l)))
	}
}

// with combines each element with that of another line, in place.
func (l lineRegisters) with(operation instruction, other lineRegisters) {
	for p, x := range l {
		operation(other[p], x, x)
	}
}

// addTo adds the line to one in memory.
func (t *target) addTo(l lineRegisters, place Mem) {
	for p, x := range l {
		t.plus(place.Offset(p*t.bytes), x, x)
	}
	l.store(place)
}

// addScaled adds an element of memory times the line x to the line total.
func (t *target) addScaled(element Mem, x, total lineRegisters) {
	if t.wide {
		t.fmaElement(element, x[0], total[0])
		return
	}
	t.scope(func() {
		factor := t.vector()
		t.broadcast(element, factor)
		for p := range x {
			t.fma(x[p], factor, total[p])
		}
	})
}
