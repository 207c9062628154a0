package schedule

import "github.com/qrlab/qrlab/qrlib/internal/element"

const warpSize = 32

// Stage is the shape of one stage of a panel's pipeline: a warp or a block that
// holds a few columns in registers (cuda/panels/column_tile.cuh).
type Stage struct {
	Rows, Columns int // of one thread
	// MostThreads is the largest block whose threads still have registers
	// enough: a multiprocessor has 65536.
	MostThreads int
	Threads     int // of the stage

	elementSize int
}

// stageClass is a Stage as the kernels are specialised for it.
type stageClass struct{ rows, columns, mostThreads int }

// stageClasses lists a method's classes from short to tall. Where a warp is a
// stage, its entries take up to 128 registers a thread; where a block is, 64.
func stageClasses(method Method, double bool) []stageClass {
	switch {
	case method == PipelineMethod && double:
		return []stageClass{{8, 4, 512}, {16, 2, 512}}
	case method == PipelineMethod:
		return []stageClass{{8, 8, 512}, {16, 4, 512}}
	case double:
		return []stageClass{{2, 8, 512}, {4, 8, 512}, {6, 8, 384}, {12, 4, 384}, {16, 4, 384}, {32, 2, 384}}
	}
	return []stageClass{{2, 8, 512}, {4, 8, 512}, {6, 8, 768}, {8, 8, 640}, {12, 8, 512}, {16, 8, 384}, {24, 4, 512}, {32, 4, 384}}
}

// height is the most rows that a panel of this class can have.
func (c stageClass) height(method Method) int {
	if method == PipelineMethod {
		return c.rows * c.mostThreads
	}
	return c.rows * warpSize
}

// tallestPanel is the most rows that the method takes, in either element type.
func tallestPanel(method Method) int {
	classes := stageClasses(method, false)
	return classes[len(classes)-1].height(method)
}

// StageFor gives the stage by which RegisterMethod, ClusterMethod or
// PipelineMethod factors a panel of this many rows, if it can.
func StageFor(method Method, rows int, options Options) (Stage, bool) {
	for _, c := range stageClasses(method, options.Element == element.Float64) {
		if rows <= c.height(method) {
			threads := roundUp(ceilDiv(rows, c.rows), warpSize)
			return Stage{c.rows, c.columns, c.mostThreads, threads, options.ElementSize()}, true
		}
	}
	return Stage{}, false
}

// SlotBytes is the size of the slots in which a stage publishes its reflectors.
func (s Stage) SlotBytes() int {
	return (s.Columns*s.Rows*s.Threads + warpSize) * s.elementSize
}

// SharedBytes is the shared memory of a stage that is a warp: its slots, and
// two mbarriers for each.
func (s Stage) SharedBytes() int {
	const mbarrierBytes = 8
	return s.SlotBytes() + 2*mbarrierBytes*s.Columns
}

// Resident is the number of stages that are sure to run at the same time, where
// each is a block.
func (s Stage) Resident(limits Limits) int {
	return limits.Processors * (s.MostThreads / s.Threads)
}
