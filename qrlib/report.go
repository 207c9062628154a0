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
	// chose. For a wide system whose rows are clearly independent, it is that of
	// the rows, scaled to unit length.
	Condition []float64
	// Warnings are in order of matrix, at most one of each kind for each.
	Warnings []Warning
	// Independent lists Rank columns that span all the others, in ascending order.
	// Matrices of full column rank share one list. It is nil for a wide system whose
	// rows are clearly independent, which needs no such choice; see [WithPivoting].
	Independent [][]int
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
	// TinyColumn marks a column so much shorter than another that it may be nothing
	// but rounding error. It was taken for data in other units, and given a coefficient.
	TinyColumn WarningKind = "tiny-column"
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

// findings are what an executor learns about a batch of systems.
type findings struct {
	records []float64
	kept    []int32
	rhs     int
}

func (f findings) record(matrix int) triangle.Record {
	return f.records[matrix*schedule.RecordLen(f.rhs):]
}

// newReport reads the findings of a schedule, which may be nil. The error is nil or a *MatrixError.
func newReport(c config, shape Shape, s *schedule.Schedule, found findings) (*Report, error) {
	r := &Report{
		Residual: rowsOf[float64](shape.Batch, found.rhs), Rank: make([]int, shape.Batch),
		Condition: make([]float64, shape.Batch), Independent: make([][]int, shape.Batch),
	}
	all := make([]int, shape.K())
	for j := range all {
		all[j] = j
	}
	status, used := make([]schedule.Status, shape.Batch), arithmeticOf(c, s)
	for i := range shape.Batch {
		record := found.record(i)
		if status[i] = record.Status(); status[i] != schedule.OK {
			r.Condition[i] = math.NaN()
			for p := range found.rhs {
				r.Residual[i][p] = math.NaN()
			}
			continue
		}
		r.Rank[i], r.Condition[i] = record.Rank(), record.Condition()
		for p := range found.rhs {
			r.Residual[i][p] = record.Residual(p)
		}
		if rank := record.Rank(); rank == shape.N {
			r.Independent[i] = all
		} else if record.Route() != triangle.ByRows {
			r.Independent[i] = ascending(make([]int, rank), found.kept[i*shape.N:][:rank])
		}
		r.Warnings = append(r.Warnings, used.doubts(i, shape, record, found.rhs)...)
	}
	return r, statusError(status)
}

// arithmetic is the roughest that a schedule used.
type arithmetic struct {
	roundoff float64
	name     string
	remedy   string // for too few digits
}

// doubts lists the warnings about one system.
func (a arithmetic) doubts(matrix int, shape Shape, record triangle.Record, rhs int) (warnings []Warning) {
	warn := func(kind WarningKind, format string, values ...any) {
		warnings = append(warnings, Warning{matrix, kind, fmt.Sprintf(format, values...)})
	}
	var misfit float64 // the largest residual, relative to its solution
	for p := range rhs {
		if residual := record.Residual(p); residual > 0 {
			misfit = max(misfit, min(1, residual/record.Size(p)))
		}
	}
	rank, condition := record.Rank(), record.Condition()
	if rank < shape.K() {
		warn(RankDeficient, "rank %d of %d in %s; this is the solution of minimum norm (for a unique one, drop dependent columns or add a ridge)", rank, shape.K(), a.name)
	}
	// The usual bound for least squares: a residual squares the condition number.
	if !(a.roundoff*condition*(1+condition*misfit) < warnedError) {
		warn(IllConditioned, "condition number about %.2g; in %s the solution may have fewer than two correct digits; %s", condition, a.name, a.remedy)
	} else if rank == shape.K() && record.Route() == triangle.Fragile {
		warn(IllConditioned, "the columns' lengths differ so much that in %s rounding may decide which solution is the shortest; "+
			"bring the rows and the columns to similar units", a.name)
	}
	if column := record.TinyColumn(); column >= 0 {
		warn(TinyColumn, "column %d is no longer than the rounding error of the longest; if it is not data in other units, "+
			"drop it or use the relative rank rule", column)
	}
	return warnings
}

// arithmeticOf finds the roughest arithmetic of a schedule, which may be nil.
func arithmeticOf(c config, s *schedule.Schedule) arithmetic {
	used := arithmetic{c.Element.Epsilon() / 2, c.Element.String(), "use float64"}
	if c.Element == element.Float64 {
		used.remedy = "centre or drop nearly dependent columns, or add a ridge"
	}
	if s == nil {
		return used
	}
	const float32Grade = 22 // bits
	for _, mode := range Precisions() {
		for _, step := range s.Steps {
			named := Precision(step.Products.Project) == mode.Name || Precision(step.Products.Apply) == mode.Name
			if rough := math.Ldexp(1, -mode.Bits); named && mode.Bits < float32Grade && rough > used.roundoff {
				used = arithmetic{rough, string(mode.Name), "use precision auto"}
			}
		}
	}
	return used
}
