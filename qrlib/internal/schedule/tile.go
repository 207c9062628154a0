package schedule

import (
	"cmp"
	"math"
	"slices"
)

// Tile says how cuda/tile/tile.cuh deals an M×N matrix to the registers of a
// team of RowLanes × ColumnGroups threads.
type Tile struct {
	M, N, ElementSize      int
	Use                    TileUse
	RowLanes, ColumnGroups int
	Stage                  int // reflectors that share one compiled loop
	Sheet                  int // entries of shared memory that a matrix passes through, or 0
	Resident               int // blocks that run together on a multiprocessor
}

// TileUse is the work of a tile.
type TileUse int

// The uses of a tile.
const (
	WholeTile TileUse = iota // factors a whole matrix
	TailTile                 // factors the last block of a larger one
	QTile                    // forms Q
)

const (
	registersPerSM     = 1 << 16
	threadRegisters    = 255
	schedulersPerSM    = 4
	tileThreadsPerSM   = 1024 // more would leave each too few registers
	smallTeamBlock     = 128  // threads of a block of teams no larger than a warp
	maxTileStages      = 18   // more would only swell the code
	maxTileColumns     = 6
	maxTileTeam        = 512
	tileOtherRegisters = 28 // for addresses and scalars
	tileSpills         = 25 // of entries that are finished, which costs little
)

// Team is the number of threads that hold one matrix.
func (t Tile) Team() int { return t.RowLanes * t.ColumnGroups }

// Threads is the size of a block, which holds one team or several.
func (t Tile) Threads() int {
	if t.Team() <= warpSize {
		return smallTeamBlock
	}
	return t.Team()
}

// Teams is the number of matrices in a block.
func (t Tile) Teams() int { return t.Threads() / t.Team() }

// Each thread holds rows × columns entries.
func (t Tile) rows() int    { return ceilDiv(t.M, t.RowLanes) }
func (t Tile) columns() int { return ceilDiv(t.N, t.ColumnGroups) }

// SharedBytes is the shared memory of a block.
func (t Tile) SharedBytes() int {
	column := t.RowLanes * (ceilDiv(t.rows()*t.ElementSize, VectorBytes) | 1) * VectorBytes
	reflectors := min(t.M, t.N)
	team := 2*column + 3*reflectors*t.ElementSize + 4
	if t.Use == QTile {
		team = reflectors * (column + VectorBytes + t.ElementSize)
	}
	return t.Teams() * (roundUp(team, VectorBytes) + t.Sheet*t.ElementSize)
}

// ChooseTile finds the tile that should be fastest for a shape, if any fits.
func ChooseTile(shape Shape, elementSize int, use TileUse, limits Limits) (best Tile, ok bool) {
	if shape.M > registersPerSM || shape.N > registersPerSM || shape.M*shape.N*elementSize > 4*registersPerSM {
		return Tile{}, false
	}
	// Batches are rounded to the nearest power of 4, so that few kernels are ever compiled for a size.
	perSM := 1
	for perSM < 256 && 2*perSM <= ceilDiv(shape.Batch, limits.Processors) {
		perSM *= 4
	}
	least := math.Inf(1)
	for _, t := range tilesFor(Tile{M: shape.M, N: shape.N, ElementSize: elementSize, Use: use}, perSM, limits) {
		if cost := h100Costs.of(t, perSM); cost < least {
			best, least, ok = t, cost, true
		}
	}
	return best, ok
}

// RankTiles lists the ways to deal t's matrix, with perSM matrices for each
// multiprocessor, in the order in which ChooseTile prefers them.
func RankTiles(t Tile, perSM int, limits Limits) []Tile {
	tiles := tilesFor(t, perSM, limits)
	slices.SortStableFunc(tiles, func(a, b Tile) int { return cmp.Compare(h100Costs.of(a, perSM), h100Costs.of(b, perSM)) })
	return tiles
}

// tilesFor lists the ways to deal t's matrix that fit the device.
func tilesFor(t Tile, perSM int, limits Limits) (tiles []Tile) {
	for t.RowLanes = 1; t.RowLanes <= warpSize; t.RowLanes *= 2 {
		for team := t.RowLanes; team <= maxTileTeam; team += min(team, warpSize) {
			t.ColumnGroups = team / t.RowLanes
			t.Sheet = t.sheet()
			t.Resident = min(t.room(limits), ceilDiv(perSM, t.Teams()))
			if t.columns() > maxTileColumns || t.Resident == 0 {
				continue
			}
			for t.Stage = 1; t.ColumnGroups%t.Stage == 0; t.Stage *= 2 {
				if ceilDiv(min(t.M, t.N), t.Stage) <= maxTileStages {
					tiles = append(tiles, t)
				}
			}
		}
	}
	return tiles
}

// sheet sends a whole matrix through shared memory if a warp would otherwise touch
// many matrices, or many rows, at once. Padding puts its teams on different banks.
func (t Tile) sheet() int {
	entries := t.M * t.N
	switch {
	case t.Use != WholeTile || t.Team() > warpSize || t.Team() > 8 && t.ColumnGroups > 4:
		return 0
	case entries%4 != 0:
		return entries
	}
	return entries + (max(4, t.Team())-entries)&(warpSize-1)
}

// registers is about how many a thread needs.
func (t Tile) registers() int {
	return ((t.columns()+1)*t.rows()+2*t.columns())*t.ElementSize/4 + tileOtherRegisters
}

// room is how many blocks one multiprocessor holds.
func (t Tile) room(limits Limits) int {
	registers := t.registers()
	if registers > threadRegisters+tileSpills || t.SharedBytes() > limits.SharedPerBlock {
		return 0
	}
	// Each scheduler has its own quarter of the registers.
	threads := registersPerSM / schedulersPerSM / (roundUp(min(registers, threadRegisters), 8) * warpSize) * warpSize * schedulersPerSM
	return min(min(threads, tileThreadsPerSM)/t.Threads(), limits.SharedPerSM/(t.SharedBytes()+ReservedShared))
}
