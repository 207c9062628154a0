package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// multiply computes op(A)·op(B). A float32 sum that is too long for runs of cuBLAS
// goes to project, and so does an AᵀB that would give cuBLAS too few blocks.
func (f *frame) multiply(s schedule.Step) {
	rows, columns, terms := s.Rows.Len(), s.Columns.Len(), s.Terms.Len()
	a, b, x := f.a(s), f.operand(s, operand.B), f.target(s)
	long := f.exact() == schedule.FP32 && terms > longestSum
	small := s.Matrices.Len()*ceilDiv(rows, wideTile)*ceilDiv(columns, wideTile) < f.Limits.Processors
	switch {
	case terms == 0:
		f.clearBlock(s, x, rows, columns)
	case long || small && f.Job.Transposed && !f.Job.TransposedB:
		if !f.Job.Transposed {
			a = f.transposedCopy(s, "Aᵀ", a, rows, terms)
		}
		if f.Job.TransposedB {
			b = f.transposedCopy(s, "Bᵀ", b, columns, terms)
		}
		f.project(s, f.exact(), a, b, x, terms, rows, columns)
	default:
		f.productInRuns(s, gemm{M: rows, N: columns, K: terms, A: a, TransA: f.Job.Transposed, B: b, TransB: f.Job.TransposedB, C: x, Alpha: 1})
	}
}

// productInRuns is a product in the element type, whose float32 sums are cut into
// runs that are short enough to be accurate.
func (f *frame) productInRuns(s schedule.Step, g gemm) {
	run := g.K
	if f.exact() == schedule.FP32 {
		run = longestPromisedSum
	}
	for first := 0; first < g.K; first += run {
		part := g
		part.K, part.A, part.B = min(run, g.K-first), g.A.atTransposed(g.TransA, 0, first), g.B.atTransposed(g.TransB, first, 0)
		f.product(s, f.exact(), part)
		g.Beta = 1
	}
}

// atTransposed is at, for a row and a column of the transpose if that is asked for.
func (v view) atTransposed(transposed bool, row, column int) view {
	if transposed {
		return v.at(column, row)
	}
	return v.at(row, column)
}

func (f *frame) eliminate(s schedule.Step) {
	r, x := f.operand(s, operand.R), f.target(s)
	f.productInRuns(s, gemm{
		M: s.Rows.Len(), N: s.Columns.Len(), K: s.Terms.Len(), Alpha: -1, Beta: 1,
		A: r.atTransposed(s.Transposed, s.Rows.Lo, s.Terms.Lo), TransA: s.Transposed, B: x.at(s.Terms.Lo, 0), C: x.at(s.Rows.Lo, 0),
	})
}

func (f *frame) divide(s schedule.Step) {
	const width, mostThreads = schedule.DivideRows, 128
	first, order, columns := s.Rows.Lo, s.Rows.Len(), s.Columns.Len()
	threads := min(roundUp(max(columns, order*order/8), 32), mostThreads) // enough to load R in eight rounds
	f.Launch(cuda.Launch{
		Kernel: f.kernel("algebra/divide.cu", "divide", define("WIDTH", width)),
		Grid:   cuda.Dim{X: s.Matrices.Len() * ceilDiv(columns, threads)}, Block: cuda.Dim{X: threads}, Shared: order * width * f.Options.ElementSize(),
		Args: []any{
			f.operand(s, operand.R).at(first, first), f.target(s).at(first, 0), f.status(s), int32(schedule.Singular),
			int32(order), int32(columns), s.Transposed,
		},
	})
}

func (f *frame) transposeOperand(s schedule.Step) {
	from, status := f.operand(s, operand.C), cuda.Ptr(0)
	if s.Target == operand.C {
		from, status = f.operand(s, operand.B), f.status(s)
	}
	f.transpose(s, from, f.target(s), status, s.Columns.Len(), s.Rows.Len())
}

// transposedCopy puts the transposes of rows×columns matrices in the lane's scratch.
func (f *frame) transposedCopy(s schedule.Step, name string, from view, rows, columns int) view {
	to := f.temporary(s, name, columns, rows)
	f.transpose(s, from, to, 0, rows, columns)
	return to
}

// transpose reads rows×columns matrices. It marks those that hold NaN or Inf, unless status is zero.
func (f *frame) transpose(s schedule.Step, from, to view, status cuda.Ptr, rows, columns int) {
	const side, rowsAtOnce = 32, 4
	f.Launch(cuda.Launch{
		Kernel: f.kernel("algebra/transpose_checked.cu", "transpose_checked", define("SIDE", side)),
		Grid:   cuda.Dim{X: s.Matrices.Len() * ceilDiv(rows, side) * ceilDiv(columns, side)}, Block: cuda.Dim{X: side, Y: rowsAtOnce},
		Shared: side * (side + 1) * f.Options.ElementSize(),
		Args:   []any{from, to, status, int32(rows), int32(columns)},
	})
}

func (f *frame) checkResult(s schedule.Step) {
	launch := func(entry string, rows, columns int, args ...any) {
		f.Launch(tilesOf(s.Matrices.Len(), rows, columns).spread(f.Limits.Processors).launch(f.kernel("algebra/check_result.cu", entry), args...))
	}
	launch("check_result", s.Rows.Len(), s.Columns.Len(), f.target(s), f.status(s))
	for _, o := range f.Suspects() {
		launch("blame_input", o.Rows, o.Columns, f.operand(s, o.Name), f.status(s), o.Name == operand.R)
	}
}
