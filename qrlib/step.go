package qrlib

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Range is the half-open interval [Lo, Hi).
type Range struct{ Lo, Hi int }

// Len is the number of indices in the range.
func (r Range) Len() int { return max(r.Hi-r.Lo, 0) }

// String gives the range as a slice expression does, or nothing if it is empty.
func (r Range) String() string {
	if r.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("%d:%d", r.Lo, r.Hi)
}

// StepKind says what a step does.
type StepKind string

// The kinds of step. V holds the step's Reflectors, and C its Columns.
const (
	StepEquilibrate StepKind = "equilibrate" // copy A, or Aᵀ for a wide system, into H in units near 1
	StepMeasure     StepKind = "measure"     // find each column's scale
	StepScale       StepKind = "scale"       // copy A into H, each column times a power of two
	StepPanel       StepKind = "panel"       // factor the columns Reflectors
	StepBuildT      StepKind = "build-t"     // form the T of I − V·T·Vᵀ
	StepJoinT       StepKind = "join-t"      // join the T of Reflectors with that of Next
	StepBuildU      StepKind = "build-u"     // form U = V·Tᵀ without T
	StepJoinU       StepKind = "join-u"      // join the U of Reflectors with that of Next
	StepUpdate      StepKind = "update"      // C −= V·Tᵀ·Vᵀ·C
	StepSweep       StepKind = "sweep"       // finish the update by Reflectors and start that by Next
	StepDeflate     StepKind = "deflate"     // stop each matrix whose remainder is negligible
	StepUnscale     StepKind = "unscale"     // return R to the input's units
)

// The kinds of step that use a finished H and tau. Their Columns are those of their Target.
const (
	StepCopyR     StepKind = "copy-r"     // write R from H
	StepIdentity  StepKind = "identity"   // start Q as the identity
	StepCopy      StepKind = "copy"       // start a product with Q as a copy of B
	StepGather    StepKind = "gather"     // copy V from H and form its T, for a reflect step on a GPU
	StepReflect   StepKind = "reflect"    // multiply by the Reflectors, or by their transpose
	StepPack      StepKind = "pack"       // prepare the panels' V and T for the steps that form Q
	StepFormQ     StepKind = "form-q"     // form all of Q at once
	StepSigns     StepKind = "signs"      // make the diagonal of R non-negative
	StepPivot     StepKind = "pivot"      // find the order of the columns and the rank, from R
	StepSolve     StepKind = "solve"      // find the rank, the condition and X, from R and QᵀB
	StepSolveRows StepKind = "solve-rows" // solve with the R of Aᵀ, for a wide system
	StepRefine    StepKind = "refine"     // improve X by a step of iterative refinement
)

// The kinds of step of products and triangular solves.
const (
	StepProduct   StepKind = "product"   // multiply A and B
	StepDivide    StepKind = "divide"    // solve for Rows with their diagonal block of R
	StepEliminate StepKind = "eliminate" // take the rows Terms, which are solved for, out of Rows
	StepTranspose StepKind = "transpose" // turn work from the right into work from the left, or back
	StepCheck     StepKind = "check"     // find the matrices whose result is not finite
)

// Step is one piece of a schedule's work.
type Step struct {
	Kind StepKind
	// Method is the panel method, the T builder or the form of the update.
	Method string

	Matrices   Range
	Reflectors Range
	Next       Range // the reflectors that follow, for joins and sweeps
	Rows       Range
	Columns    Range // the columns changed, beyond the reflectors' own

	// Project and Apply are the arithmetic of VᵀC and of V·W, in a step that
	// has those products.
	Project, Apply Precision

	// Steps of one Lane run in order, and lanes run side by side on a GPU.
	// After lists the steps of other lanes that must finish first.
	Lane  int
	After []int

	// Flops counts the step's arithmetic as the textbook algorithm does it,
	// whatever the method and precision. Bytes is the least that it must read
	// and write. Both are for all its matrices.
	Flops, Bytes float64

	// Target is empty in a step of the factorization. In a later one it names what
	// the step works towards: "q", "r", "c" (which is QᵀB), "x" or "order". A panel
	// that is the whole factorization and forms Q as well has "q".
	Target string
	// Terms are the indices that a product, or a step of a triangular solve, sums over.
	Terms Range
}

