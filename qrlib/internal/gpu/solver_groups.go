package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// solverGroups divides a solver's launch into groups of blocks, each of which takes one
// system after another. It is Groups in cuda/solve/group.cuh.
type solverGroups struct {
	Workspaces, Arrivals cuda.Ptr
	Words                int64
	Blocks, UsesGram     int32
}

const (
	solverWarps  = 16 // the most in a block
	solverProbes = 7
	// gramTileBytes is the shared memory for the products of cuda/solve/pivoted_gram.cuh.
	gramTileBytes = (128 + 64) * 36 * 8
	wordOfSolver  = 8 // bytes
)

var solverGroupAssertions = cuda.All(
	cuda.Layout[solverGroups]("Groups"), cuda.Equal("MOST_WARPS", solverWarps), cuda.Equal("PROBES", solverProbes),
	cuda.Equal("sizeof(GramTiles)", gramTileBytes), cuda.Equal("columns_words(100, 20, 3)", columnsWords(100, 20, 3)),
	cuda.Equal("gram_words(20, 23)", gramWords(20, 23)),
)

// columnsWords is what Columns in cuda/solve/columns.cuh takes from its arena.
func columnsWords(rows, n, rhs int) int {
	total := n + rhs
	return (rows+1)*(total+solverProbes) + 2*total + 3*n + rows + 1
}

// gramWords is what factor_by_gram in cuda/solve/pivoted_gram.cuh takes from its arena.
func gramWords(n, total int) int { return n*total + total + n }

// solverWork is the size of the systems that a launch takes.
type solverWork struct {
	rows, n, rhs int
	pivots       bool
	// kept is the workspace beside the columns, and afterwards what may share the Gram matrix's.
	kept, afterwards int
}

// usesGram reports whether to pivot through the Gram matrix: for float32 data, if
// it is large enough to gain, and not much larger than R.
func (f *frame) usesGram(w solverWork) bool {
	const fromRows, leastTolerance = 256, 0x1p-21 // the square of a smaller pivot is lost in rounding
	return w.pivots && f.Options.Element == element.Float32 && w.rows >= fromRows && w.n <= 2*w.rows && f.Job.Tolerances.Rank >= leastTolerance
}

// solverLaunch sizes a launch: a block for each system if they are many or small, and
// otherwise a share of the device.
func (f *frame) solverLaunch(s schedule.Step, w solverWork) (cuda.Launch, solverGroups) {
	const (
		columnsPerWarp  = 16
		largestInShared = 96 << 10 // two blocks to a multiprocessor
		// Global workspaces may take this much, and so many times the input.
		spareBytes, inputs = 128 << 20, 4
	)
	g, columns := solverGroups{Blocks: 1}, max(w.n+w.rhs, 1)
	shared := solverWarps * wordOfSolver
	if f.usesGram(w) {
		g.UsesGram, shared, w.afterwards = 1, shared+gramTileBytes, max(w.afterwards, gramWords(w.n, columns))
	}
	words := columnsWords(w.rows, w.n, w.rhs) + w.kept + w.afterwards
	g.Words = int64(words)

	warps := min(ceilPowerOfTwo(ceilDiv(columns, columnsPerWarp)), solverWarps)
	groups := min(s.Matrices.Len(), f.Limits.Processors*solverWarps/warps)
	if inShared := shared + words*wordOfSolver; inShared <= min(largestInShared, f.Limits.SharedPerBlock) {
		return cuda.Launch{Grid: cuda.Dim{X: groups}, Block: cuda.Dim{X: warpThreads * warps}, Shared: inShared}, g
	}
	budget := spareBytes + inputs*s.Matrices.Len()*f.Shape.M*f.Shape.N*f.Options.ElementSize()
	groups = max(min(groups, budget/(words*wordOfSolver)), 1)
	if groups <= f.Limits.Processors { // a warp for each column, as far as the device goes
		warps, g.Blocks = solverWarps, int32(min(f.Limits.Processors/groups, ceilDiv(columns, solverWarps)))
	}
	g.Workspaces, g.Arrivals = f.Scratch("solver", groups*words*wordOfSolver), f.Scratch("solver's arrivals", groups*wordBytes)
	return cuda.Launch{Grid: cuda.Dim{X: groups * int(g.Blocks)}, Block: cuda.Dim{X: warpThreads * warps}, Shared: shared, Cooperative: g.Blocks > 1}, g
}
