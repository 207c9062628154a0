package schedule

import "math"

// Tile says how cuda/lib/tile.cuh deals an M×N matrix to the registers of a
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
	maxTileColumns     = 8
	maxTileTeam        = 512
	tileOtherRegisters = 28 // for addresses and scalars
	packetBytes        = 16
	blockSharedReserve = 1 << 10 // what CUDA itself takes for each block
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
	column := t.RowLanes * (ceilDiv(t.rows()*t.ElementSize, packetBytes) | 1) * packetBytes
	reflectors := min(t.M, t.N)
	team := 2*column + 3*reflectors*t.ElementSize + 4
	if t.Use == QTile {
		team = reflectors * (column + packetBytes + t.ElementSize)
	}
	return t.Teams() * (roundUp(team, packetBytes) + t.Sheet*t.ElementSize)
}

// ChooseTile finds the tile that should be fastest for a shape, if any fits.
func ChooseTile(shape Shape, elementSize int, use TileUse, limits Limits) (best Tile, ok bool) {
	if shape.M > registersPerSM || shape.N > registersPerSM || shape.M*shape.N*elementSize > 4*registersPerSM {
		return Tile{}, false
	}
	// Batches are rounded up to a power of 4, so that few kernels are ever compiled for a size.
	perSM := 1
	for perSM < 256 && 2*perSM <= ceilDiv(shape.Batch, limits.Processors) {
		perSM *= 4
	}
	least := math.Inf(1)
	for _, t := range tilesFor(Tile{M: shape.M, N: shape.N, ElementSize: elementSize, Use: use}, perSM, limits) {
		if cycles := t.cycles(perSM); cycles < least {
			best, least, ok = t, cycles, true
		}
	}
	return best, ok
}

// tilesFor lists the ways to deal t's matrix that fit the device.
func tilesFor(t Tile, perSM int, limits Limits) (tiles []Tile) {
	for t.RowLanes = 1; t.RowLanes <= warpSize; t.RowLanes *= 2 {
		for team := t.RowLanes; team <= maxTileTeam; team += min(team, warpSize) {
			t.ColumnGroups = team / t.RowLanes
			for t.Stage = 1; t.ColumnGroups%t.Stage == 0; t.Stage *= 2 {
				if t.columns() > maxTileColumns || ceilDiv(min(t.M, t.N), t.Stage) > maxTileStages {
					continue
				}
				for _, t.Sheet = range t.sheets() {
					if t.Resident = min(t.room(limits), ceilDiv(perSM, t.Teams())); t.Resident > 0 {
						tiles = append(tiles, t)
					}
				}
			}
		}
	}
	return tiles
}

// sheets lists the values that Sheet may have. Padding puts the teams of a warp on different banks.
func (t Tile) sheets() []int {
	entries := t.M * t.N
	switch {
	case t.Use != WholeTile || t.Team() > warpSize:
		return []int{0}
	case entries%4 != 0:
		return []int{0, entries}
	}
	return []int{0, entries + (max(4, t.Team())-entries)&(warpSize-1)}
}

// room is how many blocks one multiprocessor holds.
func (t Tile) room(limits Limits) int {
	registers := ((t.columns()+1)*t.rows()+2*t.columns())*t.ElementSize/4 + tileOtherRegisters
	if registers > threadRegisters || t.SharedBytes() > limits.SharedPerBlock {
		return 0
	}
	// Each scheduler has its own quarter of the registers.
	threads := registersPerSM / schedulersPerSM / (roundUp(registers, 8) * warpSize) * warpSize * schedulersPerSM
	return min(min(threads, tileThreadsPerSM)/t.Threads(), limits.SharedPerSM/(t.SharedBytes()+blockSharedReserve))
}
