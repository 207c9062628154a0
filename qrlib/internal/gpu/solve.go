package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// scaledView is a batch whose columns may have been multiplied by powers of two.
type scaledView struct {
	Entries view
	Scales  scales
}

// system is a batch of least-squares problems, as cuda/solve/solve.cu takes it.
type system struct {
	R, C                    scaledView
	X                       view
	Statuses, Kept, Records cuda.Ptr
	Matrices, M, N          int32
	RHS                     int32 `cuda:"rhs"`
	Wide                    int32
}

var (
	recordAssertions = cuda.All(
		cuda.Layout[schedule.Tolerances]("Tolerances"), cuda.Equal("RECORD_HEAD", schedule.RecordHead),
		cuda.Equal("RECORD_STATUS", triangle.RecordStatus), cuda.Equal("RECORD_RANK", triangle.RecordRank),
		cuda.Equal("RECORD_CONDITION", triangle.RecordCondition), cuda.Equal("RECORD_TINY_COLUMN", triangle.RecordTinyColumn),
		cuda.Equal("RECORD_ROUTE", triangle.RecordRoute), cuda.Equal("BY_COLUMNS", int(triangle.ByColumns)),
		cuda.Equal("REFINABLE", int(triangle.Refinable)), cuda.Equal("FRAGILE", int(triangle.Fragile)), cuda.Equal("BY_ROWS", int(triangle.ByRows)),
	)
	pivotAssertions = cuda.All(recordAssertions, solverGroupAssertions, cuda.Layout[scaledView]("ScaledBatch"))
	solveAssertions = cuda.All(pivotAssertions, cuda.Layout[system]("System"))
)

// scalesOf gives ScalesOfA or ScalesOfB, which hold the columns' peaks. They are null if the job has none.
func (f *frame) scalesOf(s schedule.Step, name operand.Name) scales {
	peaks := f.operand(s, name)
	return scales{Peaks: peaks.Data, Status: f.status(s), Columns: int32(peaks.RowStride), Target: int32(schedule.ScaleTarget(f.Shape.M))}
}

func (f *frame) equilibrate(s schedule.Step) {
	from := f.operand(s, operand.A)
	if s.Transposed {
		f.eachEntry(s, "copy_transposed", f.Shape.N, f.Shape.M, from, f.h(s))
		from = f.h(s)
	}
	f.measureColumns(s, from, f.h(s), f.scalesOf(s, operand.ScalesOfA), true)
}

// r is the R in H.
func (f *frame) r(s schedule.Step) scaledView {
	return scaledView{f.h(s), f.scalesOf(s, operand.ScalesOfA)}
}

func (f *frame) records(s schedule.Step) cuda.Ptr { return f.operand(s, operand.Records).Data }

// system is R and QᵀB or, for a wide one, A and B.
func (f *frame) system(s schedule.Step) system {
	a := f.ShapeOfA()
	each := system{
		R: f.r(s), C: scaledView{f.operand(s, operand.C), f.scalesOf(s, operand.ScalesOfB)}, X: f.target(s),
		Statuses: f.status(s), Kept: f.operand(s, operand.Kept).Data, Records: f.records(s),
		Matrices: int32(s.Matrices.Len()), M: int32(a.M), N: int32(a.N), RHS: int32(s.Columns.Hi), Wide: flag(f.Transposed),
	}
	if f.Transposed {
		each.R, each.C = scaledView{Entries: f.operand(s, operand.A)}, scaledView{Entries: f.operand(s, operand.B)}
	}
	return each
}

func (f *frame) substitute(s schedule.Step) { f.finishSystems(s, f.system(s)) }

func (f *frame) finishSystems(s schedule.Step, each system) {
	k, n, rhs := f.Shape.K(), int(each.N), s.Columns.Hi
	basis := columnsWords(n, min(k, n/2), 0) // for the shortest solution
	l, groups := f.solverLaunch(s, solverWork{rows: k, n: n, rhs: rhs, pivots: true, kept: n * rhs, afterwards: n*rhs + basis})
	l.Kernel, l.Args = f.kernel("solve/solve.cu", "solve_systems").Asserting(solveAssertions), []any{each, groups, f.Job.Tolerances}
	f.Launch(l)
}

