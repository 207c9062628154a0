package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// solverWarps is MOST_WARPS in cuda/solve/block.cuh.
const solverWarps = 16

// system is System in cuda/solve/solve.cu.
type system struct {
	R, C, X   view
	M, N, RHS int32
}

// substitute finishes each system from R and QᵀB.
func (f *frame) substitute(s schedule.Step) {
	f.finishSystems(s, system{f.h(s), f.operand(s, operand.C), f.target(s), int32(f.Shape.M), int32(f.Shape.N), int32(s.Columns.Hi)})
}

// unsolved is where solve_small.cu leaves [R QᵀB], with the residuals as one more row.
func (f *frame) unsolved(s schedule.Step) view {
	return f.temporary(s, "unsolved", f.Shape.N+1, f.Shape.N+s.Columns.Hi)
}

func (f *frame) records(s schedule.Step) cuda.Ptr { return f.operand(s, operand.Records).Data }

// solveInWarp is two launches: the second finishes the systems that the first
// found to be rank-deficient, or nearly.
func (f *frame) solveInWarp(s schedule.Step) {
	m, n, rhs := f.Shape.M, f.Shape.N, s.Columns.Hi
	rows, columns := f.WarpClass()
	unsolved := f.unsolved(s)
	f.Launch(cuda.Launch{
		Kernel: f.kernel("solve/solve_small.cu", "solve_small", define("ROWS", rows), define("COLUMNS", columns), define("RUN", runLength(n, f.a(s)))),
		Grid:   cuda.Dim{X: f.Shape.Batch}, Block: cuda.Dim{X: 32},
		Shared: (min(columns, 32)+2)*columns*f.Options.ElementSize() + wordBytes,
		Args: []any{
			f.a(s), f.operand(s, operand.B), f.target(s), unsolved, f.status(s), f.records(s), f.Job.Tolerances,
			int32(m), int32(n), int32(rhs), int32(schedule.ScaleTarget(m)),
		},
	})
	f.finishSystems(s, system{unsolved, unsolved.at(0, n), f.target(s), int32(n + 1), int32(n), int32(rhs)})
}

// refine is triangle.Refine. Its Method is that of the step that left R.
func (f *frame) refine(s schedule.Step) {
	j, m, n := f.Job, f.Shape.M, f.Shape.N
	b, x, records := f.operand(s, operand.B), f.target(s), f.records(s)
	r, residuals := f.h(s), f.operand(s, operand.C) // QᵀB is done with
	if s.Method == schedule.WarpMethod {
		r, residuals = f.unsolved(s), f.temporary(s, "residuals", m, j.Columns)
	}
	steps := f.temporary(s, "steps", n, j.Columns)
	rows := tilesOf(f.Shape.Batch, m, j.Columns).spread(f.Limits.Processors)
	f.Launch(rows.launch(f.kernel("solve/refine.cu", "exact_residuals"), f.a(s), b, x, residuals, records, int32(n)))
	columns := tilesOf(f.Shape.Batch, m, n).spread(f.Limits.Processors)
	count := columns.Slabs * columns.Lanes
	parts := f.Scratch("parts of Aᵀr", f.Shape.Batch*j.Columns*n*int(count)*16)
	f.Launch(columns.launch(f.kernel("solve/refine.cu", "exact_projections"), f.a(s), residuals, parts, int32(j.Columns)))
	f.Launch(cuda.Launch{
		Kernel: f.kernel("solve/refine.cu", "correct"),
		Grid:   cuda.Dim{X: f.Shape.Batch}, Block: cuda.Dim{X: 32 * min(ceilDiv(n, 32), solverWarps)}, Shared: 8 * solverWarps,
		Args: []any{r, parts, steps, x, records, int32(n), int32(j.Columns), count},
	})
}

func (f *frame) finishSystems(s schedule.Step, each system) {
	k, n, rhs := f.Shape.K(), f.Shape.N, s.Columns.Hi
	l, space := f.blockEach(n+rhs, columnsWords(k, n, rhs)+2*k+columnsWords(n, k, 0)+rhs*n)
	l.Kernel = f.kernel("solve/solve.cu", "solve_systems")
	l.Args = []any{each, f.status(s), f.records(s), space, f.Job.Tolerances, int32(f.Shape.Batch)}
	f.Launch(l)
}

func (f *frame) findPivots(s schedule.Step) {
	k, n := f.Shape.K(), f.Shape.N
	l, space := f.blockEach(n, columnsWords(k, n, 0)+2*k)
	l.Kernel = f.kernel("solve/pivot.cu", "find_pivots")
	l.Args = []any{f.h(s), f.status(s), f.target(s).Data, f.operand(s, operand.Rank).Data, space, f.Job.Tolerances, int32(f.Shape.Batch), int32(k), int32(n)}
	f.Launch(l)
}

// columnsWords is what Columns in cuda/solve/pivoted.cuh takes from its arena.
func columnsWords(rows, n, extra int) int { return (rows+1)*(n+extra) + 3*n + rows }

// workspaces is Workspaces in cuda/solve/rank.cuh.
type workspaces struct {
	Data  cuda.Ptr
	Words int64
}

// blockEach sizes a launch in which a block takes one matrix after another, with
// a workspace of this many float64.
func (f *frame) blockEach(columns, words int) (cuda.Launch, workspaces) {
	const (
		columnsPerWarp  = 8
		largestInShared = 96 << 10  // two blocks to a multiprocessor
		spareBytes      = 128 << 20 // for global workspaces, besides the size of the input
	)
	warps := min(ceilPowerOfTwo(ceilDiv(max(columns, 1), columnsPerWarp)), solverWarps)
	blocks := min(f.Shape.Batch, f.Limits.Processors*solverWarps/warps)
	shared, space := 8*(solverWarps+words), workspaces{Words: int64(words)}
	if shared > min(largestInShared, f.Limits.SharedPerBlock) {
		budget := spareBytes + f.Shape.Batch*f.Shape.M*f.Shape.N*f.Options.ElementSize()
		blocks = max(min(blocks, budget/(8*words)), 1)
		shared, space.Data = 8*solverWarps, f.Scratch("pivoting", blocks*8*words)
	}
	return cuda.Launch{Grid: cuda.Dim{X: blocks}, Block: cuda.Dim{X: 32 * warps}, Shared: shared}, space
}
