package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// registerTile factors the block from the step's first reflector on.
func (f *frame) registerTile(s schedule.Step) {
	first := s.Reflectors.Lo
	block := schedule.Shape{Batch: f.Shape.Batch, M: f.Shape.M - first, N: f.Shape.N - first}
	use := schedule.TailTile
	if s.ReadsInput {
		use = schedule.WholeTile
	}
	tile, ok := schedule.ChooseTile(block, f.Options.ElementSize(), use, f.Limits)
	if !ok {
		f.Fail(fmt.Errorf("%w: %d×%d does not fit a register tile", schedule.ErrUnsupported, block.M, block.N))
		return
	}
	f.factorInTile(s, tile)
}

// factorInTile is registerTile with the block dealt in a given way.
func (f *frame) factorInTile(s schedule.Step, tile schedule.Tile) {
	first, block := s.Reflectors.Lo, schedule.Shape{M: tile.M, N: tile.N}
	from, to := f.source(s).at(first, first), f.h(s).at(first, first)
	if !from.endToEnd(block) || !to.endToEnd(block) {
		tile.Sheet = 0
	}
	l := f.tileLaunch("tile/register_tile.cu", "register_tile", tile, s.Matrices.Len(), define("WHOLE", flag(s.ReadsInput)), define("STAGING", tile.Sheet))
	l.Kernel = l.Kernel.Asserting(scalingHeader)
	l.Args = []any{from, to, f.tau(s).at(0, first), f.scales(s), int32(s.Matrices.Len()), int32(first)}
	f.Launch(l)
}

// tileLaunch gives one team of a kernel built on cuda/tile/tile.cuh to each matrix.
func (f *frame) tileLaunch(file, entry string, t schedule.Tile, matrices int, defines ...string) cuda.Launch {
	defines = append(defines,
		define("TILE_ROWS", t.M), define("TILE_COLUMNS", t.N), define("ROW_LANES", t.RowLanes), define("COLUMN_GROUPS", t.ColumnGroups),
		define("STAGE", t.Stage), define("THREADS", t.Threads()), define("BLOCKS_PER_SM", t.Resident))
	// Each team has a struct Shared, and a staging buffer.
	fits := fitsShared(t.SharedBytes()/t.Teams() - t.Sheet*t.ElementSize)
	return cuda.Launch{
		Kernel: f.kernel(file, entry, defines...).Asserting(cuda.Equal("TEAMS", t.Teams()), fits),
		Grid:   cuda.Dim{X: ceilDiv(matrices, t.Teams())}, Block: cuda.Dim{X: t.Threads()}, Shared: t.SharedBytes(),
	}
}
