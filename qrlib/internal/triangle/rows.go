package triangle

import (
	"context"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// rowMargin is how far the condition of the unit rows must be from the rank tolerance.
// Beyond that, the columns' units may be the cause, and only pivoting on them can tell.
const rowMargin = 2

// SolveRows starts on a wide system, given as A and B, from the R of Aᵀ. If the rows are
// surely independent it sets X = (R⁻ᵀ·B, 0), which Q turns into the solution, and the
// record's route is ByRows. It returns the system's status.
func SolveRows[T Float](w *Workspace, s System[T], ofTranspose Scaled[T], tolerance Tolerances, record Record) schedule.Status {
	clear(s.X)
	clear(record)
	if slices.ContainsFunc(s.C.Data, func(b T) bool { return notFinite(float64(b)) }) {
		return schedule.NotFinite
	} else if s.Status != schedule.OK {
		return s.Status
	}
	r := &w.r
	load(r, s.M, ofTranspose, Scaled[T]{})
	e := w.estimateInverse(s.M, tolerance.Relative)
	condition := w.condition(s.M, e)
	if !e.surelyIndependent(tolerance) || !(condition*tolerance.Rank*rowMargin < 1) {
		return schedule.OK
	}
	record.setHead(s.M, condition, -1, ByRows)
	y := w.vectors.Matrix(s.C.Columns, s.M)
	for p := range y.Rows {
		b := y.Row(p)
		gather(b, s.C.Data, s.C.Columns, p)
		for i := range b {
			b[i] = ldexp(b[i], -r.exponents[i]) / r.lengths[i]
		}
	}
	r.substituteTransposed(y)
	for p := range y.Rows {
		for i, entry := range y.Row(p) {
			s.X[i*s.C.Columns+p] = T(entry)
		}
	}
	return schedule.OK
}

// FinishWide ends what SolveRows began: it checks the solution, or finds it by Solve.
func FinishWide[T Float](ctx context.Context, w *Workspace, s System[T], tolerance Tolerances, record Record) {
	if record.Route() != ByRows {
		Solve(ctx, w, s, tolerance, record)
		return
	}
	if slices.ContainsFunc(s.X, func(x T) bool { return notFinite(float64(x)) }) {
		s.Status = schedule.Overflow
	}
	s.finish(record)
}
