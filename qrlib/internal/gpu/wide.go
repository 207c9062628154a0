package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of cuda/wide.
const (
	wideTeams     = 2
	wideThreads   = (wideTeams + 1) * teamThreads
	wideShared    = 225 << 10
	wideCouplings = schedule.WidePanels * (schedule.WidePanels - 1) / 2
	squarePieces  = 8
	squareBytes   = schedule.SweepWidth * schedule.SweepWidth * wordBytes
)

// wideArguments is WideUpdate in cuda/wide/share.cuh.
type wideArguments struct {
	From, To                            strips
	Kept                                packedPanel
	Scales                              scales
	Sums, Couplings                     cuda.Ptr
	Matrices, FirstColumn               int32
	FirstPanel, Panels, FirstTransposed int32
	Splits, SplitSquares, ReadsInput    int32
}

var wideAssertions = cuda.All(
	cuda.Layout[wideArguments]("WideUpdate"), stripsAssertions, fitsShared(wideShared),
	cuda.Equal("THREADS", wideThreads), cuda.Equal("MAX_PANELS", schedule.WidePanels), cuda.Equal("PIECES", squarePieces))

// wideUpdate lowers an Update in WideForm, of H or of Q.
func (f *frame) wideUpdate(s schedule.Step) {
	const side = schedule.SweepWidth
	matrices, panels := s.Matrices.Len(), ceilDiv(s.Reflectors.Len(), side)
	a := wideArguments{
		From: f.stripsOf(s, f.target(s)), To: f.stripsOf(s, f.target(s)), Kept: f.keptPanel(s, 0), ReadsInput: flag(s.ReadsInput),
		Matrices: int32(matrices), FirstColumn: int32(s.Columns.Lo),
		FirstPanel: int32(s.Reflectors.Lo / side), Panels: int32(panels),
	}
	if s.Factors() {
		a.From, a.Scales = f.stripsOf(s, f.source(s)), f.scales(s)
	} else {
		a.FirstTransposed = f.firstTransposed()
	}

	// The panels but the first are projected as well, for their couplings.
	squares, strips := ceilDiv(f.Shape.M-s.Reflectors.Lo, side), ceilDiv(s.Columns.Len(), side)
	projectedStrips := strips + panels - 1
	projecting := shareRows(squares, matrices*ceilDiv(projectedStrips, wideTeams), f.processors(s))
	applying := shareRows(squares, matrices*ceilDiv(strips, wideTeams), f.processors(s))
	sums := matrices * projectedStrips * panels
	a.Sums = f.scratch(s, "wide sums", projecting.splits*sums*squareBytes)
	a.Couplings = f.scratch(s, "wide couplings", matrices*wideCouplings*packedTSize)

	mode := s.Products.Packing()
	defines := []string{define("MODE", mode), define("FORMS_Q", flag(!s.Factors())), define("ALL_ALIGNED", flag(a.From.aligned() && a.To.aligned()))}
	launch := func(entry string, shares wideShares, blocks, threads, shared int) {
		a.Splits, a.SplitSquares = int32(shares.splits), int32(shares.squares)
		kernel := cuda.Kernel{File: "wide/wide_update.cu", Entry: entry, ArchSpecific: true, Defines: defines}
		f.Launch(cuda.Launch{
			Kernel: kernel.Asserting(wideAssertions).Asserting(packedIn(mode)...),
			Grid:   cuda.Dim{X: blocks}, Block: cuda.Dim{X: threads}, Shared: shared, Args: []any{a},
		})
	}
	launch("wide_project", projecting, projecting.blocks, wideThreads, wideShared)
	launch("wide_sum", projecting, sums*squarePieces, teamThreads, 0)
	launch("wide_apply", applying, applying.blocks, wideThreads, wideShared)
}

// wideShares says how a launch cuts the rows, and how many blocks take the shares.
type wideShares struct{ splits, squares, blocks int }

// shareCost is what a share costs besides its rows, as a number of squares.
const shareCost = 4

// shareRows cuts the squares of some bands into the splits with which the blocks end soonest.
func shareRows(squares, bands, processors int) (best wideShares) {
	least := 0
	for wanted := 1; wanted <= squares && (wanted == 1 || wanted*bands <= maxWideWaves*processors); wanted++ {
		each := ceilDiv(squares, wanted)
		splits := ceilDiv(squares, each)
		waves := ceilDiv(splits*bands, processors)
		if cost := waves * (each + shareCost); least == 0 || cost < least {
			best, least = wideShares{splits, each, ceilDiv(splits*bands, waves)}, cost
		}
	}
	return best
}

// maxWideWaves bounds the shares of a block, and so the memory for their sums.
const maxWideWaves = 5
