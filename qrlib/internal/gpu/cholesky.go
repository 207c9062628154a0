package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of the headers under cuda/cholesky.
const (
	crewThreads = 256
	gramRows    = 64
	crewSlot    = 15 * crewThreads * 8 // bytes that a block hands to the others
)

// crewRows is the least height that is worth a block of its own, and
// doubledCrewRows the least that is worth a second block on a multiprocessor.
const crewRows, doubledCrewRows = 128, 512

// crew is GroupMemory in cuda/cholesky/block_group.cuh.
type crew struct {
	Exchange, Arrivals cuda.Ptr
	Blocks, RowsEach   int32
}

var groupAssertions = cuda.All(
	cuda.Layout[crew]("GroupMemory"), cuda.Equal("THREADS", crewThreads), cuda.Equal("GRAM_ROWS", gramRows),
	cuda.AtMost("BlockGroup::SLOT * sizeof(double)", crewSlot))

// crewFor shares a panel's rows among enough blocks to reach every multiprocessor.
func (f *frame) crewFor(s schedule.Step, rows, sharedBytes int) crew {
	matrices := s.Matrices.Len()
	blocks := min(f.Limits.Processors/f.Shape.Batch, ceilDiv(rows, crewRows))
	// A second block on each multiprocessor hides the first one's waits, if they have rows enough.
	if twice := 2 * f.Limits.Processors / f.Shape.Batch; rows >= doubledCrewRows*twice && 2*(sharedBytes+schedule.ReservedShared) <= f.Limits.SharedPerSM {
		blocks = twice
	}
	each := roundUp(ceilDiv(rows, max(blocks, 1)), gramRows)
	c := crew{Blocks: int32(ceilDiv(rows, each)), RowsEach: int32(min(each, rows))}
	if c.Blocks > 1 {
		c.Exchange = f.scratch(s, "crew sums", 2*matrices*int(c.Blocks)*crewSlot)
		c.Arrivals = f.scratch(s, "crew arrivals", matrices*wordBytes)
	}
	return c
}

// launchCrews runs a crew for each matrix, with its blocks resident together.
func (f *frame) launchCrews(l cuda.Launch, c crew, matrices int) {
	l.Kernel = l.Kernel.Asserting(groupAssertions)
	l.Grid.X, l.Block.X = matrices*int(c.Blocks), crewThreads
	l.Cooperative = c.Blocks > 1
	f.Launch(l)
}

// choleskyArguments is CholeskyPanel in cuda/cholesky/store.cuh.
type choleskyArguments struct {
	From, To, Tau, V, T  view
	Packed               packedPanel
	Scales               scales
	Group                crew
	Rows, Width, First   int32
	ReadsInput, Unscales int32
}

var choleskyLayout = cuda.Layout[choleskyArguments]("CholeskyPanel")

func (f *frame) choleskyPanel(s schedule.Step) {
	first, width := s.Reflectors.Lo, s.Reflectors.Len()
	plain := !s.Packs && !s.Block.Empty() && s.Reflectors.Hi < f.Shape.N
	p := choleskyArguments{
		From: f.source(s).at(first, first), To: f.h(s).at(first, first), Tau: f.tau(s).at(0, first), Scales: f.scales(s),
		Rows: int32(f.Shape.M - first), Width: int32(width), First: int32(first),
		ReadsInput: flag(s.ReadsInput), Unscales: flag(s.Unscales),
	}
	block := crewBlock{roundUp(width, 8), f.Options.ElementSize()}
	mode := schedule.FP16x3 // unused unless the panel packs
	switch {
	case s.Packs:
		block.width, mode, p.Packed = schedule.SweepWidth, s.Products.Project, f.packed(s, s.Reflectors)
	case plain:
		p.V, p.T = f.v(s), f.t(s)
	}
	shared := block.panelBytes(s.Packs || plain)
	p.Group = f.crewFor(s, f.Shape.M-first, shared)
	kernel := f.kernel("cholesky/cholesky_panel.cu", "cholesky_panel",
		define("WIDTH", block.width), define("RUN", runLength(width, p.From, p.To)),
		define("FORMS_T", flag(s.Packs || plain)), define("PACKS", flag(s.Packs)), define("MODE", mode))
	kernel = kernel.Asserting(choleskyLayout, fitsShared(shared)).Asserting(packedIn(mode)...)
	f.launchCrews(cuda.Launch{Kernel: kernel, Shared: shared, Args: []any{p}}, p.Group, s.Matrices.Len())
}

// crewBlock is a block of a crew, for a panel of this WIDTH and element size.
type crewBlock struct{ width, element int }

func (b crewBlock) rowBytes() int { return (b.width + 4) * b.element }

// partPieces is PART_PIECES in cuda/cholesky/gram.cuh.
func (b crewBlock) partPieces() int {
	bands := ceilDiv(b.width, 16)
	pieces := bands * (b.width/8 - bands + 1)
	switch {
	case pieces <= 6:
		return pieces
	case pieces <= 20:
		return ceilDiv(pieces, 2)
	}
	return ceilDiv(pieces, 4)
}

// gramBytes is the size of GramMemory in cuda/cholesky/gram.cuh.
func (b crewBlock) gramBytes() int {
	return max(3*gramRows*b.rowBytes(), crewThreads*b.partPieces()*4*8)
}

// panelBytes is the size of Shared in cuda/cholesky/factors.cuh.
func (b crewBlock) panelBytes(formsT bool) int {
	lines := b.width + 1
	if formsT {
		lines = 2 * b.width
	}
	side, line := roundUp(b.width, 16), (b.width+4)*8
	factors := b.width*line + max(lines*line, crewThreads/2*b.rowBytes())
	fallback := (8*roundUp(b.width, 32) + crewThreads) * 8
	return max(b.gramBytes(), factors) + fallback + side*(2*8+b.element+4)
}
