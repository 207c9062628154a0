package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Constants of cuda/resident/team.cuh.
const (
	residentThreads = 256
	residentShared  = 221 << 10
)

// residentArguments is ResidentUpdate in cuda/resident/team.cuh.
type residentArguments struct {
	From, To                              view
	Panels                                packedPanel
	Scales                                scales
	M, FirstColumn, EndColumn             int32
	FirstPanel, EndPanel, FirstTransposed int32
	Strips, Blocks, Measures              int32
}

var residentAssertions = cuda.All(
	cuda.Layout[residentArguments]("ResidentUpdate"), matrixHeader, scalingHeader, fitsShared(residentShared),
	cuda.Equal("THREADS", residentThreads), cuda.Equal("TEAMS * HELD * SIDE", schedule.ResidentRows), cuda.Equal("MAX_BLOCKS", schedule.ResidentBlocks))

func (f *frame) residentUpdate(s schedule.Step) {
	f.launchResident(s, residentArguments{From: f.source(s), To: f.h(s), Scales: f.scales(s), Measures: flag(s.Measures)})
}

// residentQ forms Q. A Pack step leaves Tᵀ, and the factorization's panels have left T.
func (f *frame) residentQ(s schedule.Step) {
	transposedFrom := f.Shape.K()
	for _, earlier := range f.Steps {
		if earlier.Kind == schedule.Pack {
			transposedFrom = earlier.Reflectors.Lo
		}
	}
	f.launchResident(s, residentArguments{From: f.target(s), To: f.target(s), FirstTransposed: int32(ceilDiv(transposedFrom, schedule.SweepWidth))})
}

// launchResident completes the arguments, whose matrices are set, and launches.
func (f *frame) launchResident(s schedule.Step, a residentArguments) {
	const side = schedule.SweepWidth
	strips := ceilDiv(s.Columns.Len(), side)
	blocks := f.residentBlocks(f.Shape.M-s.Reflectors.Lo, strips)
	a.Panels = f.keptPanel(s, 0)
	a.M, a.FirstColumn, a.EndColumn = int32(f.Shape.M), int32(s.Columns.Lo), int32(s.Columns.Hi)
	a.FirstPanel, a.EndPanel = int32(s.Reflectors.Lo/side), int32(ceilDiv(s.Reflectors.Hi, side))
	a.Strips, a.Blocks = int32(strips), int32(blocks)

	kernel := cuda.Kernel{File: "resident/resident_update.cu", Entry: "resident_update", ArchSpecific: true, Defines: []string{
		define("MODE", s.Products.Packing()), define("PROJECT_MODE", s.Products.Project), define("APPLY_MODE", s.Products.Apply),
		define("FORMS_Q", flag(!s.Factors())),
		define("RUN", runLength(s.Columns.Len(), a.From.at(0, s.Columns.Lo), a.To.at(0, s.Columns.Lo))),
	}}
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(residentAssertions).Asserting(packedIn(s.Products.Packing())...),
		Grid:   cuda.Dim{X: s.Matrices.Len() * strips * blocks}, Block: cuda.Dim{X: residentThreads},
		Cluster: blocks, Shared: residentShared, Args: []any{a},
	})
}

// shortestShare is the fewest rows of a strip that are worth a block: two squares for each team.
const shortestShare = 4 * schedule.SweepWidth

// residentBlocks is the size of the cluster that holds a strip. It is larger than
// the rows need while multiprocessors would otherwise be idle.
func (f *frame) residentBlocks(rows, strips int) int {
	least := ceilDiv(rows, schedule.ResidentRows)
	spread := min(schedule.ResidentBlocks, ceilDiv(rows, shortestShare), f.Limits.Processors/(f.Shape.Batch*strips))
	return max(least, spread)
}
