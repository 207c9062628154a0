package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// interleaved is scalar Householder QR with a matrix in each lane: every entry is
// a vector, and nothing ever crosses between lanes.
func (t *target) interleaved() {
	t.function("interleaved", "block, tau, units, peaks []T, rows, cols, stride int, negligible T, first, second []T")
	s := interleavedState{target: t, stride: t.inBytes("stride")}
	t.scope(s.scale)
	t.scope(s.factor)
	t.scope(s.unscale)
	t.finish()
}

type interleavedState struct {
	*target
	stride reg.Register
	ahead  [2]reg.Register
}

// down calls body for count rows, which may be none, after the one at top.
func (s *interleavedState) down(top, count reg.Register, body func(row reg.Register)) {
	row, left := copyOf(top), copyOf(count)
	TESTQ(left, left)
	s.unless(JZ, func() {
		s.repeat(left, func() {
			ADDQ(s.stride, row)
			body(row)
		})
	})
}

// eachColumn calls body with the address above a column's first row, and that of its unit.
func (s *interleavedState) eachColumn(body func(above, unit reg.Register)) {
	above, unit := pointer("block"), pointer("units")
	SUBQ(s.stride, above)
	s.repeat(integer("cols"), func() {
		body(above, unit)
		ADDQ(U32(s.bytes), above)
		ADDQ(U32(s.bytes), unit)
	})
}

// scale divides each column by its unit: the power of two of its largest entry,
// kept to where the reciprocal is a normal number too.
func (s *interleavedState) scale() {
	Comment("Scale the columns.")
	limit := s.largestUnit()
	exponent, one, lowest, highest := s.exponentMask(), s.constant(1), s.constant(1/limit), s.constant(limit)
	peak, power, x, rows := s.vector(), s.vector(), s.vector(), integer("rows")
	zero(peak)
	s.eachColumn(func(above, unit reg.Register) {
		VMOVUPS(lowest, power)
		s.down(above, rows, func(row reg.Register) {
			VANDPS(at(row), exponent, x)
			s.larger(x, power, power)
		})
		s.larger(power, peak, peak)
		s.smaller(highest, power, power)
		VMOVUPS(power, at(unit))
		s.over(power, one, power)
		s.down(above, rows, func(row reg.Register) {
			s.times(at(row), power, x)
			VMOVUPS(x, at(row))
		})
	})
	VMOVUPS(peak, at(pointer("peaks")))
}

func (s *interleavedState) unscale() {
	Comment("Return R to the input's units.")
	exponent, peak, x := s.exponentMask(), s.vector(), s.vector()
	zero(peak)
	rows, count := integer("rows"), copyOf(U32(0))
	s.eachColumn(func(above, unit reg.Register) {
		INCQ(count)
		CMPQ(count, rows)
		CMOVQGT(rows, count)
		s.down(above, count, func(row reg.Register) {
			VMOVUPS(at(row), x)
			s.times(at(unit), x, x)
			VMOVUPS(x, at(row))
			VANDPS(exponent, x, x)
			s.larger(x, peak, peak)
		})
	})
	VMOVUPS(peak, at(pointer("peaks")).Offset(s.bytes))
}

func (s *interleavedState) factor() {
	Comment("Make and apply each reflector.")
	pivot, taus, below, right := pointer("block"), pointer("tau"), integer("rows"), integer("cols")
	s.ahead = [2]reg.Register{pointer("first"), pointer("second")}
	reflectors := copyOf(below)
	CMPQ(reflectors, right)
	CMOVQGT(right, reflectors)
	sign, one, negligible, tau := s.signMask(), s.constant(1), s.scalar("negligible"), s.vector()
	s.repeat(reflectors, func() {
		DECQ(below)
		DECQ(right)
		s.scope(func() { s.reflector(pivot, below, sign, one, negligible, tau) })
		VMOVUPS(tau, at(taus))
		left, offset := copyOf(right), copyOf(U32(s.bytes))
		for _, width := range []int{8, 4, 2, 1} {
			s.inSteps(left, width, func() {
				s.scope(func() { s.apply(pivot, below, offset, tau, width) })
				ADDQ(U32(width*s.bytes), offset)
			})
		}
		LEAQ(sum(pivot, s.stride).Offset(s.bytes), pivot)
		ADDQ(U32(s.bytes), taus)
	})
}

