package triangle

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// Record is what is learnt about one system, as numbers in the order that the
// kernels write them: a head, then two for each right-hand side.
type Record []float64

// The places in the head of a Record.
const (
	RecordStatus = iota
	RecordRank
	RecordCondition
	RecordTinyColumn
	RecordRoute
)

// Route is the way by which a system was solved.
type Route int

// The routes.
const (
	// ByColumns is from the R of A, pivoted if need be.
	ByColumns Route = iota
	// Refinable is ByColumns, for a system that a step of refinement would improve.
	Refinable
	// Fragile is ByColumns, where the columns' lengths differ so much that rounding
	// may decide which solution is the shortest.
	Fragile
	// ByRows is from the R of Aᵀ, for a wide system whose rows are surely independent.
	ByRows
)

// Status gives the flags of the system.
func (r Record) Status() schedule.Status { return schedule.Status(r[RecordStatus]) }

// Rank is the number of pivots above the tolerance.
func (r Record) Rank() int { return int(r[RecordRank]) }

// Condition estimates the condition number of the unit columns that were kept or,
// ByRows, of the unit rows.
func (r Record) Condition() float64 { return r[RecordCondition] }

// TinyColumn is the shortest column that was kept, if beside the longest it is no
// more than rounding error, and otherwise −1.
func (r Record) TinyColumn() int { return int(r[RecordTinyColumn]) }

// Route is how the system was solved.
func (r Record) Route() Route { return Route(r[RecordRoute]) }

// Residual is ‖b − A·x‖₂ for one right-hand side.
func (r Record) Residual(rhs int) float64 { return r[schedule.RecordHead+2*rhs] }

// Size is the largest ‖aⱼ‖·|xⱼ|: the size of x in the units of b. It is zero ByRows.
func (r Record) Size(rhs int) float64 { return r[schedule.RecordHead+2*rhs+1] }

func (r Record) setHead(rank int, condition float64, tinyColumn int, route Route) {
	r[RecordRank], r[RecordCondition], r[RecordTinyColumn], r[RecordRoute] = float64(rank), condition, float64(tinyColumn), float64(route)
}

func (r Record) setResidual(rhs int, residual float64) { r[schedule.RecordHead+2*rhs] = residual }

func (r Record) setSize(rhs int, size float64) { r[schedule.RecordHead+2*rhs+1] = size }
