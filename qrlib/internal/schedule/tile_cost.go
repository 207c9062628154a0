package schedule

import "math/bits"

// What the parts of cuda/tile/register_tile.cu cost, in multiply-adds of a warp. They
// are fitted to an H100's times for 28 shapes, each dealt in up to 14 ways.
const (
	// A scheduler is busy for these.
	rowCost     = 0.5  // to read an entry of the pivot column
	shuffleCost = 2.25 // one unit serves all the schedulers
	selectCost  = 1.25 // to pick out the pivot row
	stepCost    = 12   // to find a reflector
	stageCost   = 34
	entryCost   = 44 // to load, scale and store an entry
	sheetCost   = 13 // more, if it passes through shared memory
	spillFactor = 1.2

	// A warp waits for these, while others may run.
	stepWait    = 54
	shuffleWait = 26
	barrierWait = 53
	entryWait   = 38 // for global memory, without a sheet
)

// cost estimates how long a multiprocessor takes over its matrices: for each
// wave of blocks, one warp's chain of waits, and the work of all the warps.
func (t Tile) cost(matrices int) float64 {
	words, reflectors := float64(t.ElementSize/4), min(t.M, t.N)
	entries, shuffles := float64(t.rows()*t.columns()), bits.Len(uint(t.RowLanes))-1
	busy := entries*entryCost + float64(stageCost*ceilDiv(reflectors, t.Stage))
	waits := words * float64(reflectors*(stepWait+shuffleWait*shuffles))
	if t.Team() > warpSize {
		waits += float64(reflectors * barrierWait)
	}
	if t.Sheet > 0 {
		busy += entries * sheetCost
	} else {
		// A load that touches more than four 32-byte sectors takes longer.
		extra := float64(max(0, warpSize/min(t.ColumnGroups, warpSize/t.RowLanes)-4))
		busy, waits = busy+entries*extra, waits+entries*entryWait*(1+extra/2)
	}
	for j := range reflectors {
		first := max(0, j-(j-t.N)&(t.Stage-1)) // of its stage
		rows, columns := ceilDiv(t.M-first, t.RowLanes), ceilDiv(t.N-first, t.ColumnGroups)
		busy += words * (float64(rows)*(float64(2*columns+1)+rowCost) + stepCost +
			shuffleCost*float64((columns+1)*shuffles+columns*min(shuffles, 1)) + selectCost*float64(ceilDiv(t.Stage, t.RowLanes)*(columns+2)))
	}

	warps := t.Threads() / warpSize
	turns := ceilDiv(warps, schedulersPerSM) + ceilDiv(t.Resident*warps, schedulersPerSM)
	if t.registers() > threadRegisters {
		busy *= spillFactor
	}
	// The last wave is half empty, on average.
	waves := float64(ceilDiv(matrices, t.Teams()))/float64(t.Resident) + 0.5
	return waves * (waits + busy*float64(turns))
}
