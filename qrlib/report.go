package qrlib

import (
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Report says how far to trust each solution of a batch. Its slices are indexed
// by matrix. A system that failed has rank zero and NaN for the rest.
type Report struct {
	// Residual holds ‖b − A·x‖₂ for each right-hand side.
	Residual [][]float64
	// Rank is the numerical rank of A with its columns scaled to unit length.
	Rank []int
	// Condition estimates, from below, the 2-norm condition number of those unit
	// columns. When Rank is under N, it is that of the Rank columns that pivoting
	// chose.
	Condition []float64
	// Warnings are in order of matrix, at most one of each kind for each.
	Warnings []Warning
}

// WarningKind is a reason to doubt a solution.
type WarningKind string

// The kinds of warning.
const (
	// RankDeficient marks a rank under min(M, N). The solution is that of
	// smallest norm once the dependent columns are taken as exactly so.
	RankDeficient WarningKind = "rank-deficient"
	// IllConditioned marks a solution that may have under two correct digits.
	IllConditioned WarningKind = "ill-conditioned"
)

// Warning is a doubt about the solution for one matrix.
type Warning struct {
	Matrix  int
	Kind    WarningKind
	Message string
}

// String names the matrix and gives the message.
func (w Warning) String() string { return fmt.Sprintf("matrix %d: %s", w.Matrix, w.Message) }

// warnedError is the estimated relative error from which a solution is warned of.
const warnedError = 1e-2

// newReport reads the executor's records. The error is nil or a *MatrixError.
func newReport(c config, shape Shape, rhs int, s *schedule.Schedule, records []float64) (*Report, error) {
	r := &Report{Residual: rowsOf[float64](shape.Batch, rhs), Rank: make([]int, shape.Batch), Condition: make([]float64, shape.Batch)}
	status := make([]schedule.Status, shape.Batch)
	roundoff, arithmetic, remedy := arithmeticOf(c, s)
	for i := range shape.Batch {
		record := triangle.Record(records[i*schedule.RecordLen(rhs):])
		if status[i] = schedule.Status(record.Status()); status[i] != schedule.OK {
			r.Condition[i] = math.NaN()
			for p := range rhs {
				r.Residual[i][p] = math.NaN()
			}
			continue
		}
		r.Rank[i], r.Condition[i] = record.Rank(), record.Condition()
		var misfit float64 // the largest residual, relative to its solution
		for p := range rhs {
			r.Residual[i][p] = record.Residual(p)
			if residual := record.Residual(p); residual > 0 {
				misfit = max(misfit, residual/max(record.Size(p), residual))
			}
		}
		if r.Rank[i] < shape.K() {
			r.Warnings = append(r.Warnings, Warning{i, RankDeficient, fmt.Sprintf(
				"rank %d of %d in %s; this is the solution of minimum norm", r.Rank[i], shape.K(), arithmetic)})
		}
		// The usual bound for least squares: a residual squares the condition number.
		if condition := r.Condition[i]; !(roundoff*condition*(1+condition*misfit) < warnedError) {
			r.Warnings = append(r.Warnings, Warning{i, IllConditioned, fmt.Sprintf(
				"condition number about %.2g; in %s the solution may have fewer than two correct digits%s", condition, arithmetic, remedy)})
		}
	}
	return r, statusError(status)
}

// arithmeticOf gives the unit roundoff and the name of the roughest arithmetic of
// a schedule, which may be nil, and advice on getting better.
func arithmeticOf(c config, s *schedule.Schedule) (roundoff float64, name, remedy string) {
	if c.Element == element.Float64 {
		return c.Element.Epsilon() / 2, "float64", ""
	}
	roundoff, name = c.Element.Epsilon()/2, "float32"
	if s == nil {
		return roundoff, name, "; use float64"
	}
	const float32Grade = 22 // bits
	for _, mode := range Precisions() {
		for _, step := range s.Steps {
			used := Precision(step.Products.Project) == mode.Name || Precision(step.Products.Apply) == mode.Name
			if rough := math.Ldexp(1, -mode.Bits); used && mode.Bits < float32Grade && rough > roundoff {
				roundoff, name = rough, string(mode.Name)
			}
		}
	}
	if name != "float32" {
		return roundoff, name, "; use precision auto"
	}
	return roundoff, name, "; use float64"
}
