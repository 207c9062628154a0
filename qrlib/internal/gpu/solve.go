package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// solverWarps is MOST_WARPS in cuda/solve/block.cuh.
const solverWarps = 16

// system is System in cuda/solve/solve.cu.
type system struct {
	R, C, X   view
	M, N, RHS int32
}

// solveFactored forms QᵀB from H and tau, and finishes each system.
func (f *frame) solveFactored(j job.Job, b, x view, records cuda.Ptr) {
	c := f.temporary(f.whole(), "QᵀB", f.Shape.M, j.Columns)
	f.copyChecked(b, c, j.Columns)
	f.applyQ(c, j.Columns, true, false)
	f.finishSystems(j, system{f.output, c, x, int32(f.Shape.M), int32(f.Shape.N), int32(j.Columns)}, records)
	f.refine(j, f.output, b, x, records)
}

// registerClass is the ROWS and COLUMNS of cuda/solve/solve_small.cu for a system.
func registerClass(shape schedule.Shape, rhs int) (rows, columns int) {
	return ceilPowerOfTwo(ceilDiv(shape.M, 32)), 1 + roundUp(max(shape.N+rhs-1, 1), 4)
}

// solvesInRegisters reports whether cuda/solve/solve_small.cu takes a system. It has
// its own way to factor, so it does only when the user has asked for none.
func solvesInRegisters(s *schedule.Schedule, rhs int) bool {
	const mostRows, mostColumns, mostRegisters = 16, 49, 168
	rows, columns := registerClass(s.Shape, rhs)
	automatic := schedule.Options{Element: s.Options.Element, Variant: schedule.AutoVariant, Precision: schedule.Auto}
	return s.Options == automatic && 0 < s.Shape.N && s.Shape.N <= min(s.Shape.M, 32) &&
		rows <= mostRows && columns <= mostColumns && rows*columns*s.Options.ElementSize()/wordBytes <= mostRegisters
}

// solveInRegisters is two launches: the second finishes the systems that the
// first found to be rank-deficient, or nearly.
func (f *frame) solveInRegisters(j job.Job, b, x view, records cuda.Ptr) {
	m, n := f.Shape.M, f.Shape.N
	rows, columns := registerClass(f.Shape, j.Columns)
	unsolved := f.temporary(f.whole(), "unsolved", n+1, n+j.Columns)
	f.Launch(cuda.Launch{
		Kernel: f.kernel("solve/solve_small.cu", "solve_small", define("ROWS", rows), define("COLUMNS", columns), define("RUN", runLength(n, f.input))),
		Grid:   cuda.Dim{X: f.Shape.Batch}, Block: cuda.Dim{X: 32},
		Shared: (min(columns, 32)+2)*columns*f.Options.ElementSize() + wordBytes,
		Args: []any{
			f.input, b, x, unsolved, f.status, records, j.Tolerances,
			int32(m), int32(n), int32(j.Columns), int32(schedule.ScaleTarget(m)),
		},
	})
	f.finishSystems(j, system{unsolved, unsolved.at(0, n), x, int32(n + 1), int32(n), int32(j.Columns)}, records)
	f.refine(j, unsolved, b, x, records)
}

// refine is triangle.Refine, if the job asks for it.
func (f *frame) refine(j job.Job, r, b, x view, records cuda.Ptr) {
	if !j.Refine {
		return
	}
	s, m, n := f.whole(), f.Shape.M, f.Shape.N
	residuals, steps := f.temporary(s, "QᵀB", m, j.Columns), f.temporary(s, "steps", n, j.Columns)
	rows := tilesOf(f.Shape.Batch, m, j.Columns).spread(f.Limits.Processors)
	f.Launch(rows.launch(f.kernel("solve/refine.cu", "exact_residuals"), f.input, b, x, residuals, records, int32(n)))
	columns := tilesOf(f.Shape.Batch, m, n).spread(f.Limits.Processors)
	count := columns.Slabs * columns.Lanes
	parts := f.Scratch("parts of Aᵀr", f.Shape.Batch*j.Columns*n*int(count)*16)
	f.Launch(columns.launch(f.kernel("solve/refine.cu", "exact_projections"), f.input, residuals, parts, int32(j.Columns)))
	f.Launch(cuda.Launch{
		Kernel: f.kernel("solve/refine.cu", "correct"),
		Grid:   cuda.Dim{X: f.Shape.Batch}, Block: cuda.Dim{X: 32 * min(ceilDiv(n, 32), solverWarps)}, Shared: 8 * solverWarps,
		Args: []any{r, parts, steps, x, records, int32(n), int32(j.Columns), count},
	})
}

func (f *frame) finishSystems(j job.Job, s system, records cuda.Ptr) {
	k, n := f.Shape.K(), f.Shape.N
	l, space := f.blockEach(n+j.Columns, columnsWords(k, n, j.Columns)+2*k+columnsWords(n, k, 0)+j.Columns*n)
	l.Kernel, l.Args = f.kernel("solve/solve.cu", "solve_systems"), []any{s, f.status, records, space, j.Tolerances, int32(f.Shape.Batch)}
	f.Launch(l)
}

func (f *frame) findPivots(j job.Job, order, rank cuda.Ptr) {
	k, n := f.Shape.K(), f.Shape.N
	l, space := f.blockEach(n, columnsWords(k, n, 0)+2*k)
	l.Kernel = f.kernel("solve/pivot.cu", "find_pivots")
	l.Args = []any{f.output, f.status, order, rank, space, j.Tolerances, int32(f.Shape.Batch), int32(k), int32(n)}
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
