package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of the headers under cuda/cholesky.
const (
	gramThreads = 256
	gramRows    = 64
	groupSlot   = 15 * gramThreads * 8 // bytes that a block hands to the others
)

// blockRows is the least height that is worth a block of its own, and
// doubledBlockRows the least that is worth a second block on a multiprocessor.
const blockRows, doubledBlockRows = 128, 512

// blockGroup is GroupMemory in cuda/cholesky/block_group.cuh: the blocks that share a panel's rows.
type blockGroup struct {
	Exchange, Arrivals cuda.Ptr
	Blocks, RowsEach   int32
}

var groupAssertions = cuda.All(
	cuda.Layout[blockGroup]("GroupMemory"), cuda.Equal("THREADS", gramThreads), cuda.Equal("GRAM_ROWS", gramRows),
	cuda.AtMost("BlockGroup::SLOT * sizeof(double)", groupSlot))

// groupFor shares a panel's rows among enough blocks to reach every multiprocessor.
func (f *frame) groupFor(s schedule.Step, rows, sharedBytes int) blockGroup {
	matrices := s.Matrices.Len()
	blocks := min(f.processors(s)/f.Shape.Batch, ceilDiv(rows, blockRows))
	// A second block on each multiprocessor hides the first one's waits, if they have rows enough.
	if twice := 2 * f.processors(s) / f.Shape.Batch; rows >= doubledBlockRows*twice && 2*(sharedBytes+schedule.ReservedShared) <= f.Limits.SharedPerSM {
		blocks = twice
	}
	// The last block has the rest, which may be part of a chunk more than the others have.
	blocks = max(blocks, 1)
	each := ceilDiv(max(rows/gramRows, 1), blocks) * gramRows
	c := blockGroup{Blocks: int32(min(blocks, ceilDiv(rows, each))), RowsEach: int32(each)}
	if c.Blocks > 1 {
		c.Exchange = f.scratch(s, "block group sums", 2*matrices*int(c.Blocks)*groupSlot)
		c.Arrivals = f.scratch(s, "block group arrivals", matrices*wordBytes)
	}
	return c
}

// launchGroups runs a group for each matrix, with its blocks resident together.
func (f *frame) launchGroups(l cuda.Launch, c blockGroup, matrices int) {
	l.Kernel = l.Kernel.Asserting(groupAssertions)
	l.Grid.X, l.Block.X = matrices*int(c.Blocks), gramThreads
	l.Cooperative = c.Blocks > 1
	f.Launch(l)
}

// choleskyArguments is CholeskyPanel in cuda/cholesky/store.cuh.
type choleskyArguments struct {
	From, To, Tau, V, T, R, Seam                 view
	Packed                                       packedPanel
	Scales                                       scales
	Group                                        blockGroup
	RouteCounts, IllConditioned                  cuda.Ptr
	Rows, Width, First                           int32
	ReadsInput, Measures, Unscales, FillsSectors int32
}

var choleskyLayout = cuda.Layout[choleskyArguments]("CholeskyPanel")

func (f *frame) choleskyPanel(s schedule.Step) {
	first, width := s.Reflectors.Lo, s.Reflectors.Len()+s.Columns.Len()
	plain := !s.Packs && !s.Block.Empty() && s.Reflectors.Hi < f.Shape.N
	p := choleskyArguments{
		From: f.source(s).at(first, first), To: f.h(s).at(first, first), Tau: f.tau(s).at(0, first), Scales: f.scales(s),
		Rows: int32(f.Shape.M - first), Width: int32(width), First: int32(first),
		ReadsInput: flag(s.ReadsInput), Measures: flag(s.Measures), Unscales: flag(s.Unscales),
		RouteCounts:    f.Scratch(routeCounts, routes*wordBytes),
		IllConditioned: f.Scratch("ill conditioned", f.Shape.Batch*wordBytes).Add(s.Matrices.Lo * wordBytes),
	}
	if s.ReadsBlock {
		p.From = f.blockCopy(s, first).at(first, 0)
	}
	block := gramBlock{roundUp(width, 8), f.Options.ElementSize(), 2}
	if !s.Columns.Empty() {
		block.perProcessor = 1
	}
	mode := schedule.FP16x3 // unused unless the panel packs
	switch {
	case s.Packs:
		block.width, mode, p.Packed = max(block.width, schedule.SweepWidth), s.Products.Packing(), f.packed(s, s.Reflectors)
		p.Seam, p.FillsSectors = f.seam(s), flag(f.fillsSectors(s))
	case s.FormsQ:
		p.To, p.R = f.operand(s, operand.Q), f.operand(s, operand.R)
	case plain:
		p.V, p.T = f.v(s), f.t(s)
	}
	moved := []view{p.From, p.To}
	if s.FormsQ {
		moved = append(moved, p.R)
	}
	formsT := s.Packs || s.FormsQ || plain
	shared := block.panelBytes(formsT)
	p.Group = f.groupFor(s, f.Shape.M-first, shared)
	// Two blocks that hold T for a full panel leave so little L1 cache that their copies would wait for room in it.
	skipsL1 := formsT && block.width == schedule.SweepWidth
	kernel := f.kernel("cholesky/cholesky_panel.cu", "cholesky_panel",
		define("WIDTH", block.width), define("RUN", runLength(width, moved...)),
		define("FORMS_T", flag(formsT)), define("FORMS_Q", flag(s.FormsQ)),
		define("PACKS", flag(s.Packs)), define("MODE", mode), define("BLOCKS_PER_SM", block.perProcessor), define("SKIPS_L1", flag(skipsL1)))
	kernel = kernel.Asserting(choleskyLayout, routeAssertions, seamAssertions, fitsShared(shared)).Asserting(packedIn(mode)...)
	f.launchGroups(cuda.Launch{Kernel: kernel, Shared: shared, Args: []any{p}, Early: first > 0 && f.startsEarly()}, p.Group, s.Matrices.Len())
}

// gramBlock is one block of a group, for a panel of this WIDTH, element size and BLOCKS_PER_SM.
type gramBlock struct{ width, element, perProcessor int }

func (b gramBlock) rowBytes() int { return (b.width + 4) * b.element }

// partPieces is PART_PIECES in cuda/cholesky/gram.cuh.
func (b gramBlock) partPieces() int {
	bands := ceilDiv(b.width, 16)
	pieces := bands * (b.width/8 - bands + 1)
	switch {
	case pieces <= 6:
		return pieces
	case pieces <= 40/b.perProcessor:
		return ceilDiv(pieces, 2)
	}
	return ceilDiv(pieces, 4)
}

// gramBytes is the size of GramMemory in cuda/cholesky/gram.cuh.
func (b gramBlock) gramBytes() int {
	return max(3*gramRows*b.rowBytes(), gramThreads*b.partPieces()*4*8)
}

// panelBytes is the size of Shared in cuda/cholesky/factors.cuh.
func (b gramBlock) panelBytes(formsT bool) int {
	lines := b.width + 2
	if formsT {
		lines = 2*b.width + 1
	}
	side, line := roundUp(b.width, 16), (b.width+4)*8
	factors := b.width*line + max(lines*line, gramThreads/2*b.rowBytes())
	fallback := (8*roundUp(b.width, 32) + gramThreads) * 8
	return max(b.gramBytes(), factors) + fallback + side*(2*8+b.element+4)
}