func viewStep(s schedule.Step, of *schedule.Schedule) Step {
	step := Step{
		Kind:     StepKind(s.Kind),
		Method:   cmp.Or(string(s.Method), string(s.Form), string(s.Builder)),
		Matrices: Range(s.Matrices), Reflectors: Range(s.Reflectors), Next: Range(s.Next), Columns: Range(s.Columns),
		Rows: Range{0, of.Shape.M}, Terms: Range(s.Terms),
		Project: Precision(s.Products.Project), Apply: Precision(s.Products.Apply),
		Lane: s.Lane, After: slices.Clone(s.After),
	}
	if s.Kind == schedule.Equilibrate && s.Transposed {
		step.Method = "transposed"
	}
	if !s.Factors() {
		step.Target = s.Target.String()
	}
	switch {
	case !s.Rows.Empty():
		step.Rows = Range(s.Rows)
	case !s.Next.Empty() && !s.Factors(): // Q's sweeps go from the last panel to the first
		step.Rows.Lo = s.Next.Lo
	case !s.Reflectors.Empty():
		step.Rows.Lo = s.Reflectors.Lo
	case !s.Next.Empty():
		step.Rows.Lo = s.Next.Lo
	case s.Kind == schedule.Deflate:
		step.Rows.Lo = s.Columns.Lo
	case s.Kind == schedule.Unscale, s.Kind == schedule.CopyR, s.Kind == schedule.FindPivots:
		step.Rows.Hi = of.Shape.K()
	}
	flops, elements := step.cost(of.Shape)
	if s.FormsQ { // which takes as much arithmetic again
		step.Target, flops = operand.Q.String(), 2*flops
	}
	matrices := float64(s.Matrices.Len())
	step.Flops, step.Bytes = matrices*flops, matrices*elements*float64(of.Options.ElementSize())
	return step
}

// cost gives the flops and the elements moved for one matrix.
func (s Step) cost(a schedule.Shape) (flops, elements float64) {
	m, c := float64(s.Rows.Len()), float64(s.Columns.Len())
	r, next := float64(s.Reflectors.Len()), float64(s.Next.Len())
	k, n := float64(a.K()), float64(a.N)
	switch s.Kind {
	case StepMeasure, StepIdentity, StepCheck:
		return 0, m * c
	case StepScale, StepUnscale, StepEquilibrate:
		return m * c, 2 * m * c
	case StepDeflate:
		return 2 * m * c, m * c
	case StepPanel:
		return 2*r*r*(m-r/3) + 4*r*c*(m-r/2), 2 * m * (r + c)
	case StepBuildT, StepGather:
		return r * r * (m - r/3), m*r + r*r
	case StepBuildU:
		return 2 * m * r * r, 2 * m * r
	case StepJoinT:
		return r * next * (2*(m-r) + r + next), (m-r)*(r+next) + r*r + next*next + r*next
	case StepJoinU:
		return 4 * (m - r) * r * next, 2 * (m - r) * (r + next)
	case StepUpdate, StepReflect:
		return 4 * r * c * (m - r/2), m*r + 2*m*c
	case StepCopy, StepCopyR, StepSigns, StepTranspose:
		return 0, 2 * m * c
	case StepProduct, StepEliminate:
		terms := float64(s.Terms.Len())
		return 2 * m * c * terms, (m+c)*terms + m*c
	case StepDivide:
		return m * m * c, m*m/2 + 2*m*c
	case StepPack:
		return schedule.SweepWidth * r * (m - r/2), 2 * r * (m - r/2)
	case StepFormQ:
		return 4*m*c*r - 2*(m+c)*r*r + 4*r*r*r/3, m * (r + c)
	case StepPivot:
		if s.Method == string(schedule.PivotingMethod) { // the order is known, and the rank mostly takes one pass
			return 3 * k * (n - k/2), k * (n - k/2)
		}
		return 2 * k * k * (n - k/3), k * n
	case StepSolve, StepSolveRows: // with Reflectors, it factors as well
		return k*k*c + 2*r*r*(m-r/3) + 4*r*c*(m-r/2), max(k*k/2, m*r) + (m+n)*c
	case StepRefine:
		return (4*m*n + 2*n*n) * c, 2*m*n + n*n
	case StepSweep:
		passes := 1 + min(r, 1)
		if s.Target != "" { // Next comes before Reflectors, and has all the rows
			return 2*r*(c-next)*(m-next-r/2) + 2*next*c*(m-next/2), (m-next)*r + m*next + passes*m*c
		}
		return 2*r*c*(m-r/2) + 2*next*c*(m-r-next/2), m*r + (m-r)*next + passes*m*c
	}
	return 0, 0
}

// products names the arithmetic of the two products, once if they agree.
func (s Step) products() string {
	if s.Project == s.Apply {
		return string(s.Project)
	}
	return fmt.Sprintf("VᵀC %s, V·W %s", s.Project, s.Apply)
}
