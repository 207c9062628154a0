package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// cachedRows lines of both operands of a projection fit the first-level cache.
	cachedRows = 128
	// shortRun is simd.ShortRun.
	shortRun = 32
	// tileVectors is the fewest sums that keep two multipliers of latency four busy.
	tileVectors = 8
	// fetchRows is simd.FetchRows.
	fetchRows = 4
)

// reflect applies a line's worth of reflectors to a panel. Every row of every operand
// is one cache line, so all offsets are constants and nothing is masked.
func (t *target) reflect() {
	t.function("reflect", "panel, block, weights []T, rows int, first, second []T, stride int")
	s := reflectState{target: t, height: tileVectors * t.bytes / line, weights: pointer("weights"), stride: t.inBytes("stride")}
	t.scope(s.project)
	t.scope(s.substitute)
	t.scope(s.update)
	t.finish()
}

type reflectState struct {
	*target
	height          int // of a tile, in lines
	weights, stride reg.Register
}

// v points to the block's vectors, which follow its square.
func (s *reflectState) v() reg.Register {
	v := pointer("block")
	ADDQ(U32(s.width()*line), v)
	return v
}

func (s *reflectState) fetch(ahead reg.Register) {
	PREFETCHT1(at(ahead))
	ADDQ(s.stride, ahead)
}

// project sets the weights to VᵀC. It passes the cached rows once for each tile of
// the weights. Among the first of them, a tile starts at V's diagonal.
func (s *reflectState) project() {
	Comment("Project the panel on the vectors.")
	nothing := s.line()
	zero(nothing...)
	for i := range s.width() {
		nothing.store(row(s.weights, i))
	}
	panel, v, left, ahead := pointer("panel"), s.v(), integer("rows"), pointer("first")
	skipped, run := copyOf(U32(s.height*line)), s.label("run")
	Label(run)
	end := copyOf(U32(cachedRows))
	CMPQ(left, end)
	CMOVQLT(left, end)
	IMUL3Q(U32(line), end, end)
	ADDQ(panel, end)
	for tile := range s.width() / s.height {
		panelRow, vRow := GP64(), GP64()
		IMUL3Q(U32(tile), skipped, panelRow)
		LEAQ(sum(v, panelRow), vRow)
		ADDQ(panel, panelRow)
		s.scope(func() { s.projectTile(tile, panelRow, vRow, end, ahead) })
	}
	XORQ(skipped, skipped)
	ADDQ(U32(cachedRows*line), panel)
	ADDQ(U32(cachedRows*line), v)
	SUBQ(U32(cachedRows), left)
	JG(LabelRef(run))
}

func (s *reflectState) projectTile(tile int, panel, v, end, ahead reg.Register) {
	if s.size != 4 {
		s.projectRun(tile, panel, v, end, ahead)
		return
	}
	run, stop := s.label("run"), GP64()
	Label(run)
	LEAQ(row(panel, shortRun), stop)
	CMPQ(end, stop)
	CMOVQCS(end, stop)
	s.projectRun(tile, panel, v, stop, ahead)
	CMPQ(panel, end)
	JNE(LabelRef(run))
}

// projectRun sums the rows up to end in registers, and adds them to a tile of the weights.
func (s *reflectState) projectRun(tile int, panel, v, end, ahead reg.Register) {
	sums, x, top, loop := s.zeroLines(s.height), s.line(), tile*s.height, s.label("loop")
	Label(loop)
	for r := range fetchRows {
		x.load(row(panel, r))
		for i, sum := range sums {
			s.addScaled(s.entry(v, r, top+i), x, sum)
		}
		if r%(s.width()/s.height) == tile { // the tiles take turns to fetch V's next rows
			PREFETCHT1(row(v, cachedRows+r))
		}
	}
	if tile == 0 {
		s.fetch(ahead)
	}
	ADDQ(U32(fetchRows*line), panel)
	ADDQ(U32(fetchRows*line), v)
	CMPQ(panel, end)
	JNE(LabelRef(loop))
	for i, sum := range sums {
		s.addTo(sum, row(s.weights, top+i))
	}
}

// substitute turns the projections into the weights of one reflector after another.
func (s *reflectState) substitute() {
	Comment("Find each reflector's weights from those before it.")
	square, sums, earlier, tau := pointer("block"), s.lines(s.height), s.line(), s.vector()
	for top := 0; top < s.width(); top += s.height {
		for i, sum := range sums {
			sum.load(row(s.weights, top+i))
		}
		for k := range top {
			earlier.load(row(s.weights, k))
			for i, sum := range sums {
				s.addScaled(s.entry(square, k, top+i), earlier, sum)
			}
		}
		for k, done := range sums {
			s.broadcast(s.entry(square, top+k, top+k), tau)
			for _, x := range done {
				s.times(tau, x, x)
			}
			done.store(row(s.weights, top+k))
			for i := k + 1; i < len(sums); i++ {
				s.addScaled(s.entry(square, top+k, top+i), done, sums[i])
			}
		}
	}
}

// update adds V times the weights to the panel, a tile of rows at a time.
func (s *reflectState) update() {
	Comment("Update the panel.")
	panel, v, left, ahead := pointer("panel"), s.v(), integer("rows"), pointer("second")
	var held []lineRegisters
	if s.wide { // there are registers for all the weights
		held = s.lines(s.width())
		for k, w := range held {
			w.load(row(s.weights, k))
		}
	}
	tile := func(top int) { // which stops at V's diagonal
		sums, w := s.zeroLines(s.height), s.line()
		for k := range min(top+s.height, s.width()) {
			if s.wide {
				w = held[k]
			} else {
				w.load(row(s.weights, k))
			}
			for i := max(k-top, 0); i < s.height; i++ {
				s.addScaled(s.entry(v, i, k), w, sums[i])
			}
		}
		for i, sum := range sums {
			s.addTo(sum, row(panel, i))
			if i%fetchRows == 0 {
				s.fetch(ahead)
			}
		}
		ADDQ(U32(s.height*line), panel)
		ADDQ(U32(s.height*line), v)
	}
	for top := 0; top < s.width(); top += s.height {
		s.scope(func() { tile(top) })
	}
	SUBQ(U32(s.width()), left)
	s.inSteps(left, s.height, func() { tile(s.width()) })
}
