package schedule

import (
	"math"
	"math/bits"
)

// cycles estimates how long a multiprocessor takes over its matrices. A step
// lasts as long as one warp's chain of waits, or as all the warps' instructions.
func (t Tile) cycles(matrices int) float64 {
	const (
		stepLatency    = 140 // publishing a column, and finding its reflector
		barrierLatency = 30
		shuffleLatency = 25
		shuffleIssue   = 5 // one unit serves all the schedulers
		stepIssue      = 40
		entryIssue     = 10 // to load, scale and store an entry
		stageIssue     = 60
	)
	words, reflectors := t.ElementSize/4, min(t.M, t.N)
	shuffles := bits.Len(uint(t.RowLanes)) - 1
	latency := words * (stepLatency + shuffleLatency*shuffles)
	if t.Team() > warpSize {
		latency += barrierLatency
	}
	// A load costs a cycle of the shared unit for each 32-byte sector that it touches.
	sectors := max(4, warpSize/min(t.ColumnGroups, warpSize/t.RowLanes))
	if t.Sheet > 0 {
		sectors = 5
	}
	issue := t.rows()*t.columns()*(entryIssue+schedulersPerSM*sectors) + stageIssue*ceilDiv(reflectors, t.Stage)
	for j := range reflectors {
		first := max(0, j-(j-t.N)&(t.Stage-1))
		rows, columns := ceilDiv(t.M-first, t.RowLanes), ceilDiv(t.N-first, t.ColumnGroups)
		selects := ceilDiv(t.Stage, t.RowLanes) * (columns + 4)
		issue += words * (rows*(2*columns+2) + (columns+1)*(shuffles*shuffleIssue+4) + selects + stepIssue)
	}

	blocks := ceilDiv(matrices, t.Teams())
	warps := t.Threads() / warpSize
	alone := reflectors*latency + issue*ceilDiv(warps, schedulersPerSM)
	crowded := issue * ceilDiv(t.Resident*warps, schedulersPerSM)
	return float64(blocks) / float64(t.Resident) * math.Hypot(float64(alone), float64(crowded))
}
