package schedule

import "math/bits"

// tileCosts says what the parts of cuda/tile/register_tile.cu cost, in multiply-adds of a warp.
type tileCosts struct {
	// A scheduler is busy for these.
	rowCost     float64 // to read an entry of the pivot column
	shuffleCost float64 // one unit serves all the schedulers
	selectCost  float64 // to pick out the pivot row
	stepCost    float64 // to find a reflector
	stageCost   float64 // to start a stage's loop
	entryCost   float64 // to load, scale and store an entry
	sheetCost   float64 // more, if it passes through shared memory
	spillFactor float64 // on all of these, if the registers do not suffice

	// A warp waits for these, while others may run.
	stepWait    float64
	shuffleWait float64
	barrierWait float64
	entryWait   float64 // for global memory, without a sheet
}

// h100Costs serve on every GPU. docs/development.md says how to measure and fit them.
var h100Costs = tileCosts{
	rowCost: 0.5, shuffleCost: 2.25, selectCost: 1.25, stepCost: 12, stageCost: 34, entryCost: 44, sheetCost: 13, spillFactor: 1.2,
	stepWait: 54, shuffleWait: 26, barrierWait: 53, entryWait: 38,
}

// of estimates how long a multiprocessor takes over its matrices: for each
// wave of blocks, one warp's chain of waits, and the work of all the warps.
func (c tileCosts) of(t Tile, matrices int) float64 {
	words, reflectors := float64(t.ElementSize/4), min(t.M, t.N)
	entries, shuffles := float64(t.rows()*t.columns()), bits.Len(uint(t.RowLanes))-1
	busy := entries*c.entryCost + c.stageCost*float64(ceilDiv(reflectors, t.Stage))
	waits := words * float64(reflectors) * (c.stepWait + c.shuffleWait*float64(shuffles))
	if t.Team() > warpSize {
		waits += float64(reflectors) * c.barrierWait
	}
	if t.Sheet > 0 {
		busy += entries * c.sheetCost
	} else {
		// A load that touches more than four 32-byte sectors takes longer.
		extra := float64(max(0, warpSize/min(t.ColumnGroups, warpSize/t.RowLanes)-4))
		busy, waits = busy+entries*extra, waits+entries*c.entryWait*(1+extra/2)
	}
	for j := range reflectors {
		first := max(0, j-(j-t.N)&(t.Stage-1)) // of its stage
		rows, columns := ceilDiv(t.M-first, t.RowLanes), ceilDiv(t.N-first, t.ColumnGroups)
		busy += words * (float64(rows)*(float64(2*columns+1)+c.rowCost) + c.stepCost +
			c.shuffleCost*float64((columns+1)*shuffles+columns*min(shuffles, 1)) + c.selectCost*float64(ceilDiv(t.Stage, t.RowLanes)*(columns+2)))
	}

	warps := t.Threads() / warpSize
	turns := ceilDiv(warps, schedulersPerSM) + ceilDiv(t.Resident*warps, schedulersPerSM)
	if t.registers() > threadRegisters {
		busy *= c.spillFactor
	}
	// The last wave is half empty, on average.
	waves := float64(ceilDiv(matrices, t.Teams()))/float64(t.Resident) + 0.5
	return waves * (waits + busy*float64(turns))
}
