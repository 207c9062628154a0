package schedule

import (
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// Op is an operation on a batch.
type Op int

// The operations. Those from FormQ to SolveFactored start from a finished H and tau.
const (
	Factor Op = iota
	QR
	Pivot
	Solve
	FormQ
	ApplyQ
	SolveFactored
	Multiply
	SolveTriangular
)

// Job is an operation and its parameters. The zero Job is a factorization.
type Job struct {
	Op          Op
	Columns     int  // of Q, or of B and X
	Transposed  bool // ApplyQ applies Qᵀ, Multiply takes Aᵀ, and SolveTriangular Rᵀ
	TransposedB bool // Multiply takes Bᵀ
	Right       bool // ApplyQ or SolveTriangular works from the right, and Columns counts the rows of B
	Positive    bool // QR makes the diagonal of R non-negative
	Factored    bool // Pivot also returns the H and tau of A·P; see PivotsDirectly
	Tolerances  Tolerances
}

// operation is all that is particular to an Op, but for the lowerings of its steps.
type operation struct {
	name string
	// operands lists the arguments in the order of a call, and then the rest.
	operands func(o sizes) []operand.Operand
	// plan appends the steps.
	plan func(p *planner) error
}

var operations = [...]operation{
	Factor: {"factor", func(o sizes) []operand.Operand {
		return []operand.Operand{o.a(), o.h(operand.Output), o.tau(operand.Output), o.status()}
	}, (*planner).factor},

	QR: {"qr", func(o sizes) []operand.Operand {
		h := o.h(operand.Workspace)
		h.HeldIn = o.holdersOfH()
		return []operand.Operand{o.a(), o.q(), o.r(), h, o.tau(operand.Workspace), o.status()}
	}, (*planner).thinQR},

	Pivot: {"pivot", sizes.ofPivot, (*planner).pivot},

	Solve: {"solve", sizes.ofSolve, (*planner).solve},

	FormQ: {"form-q", func(o sizes) []operand.Operand {
		return []operand.Operand{o.h(operand.Input), o.tau(operand.Input), o.q(), o.status()}
	}, (*planner).formQ},

	ApplyQ: {"apply-q", applyQOperands, (*planner).applyQ},

	SolveFactored: {"solve-factored", sizes.ofSolveFactored, (*planner).solveFactored},

	Multiply: {"multiply", multiplyOperands, (*planner).multiply},

	SolveTriangular: {"solve-triangular", triangularOperands, (*planner).solveTriangular},
}

// String is the operation's name in a printed schedule.
func (o Op) String() string { return operations[o].name }

// OpNamed undoes String.
func OpNamed(name string) (Op, bool) {
	index := slices.IndexFunc(operations[:], func(o operation) bool { return o.name == name })
	return Op(index), index >= 0
}

// Operands lists the arrays of the schedule's job: first the arguments, in the
// order of a call.
func (s *Schedule) Operands() []operand.Operand { return operations[s.Job.Op].operands(sizes{s}) }

// Arguments are the Operands that a caller provides.
func (s *Schedule) Arguments() []operand.Operand {
	return slices.DeleteFunc(s.Operands(), func(o operand.Operand) bool { return !o.IsArgument() })
}

// sizes describes the operands that several operations have.
type sizes struct{ *Schedule }

const int32Bytes, float64Bytes = 4, 8

func (o sizes) matrix(name operand.Name, role operand.Role, rows, columns int) operand.Operand {
	return operand.Operand{Name: name, Role: role, Rows: rows, Columns: columns, EntryBytes: o.Options.ElementSize()}
}

func (o sizes) report(name operand.Name, entries, entryBytes int) operand.Operand {
	return operand.Operand{Name: name, Role: operand.Report, Rows: 1, Columns: entries, EntryBytes: entryBytes}
}

func (o sizes) a() operand.Operand {
	return o.matrix(operand.A, operand.Input, o.ShapeOfA().M, o.ShapeOfA().N)
}

func (o sizes) h(role operand.Role) operand.Operand {
	h := o.matrix(operand.H, role, o.Shape.M, o.Shape.N)
	if role != operand.Input {
		h.Overwrites = []operand.Name{operand.A}
	}
	return h
}

func (o sizes) tau(role operand.Role) operand.Operand {
	return o.matrix(operand.Tau, role, 1, o.Shape.K())
}

func (o sizes) q() operand.Operand {
	return o.matrix(operand.Q, operand.Output, o.Shape.M, o.Job.Columns)
}

func (o sizes) r() operand.Operand {
	return o.matrix(operand.R, operand.Output, o.Job.Columns, o.Shape.N)
}

func (o sizes) b() operand.Operand {
	return o.matrix(operand.B, operand.Input, o.ShapeOfA().M, o.Job.Columns)
}

func (o sizes) status() operand.Operand { return o.report(operand.Status, 1, int32Bytes) }
