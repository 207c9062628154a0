package schedule

import (
	"math"
	"math/bits"
)

// Tile says how cuda/lib/tile.cuh deals a small matrix to the registers of a
// team of RowLanes × ColumnGroups threads, each holding Rows × Columns entries.
type Tile struct {
	RowLanes, ColumnGroups int
	Rows, Columns          int
	Stage                  int // reflectors that share one compiled loop
	Shift                  int // empty places before the first column
	Threads                int // of a block, which holds one team or several
}

const (
	registersPerSM     = 1 << 16
	threadRegisters    = 255
	threadsPerSM       = 1536 // the least of the supported GPUs
	schedulersPerSM    = 4
	smallTeamBlock     = 128 // threads of a block of teams no larger than a warp
	maxTileStages      = 16  // more would only swell the code
	maxTileColumns     = 8
	maxTileTeam        = 512
	tileOtherRegisters = 36 // for addresses and scalars
)

// Team is the number of threads that hold one matrix.
func (t Tile) Team() int { return t.RowLanes * t.ColumnGroups }

// Reflectors is the most that a matrix of this tile can have.
func (t Tile) Reflectors() int { return min(t.RowLanes*t.Rows, t.ColumnGroups*t.Columns-t.Shift) }

// SharedBytes is the shared memory of a block that factors, or else forms Q.
func (t Tile) SharedBytes(elementSize int, formsQ bool) int {
	const vector = 16
	column := t.RowLanes * (ceilDiv(t.Rows*elementSize, vector) | 1) * vector
	team := 2*column + 3*t.Reflectors()*elementSize + 4
	if formsQ {
		team = t.Reflectors() * (column + vector + elementSize)
	}
	return t.Threads / t.Team() * roundUp(team, vector)
}

// ChooseTile finds the tile that should be fastest for a shape, if any fits.
func ChooseTile(shape Shape, elementSize int, limits Limits) (best Tile, ok bool) {
	m, n := sizeClass(shape.M), sizeClass(shape.N)
	if m > registersPerSM || n > registersPerSM || m*n*elementSize > 4*registersPerSM {
		return Tile{}, false
	}
	// Batches are rounded too, so that few kernels are ever compiled for a size.
	perSM := 1 << (2 * (bits.Len(uint(min(ceilDiv(shape.Batch, limits.Processors), 255))) / 2))
	least := math.Inf(1)
	for lanes := 1; lanes <= warpSize; lanes *= 2 {
		for team := lanes; team <= maxTileTeam; team += min(team, warpSize) {
			t := newTile(m, n, lanes, team)
			if t.Columns > maxTileColumns || ceilDiv(t.Reflectors(), t.Stage) > maxTileStages ||
				t.resident(elementSize) == 0 || t.SharedBytes(elementSize, true) > limits.SharedPerBlock {
				continue
			}
			if cycles := t.cycles(min(m, n), perSM, elementSize); cycles < least {
				best, least, ok = t, cycles, true
			}
		}
	}
	return best, ok
}

// sizeClass rounds a dimension up, by little enough that neighbours cost about the same.
func sizeClass(size int) int {
	switch {
	case size <= 16:
		return size
	case size <= 64:
		return roundUp(size, 2)
	case size <= 144:
		return roundUp(size, 4)
	case size <= 256:
		return roundUp(size, 8)
	}
	return roundUp(size, 32)
}

func newTile(m, n, lanes, team int) Tile {
	t := Tile{RowLanes: lanes, ColumnGroups: team / lanes, Rows: ceilDiv(m, lanes), Threads: team}
	t.Columns = ceilDiv(n, t.ColumnGroups)
	t.Stage = min(max(4, 2*lanes), t.ColumnGroups&-t.ColumnGroups)
	t.Shift = (t.ColumnGroups*t.Columns - n) / t.Stage * t.Stage
	if team <= warpSize {
		t.Threads = smallTeamBlock
	}
	return t
}

// resident is how many blocks the registers of one multiprocessor hold.
func (t Tile) resident(elementSize int) int {
	registers := roundUp(((t.Columns+1)*t.Rows+2*t.Columns)*elementSize/4+tileOtherRegisters, 8)
	if registers > threadRegisters {
		return 0
	}
	// Each scheduler has its own quarter of the registers.
	threads := registersPerSM / schedulersPerSM / (registers * warpSize) * warpSize * schedulersPerSM
	return min(threads, threadsPerSM) / t.Threads
}

// cycles estimates how long a multiprocessor takes over its matrices. A step
// lasts as long as one warp's chain of waits, or as all the warps' instructions.
func (t Tile) cycles(reflectors, matrices, elementSize int) float64 {
	const (
		stepLatency    = 140 // publishing a column, and finding its reflector
		barrierLatency = 30
		shuffleLatency = 25
		shuffleIssue   = 5 // one unit serves all the schedulers
		stepIssue      = 40
		entryIssue     = 16 // to load, scale and store an entry
	)
	words := elementSize / 4
	shuffles := bits.Len(uint(t.RowLanes)) - 1
	latency := words * (stepLatency + shuffleLatency*shuffles)
	if t.Team() > warpSize {
		latency += barrierLatency
	}
	// A load costs a cycle of the shared unit for each 32-byte sector that it touches.
	sectors := max(4, warpSize/min(t.ColumnGroups, warpSize/t.RowLanes))
	issue := t.Rows * t.Columns * (entryIssue + schedulersPerSM*sectors)
	for j := range reflectors {
		first := j - j%t.Stage
		rows, columns := t.Rows-first/t.RowLanes, t.Columns-(first+t.Shift)/t.ColumnGroups
		issue += words * (rows*(2*columns+3) + (columns+1)*(shuffles*shuffleIssue+6) + stepIssue)
	}

	blocks := ceilDiv(matrices*t.Team(), t.Threads)
	together := min(blocks, t.resident(elementSize))
	warps := t.Threads / warpSize
	alone := reflectors*latency + issue*ceilDiv(warps, schedulersPerSM)
	crowded := issue * ceilDiv(together*warps, schedulersPerSM)
	return float64(blocks) / float64(together) * math.Hypot(float64(alone), float64(crowded))
}