func (f *frame) solveRows(s schedule.Step) {
	k := f.Shape.K()
	l, groups := f.solverLaunch(s, solverWork{rows: k, n: k, rhs: s.Columns.Hi})
	l.Kernel, l.Args = f.kernel("solve/solve.cu", "solve_rows").Asserting(solveAssertions), []any{f.system(s), f.r(s), groups, f.Job.Tolerances}
	f.Launch(l)
}

func (f *frame) findPivots(s schedule.Step) {
	k, n := f.Shape.K(), f.Shape.N
	l, groups := f.solverLaunch(s, solverWork{rows: k, n: n, pivots: true})
	l.Kernel = f.kernel("solve/pivot.cu", "find_pivots").Asserting(pivotAssertions)
	l.Args = []any{
		f.r(s), f.status(s), f.target(s).Data, f.operand(s, operand.Kept).Data, f.operand(s, operand.Rank).Data,
		groups, f.Job.Tolerances, int32(s.Matrices.Len()), int32(k), int32(n),
	}
	f.Launch(l)
}

// unsolved is where solve_small.cu leaves [R QᵀB], with the residuals as one more row.
func (f *frame) unsolved(s schedule.Step) view {
	return f.temporary(s, "unsolved", f.Shape.N+1, f.Shape.N+s.Columns.Hi)
}

// solveInWarp is two launches: the second finishes the systems that the first
// found to be rank-deficient, or nearly.
func (f *frame) solveInWarp(s schedule.Step) {
	n, each, unsolved := f.Shape.N, f.system(s), f.unsolved(s)
	rows, columns := f.WarpClass()
	shared := (min(columns, warpThreads)+1)*columns*f.Options.ElementSize() + roundUp(columns*wordBytes, f.Options.ElementSize())
	kernel := f.kernel("solve/solve_small.cu", "solve_small", define("ROWS", rows), define("COLUMNS", columns), define("RUN", runLength(n, f.a(s))))
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(recordAssertions, scalingHeader, cuda.Equal("sizeof(Shared)", shared)),
		Grid:   cuda.Dim{X: s.Matrices.Len()}, Block: cuda.Dim{X: warpThreads}, Shared: shared,
		Args: []any{f.a(s), f.operand(s, operand.B), each.X, unsolved, each.R.Scales, each.C.Scales, each.Records, f.Job.Tolerances, each.M, each.N, each.RHS},
	})
	each.R.Entries, each.C.Entries, each.M = unsolved, unsolved.at(0, n), int32(n+1)
	f.finishSystems(s, each)
}

// refine is triangle.Refine. Its Method is that of the step that left R.
func (f *frame) refine(s schedule.Step) {
	m, n, rhs := f.Shape.M, f.Shape.N, s.Columns.Hi
	a, b, x, records := f.operand(s, operand.A), f.operand(s, operand.B), f.target(s), f.records(s)
	r, residuals := f.r(s), f.operand(s, operand.C) // QᵀB is done with
	if s.Method == schedule.WarpMethod {
		r.Entries, residuals = f.unsolved(s), f.temporary(s, "residuals", m, rhs)
	}
	kernel := func(entry string) cuda.Kernel { return f.kernel("solve/refine.cu", entry).Asserting(refineAssertions) }

	rows := tilesOf(s.Matrices.Len(), m, rhs).spread(f.Limits.Processors)
	f.Launch(rows.launch(kernel("exact_residuals"), a, b, x, residuals, records, int32(n)))
	columns := tilesOf(s.Matrices.Len(), m, n).spread(f.Limits.Processors)
	count := columns.Slabs * columns.Lanes
	parts := f.Scratch("parts of Aᵀr", s.Matrices.Len()*rhs*n*int(count)*sumBytes)
	f.Launch(columns.launch(kernel("exact_projections"), a, residuals, parts, int32(rhs)))
	f.Launch(cuda.Launch{
		Kernel: kernel("correct"),
		Grid:   cuda.Dim{X: s.Matrices.Len()}, Block: cuda.Dim{X: warpThreads * min(ceilDiv(n, warpThreads), solverWarps)}, Shared: wordOfSolver * solverWarps,
		Args: []any{r.Entries, r.Scales, parts, f.temporary(s, "steps", n, rhs), x, records, int32(n), int32(rhs), count},
	})
}

// sumBytes is the size of a sum in twice the precision.
const sumBytes = 16

var refineAssertions = cuda.All(tilesHeader, scalingHeader, recordAssertions, cuda.Equal("MOST_WARPS", solverWarps), cuda.Equal("sizeof(ExactSum)", sumBytes))