// fetch prefetches two vectors, since the tails of a square matrix hold half its entries.
func (s *interleavedState) fetch(ahead reg.Register) {
	for offset := 0; offset < 2*s.bytes; offset += line {
		PREFETCHT1(at(ahead).Offset(offset))
	}
	ADDQ(U32(2*s.bytes), ahead)
}

// reflector turns a column into beta and its vector, and sets tau. A negligible
// tail leaves the pivot, and zero for the other two.
func (s *interleavedState) reflector(top, below reg.Register, sign, one, negligible, tau reg.VecPhysical) {
	const greaterThan = 0x1e
	square, x, pivot, beta, scale, needed := s.vector(), s.vector(), s.vector(), s.vector(), s.vector(), s.vector()
	zero(square)
	s.down(top, below, func(row reg.Register) {
		VMOVUPS(at(row), x)
		s.fma(x, x, square)
		s.fetch(s.ahead[0])
	})
	if s.wide {
		s.compare(U8(greaterThan), negligible, square, reg.K2)
		map[int]func(k, v Op){4: VPMOVM2D, 8: VPMOVM2Q}[s.size](reg.K2, needed)
	} else {
		s.compare(U8(greaterThan), negligible, square, needed)
	}

	VMOVUPS(at(top), pivot)
	s.fma(pivot, pivot, square)
	s.root(square, beta)
	VANDNPS(sign, pivot, x)
	VORPS(x, beta, beta)
	s.minus(beta, pivot, scale)
	s.over(scale, one, scale)
	VANDPS(needed, scale, scale)
	VANDPS(needed, beta, beta)
	VANDNPS(pivot, needed, x)
	VORPS(x, beta, beta)
	VMOVUPS(beta, at(top))

	zero(square)
	s.down(top, below, func(row reg.Register) {
		s.times(at(row), scale, x)
		VMOVUPS(x, at(row))
		s.fma(x, x, square)
		s.fetch(s.ahead[1])
	})
	// tau = 2/vᵀv = 2 − 2·square/(1 + square), from the vector as it was rounded.
	s.plus(square, one, x)
	s.over(x, square, square)
	s.plus(one, one, tau)
	s.fnma(square, tau, tau)
	VANDPS(needed, tau, tau)
}

// apply reflects width columns, which start offset bytes to the right of the pivot.
func (s *interleavedState) apply(pivot, below, offset reg.Register, tau reg.VecPhysical, width int) {
	weights, v, x := s.vectors(width), s.vector(), s.vector()
	for c, w := range weights {
		VMOVUPS(sum(pivot, offset).Offset(c*s.bytes), w)
	}
	s.down(pivot, below, func(row reg.Register) {
		VMOVUPS(at(row), v)
		for c, w := range weights {
			s.fma(sum(row, offset).Offset(c*s.bytes), v, w)
		}
	})
	for c, w := range weights {
		s.times(tau, w, w)
		VMOVUPS(sum(pivot, offset).Offset(c*s.bytes), x)
		s.minus(w, x, x)
		VMOVUPS(x, sum(pivot, offset).Offset(c*s.bytes))
	}
	s.down(pivot, below, func(row reg.Register) {
		VMOVUPS(at(row), v)
		for c, w := range weights {
			VMOVUPS(sum(row, offset).Offset(c*s.bytes), x)
			s.fnma(v, w, x)
			VMOVUPS(x, sum(row, offset).Offset(c*s.bytes))
		}
	})
}
