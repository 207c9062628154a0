package qrlib

import (
	"cmp"
	"fmt"
	"slices"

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
	StepMeasure StepKind = "measure" // find each column's scale
	StepScale   StepKind = "scale"   // copy A into H, each column times a power of two
	StepPanel   StepKind = "panel"   // factor the columns Reflectors
	StepBuildT  StepKind = "build-t" // form the T of I − V·T·Vᵀ
	StepJoinT   StepKind = "join-t"  // join the T of Reflectors with that of Next
	StepBuildU  StepKind = "build-u" // form U = V·Tᵀ without T
	StepJoinU   StepKind = "join-u"  // join the U of Reflectors with that of Next
	StepUpdate  StepKind = "update"  // C −= V·Tᵀ·Vᵀ·C
	StepSweep   StepKind = "sweep"   // finish the update by Reflectors and start that by Next
	StepDeflate StepKind = "deflate" // stop each matrix whose remainder is negligible
	StepUnscale StepKind = "unscale" // return R to the input's units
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
}

func viewStep(s schedule.Step, of *schedule.Schedule) Step {
	step := Step{
		Kind:     StepKind(s.Kind),
		Method:   cmp.Or(string(s.Method), string(s.Form), string(s.Builder)),
		Matrices: Range(s.Matrices), Reflectors: Range(s.Reflectors), Next: Range(s.Next), Columns: Range(s.Columns),
		Rows:    Range{0, of.Shape.M},
		Project: Precision(s.Products.Project), Apply: Precision(s.Products.Apply),
		Lane: s.Lane, After: slices.Clone(s.After),
	}
	switch {
	case !s.Reflectors.Empty():
		step.Rows.Lo = s.Reflectors.Lo
	case !s.Next.Empty():
		step.Rows.Lo = s.Next.Lo
	case s.Kind == schedule.Deflate:
		step.Rows.Lo = s.Columns.Lo
	case s.Kind == schedule.Unscale:
		step.Rows.Hi = of.Shape.K()
	}
	flops, elements := step.cost()
	matrices := float64(s.Matrices.Len())
	step.Flops, step.Bytes = matrices*flops, matrices*elements*float64(of.Options.ElementSize())
	return step
}

// cost gives the flops and the elements moved for one matrix.
func (s Step) cost() (flops, elements float64) {
	m, c := float64(s.Rows.Len()), float64(s.Columns.Len())
	r, next := float64(s.Reflectors.Len()), float64(s.Next.Len())
	switch s.Kind {
	case StepMeasure:
		return 0, m * c
	case StepScale, StepUnscale:
		return m * c, 2 * m * c
	case StepDeflate:
		return 2 * m * c, m * c
	case StepPanel:
		return 2*r*r*(m-r/3) + 4*r*c*(m-r/2), 2 * m * (r + c)
	case StepBuildT:
		return r * r * (m - r/3), m*r + r*r
	case StepBuildU:
		return 2 * m * r * r, 2 * m * r
	case StepJoinT:
		return r * next * (2*(m-r) + r + next), (m-r)*(r+next) + r*r + next*next + r*next
	case StepJoinU:
		return 4 * (m - r) * r * next, 2 * (m - r) * (r + next)
	case StepUpdate:
		return 4 * r * c * (m - r/2), m*r + 2*m*c
	case StepSweep:
		passes := 1 + min(r, 1)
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
