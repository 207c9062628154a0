package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// rowPanelArguments is RowPanel in cuda/panels/row_panel.cu.
type rowPanelArguments struct {
	From, To, Tau                   view
	Packed                          packedPanel
	Scales                          scales
	Mailboxes                       cuda.Ptr
	Rows, Width, First              int32
	FirstMatrix, Blocks, ReadsInput int32
}

const (
	lineBytes = schedule.SweepWidth * wordBytes
	// rowPanelShared has two squares, one of them padded, the sums of 16 warps and 8 teams, and three more lines.
	rowPanelShared = (2*schedule.SweepWidth + buildTPadding + 16 + 8 + 3) * lineBytes
	letterBytes    = 8
)

var rowPanelAssertions = cuda.All(
	cuda.Layout[rowPanelArguments]("RowPanel"), cuda.Equal("MOST_THREADS", schedule.RowBlockRows),
	cuda.Equal("sizeof(Letter)", letterBytes), fitsShared(rowPanelShared))

// rowsOfBlock is how many of a panel's rows each block takes. An exchange costs more than a full block's
// arithmetic, so one block takes a panel that it can hold. Once there must be several, half-full ones
// are faster, if there are multiprocessors for them.
func (f *frame) rowsOfBlock(rows int) int {
	blocks := ceilDiv(rows, schedule.RowBlockRows)
	if blocks > 1 {
		blocks = max(blocks, min(ceilDiv(rows, schedule.RowBlockRows/2), f.Limits.Processors/f.Shape.Batch, mostHalfBlocks))
	}
	return roundUp(ceilDiv(rows, blocks), schedule.SweepWidth)
}

// mostHalfBlocks is the number of half-full blocks whose letters one block can wait for at once.
const mostHalfBlocks = 16

func (f *frame) rowPanel(s schedule.Step) {
	first, width, matrices := s.Reflectors.Lo, s.Reflectors.Len(), s.Matrices.Len()
	rows := f.Shape.M - first
	each := f.rowsOfBlock(rows)
	blocks := ceilDiv(rows, each)
	p := rowPanelArguments{
		From: f.source(s).at(first, first), To: f.h(s).at(first, first), Tau: f.tau(s).at(0, first), Scales: f.scales(s),
		Rows: int32(rows), Width: int32(width), First: int32(first), Blocks: int32(blocks), ReadsInput: flag(s.ReadsInput),
	}
	mode := schedule.FP16x3 // unused unless the panel packs
	if s.Packs {
		mode, p.Packed = s.Products.Packing(), f.packed(s, s.Reflectors)
	}
	wave := matrices
	if blocks > 1 { // they must be resident together
		wave = min(wave, f.Limits.Processors/blocks)
		p.Mailboxes = f.scratch(s, "letters", wave*2*(blocks+1)*schedule.SweepWidth*letterBytes)
	}
	kernel := f.kernel("panels/row_panel.cu", "row_panel", define("RUN", runLength(width, p.From, p.To)), define("PACKS", flag(s.Packs)), define("MODE", mode))
	kernel = kernel.Asserting(rowPanelAssertions, scalingHeader).Asserting(packedIn(mode)...)
	for done := 0; done < matrices; done += wave {
		p.FirstMatrix = int32(done)
		f.Launch(cuda.Launch{
			Kernel: kernel, Grid: cuda.Dim{X: min(wave, matrices-done) * blocks}, Block: cuda.Dim{X: each},
			Shared: rowPanelShared, Cooperative: blocks > 1, Args: []any{p},
		})
	}
}

// gridStep lowers a Panel of GridMethod. Between sweeps it takes the place of a row panel that the registers
// cannot hold, and further launches do the rest of that kernel's work.
func (f *frame) gridStep(s schedule.Step) {
	if s.ReadsInput {
		f.scaleFirstPanel(schedule.Step{Matrices: s.Matrices, Columns: s.Reflectors})
	}
	plain := s
	plain.ReadsInput, plain.Unscales, plain.Packs = false, false, false
	f.gridPanel(plain)
	if s.Packs {
		f.packPanels(s, f.packed(s, s.Reflectors))
	}
	if s.Unscales {
		first, width, found := s.Reflectors.Lo, s.Reflectors.Len(), f.scales(s)
		found.Peaks = found.Peaks.Add(first * wordBytes)
		square := tilesOf(s.Matrices.Len(), width, width)
		f.Launch(square.launch(f.scaleKernel("unscale_r"), f.h(s).at(first, first), found, int32(0)))
	}
}
