package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// packingArguments is Packing in cuda/q/pack_float32.cu.
type packingArguments struct {
	H, Tau                        view
	Packed                        packedPanel
	Parts                         cuda.Ptr
	M, Reflectors                 int32
	Splits, SplitRows, Transposes int32
}

// packInFloat32 is packReflectors for a GPU with slow float64.
func (f *frame) packInFloat32(s schedule.Step) { f.packPanels(s, f.keptPanel(s, 0)) }

// packPanels packs the step's Reflectors, a panel after another, without float64.
func (f *frame) packPanels(s schedule.Step, packed packedPanel) {
	const (
		width, threads = schedule.SweepWidth, 256
		shared         = width * (width + 4) * wordBytes
		// A panel's rows are split, into no fewer than shortestSplit, until each multiprocessor has `resident` blocks.
		shortestSplit, resident = 256, 2
	)
	first := s.Reflectors.Lo
	m, k, mode, matrices := f.Shape.M-first, s.Reflectors.Len(), s.Products.Packing(), s.Matrices.Len()
	panels := ceilDiv(k, width)
	splitRows := roundUp(max(ceilDiv(m, ceilDiv(resident*f.Limits.Processors, matrices*panels)), shortestSplit), packedRows)
	splits := ceilDiv(m, splitRows)
	a := packingArguments{
		H: f.h(s).at(first, first), Tau: f.tau(s).at(0, first), Packed: packed, Transposes: flag(!s.Factors()),
		M: int32(m), Reflectors: int32(k), Splits: int32(splits), SplitRows: int32(min(splitRows, m)),
	}
	if splits > 1 {
		a.Parts = f.scratch(s, "parts of VᵀV", matrices*panels*splits*width*width*wordBytes)
	}
	launch := func(entry string, blocks int) {
		kernel := f.kernel("q/pack_float32.cu", entry, define("MODE", mode)).Asserting(packedIn(mode)...)
		f.Launch(cuda.Launch{
			Kernel: kernel.Asserting(cuda.Layout[packingArguments]("Packing"), cuda.Equal("THREADS", threads), fitsShared(shared)),
			Grid:   cuda.Dim{X: blocks, Y: panels}, Block: cuda.Dim{X: threads}, Shared: shared, Args: []any{a},
		})
	}
	launch("pack_v", matrices*splits)
	if splits > 1 {
		launch("pack_t", matrices)
	}
}
