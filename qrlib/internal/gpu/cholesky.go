package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of the headers under cuda/cholesky.
const (
	crewThreads  = 256
	gramRows     = 64
	sumRadix     = 8
	crewSlot     = 10 * crewThreads * 8 // bytes that a block hands to the others
	narrowSquare = 32
)

// crewRows is the least height that is worth a block of its own, and
// longCrewRows the least that is worth a further round of the crew's sum.
var crewRows, longCrewRows = 128, 256

var crewCluster = 1

// crew is CrewMemory in cuda/cholesky/crew.cuh.
type crew struct {
	Exchange, Arrivals          cuda.Ptr
	Blocks, RowsEach, IsCluster int32
}

// crewFor shares a panel's rows among enough blocks to reach every multiprocessor.
func (f *frame) crewFor(s schedule.Step, rows, sharedBytes int) crew {
	matrices := s.Matrices.Len()
	blocks := min(f.Limits.Processors/f.Shape.Batch, max(min(ceilDiv(rows, crewRows), sumRadix), rows/longCrewRows))
	// A second block on each multiprocessor hides the first one's waits, if they have rows enough.
	if twice := 2 * f.Limits.Processors / f.Shape.Batch; rows >= 2*longCrewRows*twice && 2*(sharedBytes+reservedShared) <= f.Limits.SharedPerSM {
		blocks = twice
	}
	each := roundUp(ceilDiv(rows, max(blocks, 1)), gramRows)
	c := crew{Blocks: int32(ceilDiv(rows, each)), RowsEach: int32(min(each, rows))}
	if c.Blocks > 1 {
		c.IsCluster = flag(f.Limits.Clusters && c.Blocks <= sumRadix && crewCluster > 0)
		c.Exchange = f.scratch(s, "crew sums", 2*matrices*int(c.Blocks)*crewSlot)
		c.Arrivals = f.scratch(s, "crew arrivals", matrices*wordBytes)
	}
	return c
}

// launchCrews runs a crew for each matrix, with its blocks resident together.
func (f *frame) launchCrews(l cuda.Launch, c crew, matrices int) {
	l.Grid.X, l.Block.X = matrices*int(c.Blocks), crewThreads
	switch {
	case c.Blocks == 1:
	case c.IsCluster != 0:
		l.Cluster = int(c.Blocks)
	default:
		l.Cooperative, l.Overlap = true, false
	}
	f.Launch(l)
}

// choleskyArguments is CholeskyPanel in cuda/cholesky_panel.cu.
type choleskyArguments struct {
	From, To, Tau, V, T         view
	Packed                      packedPanel
	Scales                      scales
	Crew                        crew
	Rows, Width, First          int32
	ReadsInput, Unscales, Plain int32
}

func (f *frame) choleskyPanel(s schedule.Step) {
	first, width := s.Reflectors.Lo, s.Reflectors.Len()
	square := schedule.SweepWidth
	if width <= narrowSquare && !s.Packs {
		square = narrowSquare
	}
	shared := choleskyShared(square, f.Options.ElementSize())
	p := choleskyArguments{
		From: f.source(s).at(first, first), To: f.h(s).at(first, first), Tau: f.tau(s).at(0, first),
		Scales: f.scales(s), Crew: f.crewFor(s, f.Shape.M-first, shared),
		Rows: int32(f.Shape.M - first), Width: int32(width), First: int32(first),
		ReadsInput: flag(s.ReadsInput), Unscales: flag(s.Unscales),
	}
	mode := schedule.FP16x3 // unused unless the panel packs
	switch {
	case s.Packs:
		mode, p.Packed = s.Products.Project, f.packed(s, s.Reflectors)
	case !s.Block.Empty() && s.Reflectors.Hi < f.Shape.N:
		p.V, p.T, p.Plain = f.v(s), f.t(s), 1
	}
	kernel := f.kernel("cholesky_panel.cu", "cholesky_panel",
		define("WIDTH", square), define("RUN", runLength(width, p.From, p.To)), define("PACKS", flag(s.Packs)), define("MODE", mode))
	f.launchCrews(cuda.Launch{Kernel: kernel, Shared: shared, Overlap: f.overlaps(s, 1), Args: []any{p}}, p.Crew, s.Matrices.Len())
}

// choleskyShared is the size of Shared in cuda/cholesky/factors.cuh.
func choleskyShared(width, element int) int {
	row, square := (width+4)*element, width*(width+4)*8
	small := (3+8)*width*8 + crewThreads*8 + 5*width
	return max(3*gramRows*row, 3*square, square+8*16*row) + small
}
