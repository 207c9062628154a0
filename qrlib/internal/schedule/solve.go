package schedule

import (
	"math/bits"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// Tolerances are the thresholds of a job. The layout is that of the CUDA struct.
type Tolerances struct {
	// Rank is the size up to which a pivot among unit columns counts as zero.
	Rank float64
	// Noise is the relative error to expect in R. Norms closer than this are
	// tied, and a smaller coefficient of one unit column in another is zero.
	Noise float64
}

// RecordLen is the length of a triangle.Record for this many right-hand sides.
func RecordLen(rhs int) int { return 3 + 2*rhs }

// pivot finds the order of the columns from the R of a factorization without pivoting.
func (p *planner) pivot() error {
	if err := p.factor(); err != nil {
		return err
	}
	p.then(Step{Kind: FindPivots, Target: operand.Order, Columns: Range{0, p.Shape.N}})
	return nil
}

func (p *planner) solve() error {
	step := Step{Kind: Substitute, Target: operand.X, Columns: Range{0, p.Job.Columns}}
	if p.solvesInRegisters() {
		p.Chosen = RegisterTile
		step.Method, step.Reflectors, step.ReadsInput, step.Unscales = WarpMethod, Range{0, p.Shape.K()}, true, true
	} else {
		if err := p.factor(); err != nil {
			return err
		}
		p.multiplyByQ(operand.C, true)
	}
	p.then(step)
	if p.refines() {
		p.then(Step{Kind: Refine, Target: operand.X, Method: step.Method, Columns: step.Columns})
	}
	return nil
}

func (p *planner) solveFactored() error {
	p.multiplyByQ(operand.C, true)
	p.then(Step{Kind: Substitute, Target: operand.X, Columns: Range{0, p.Job.Columns}})
	return nil
}

// refines reports whether a Solve ends with a step of refinement, which costs
// passes over A for each right-hand side.
func (s *Schedule) refines() bool {
	const mostRefined = 4
	rhs, tall := s.Job.Columns, 0 < s.Shape.N && s.Shape.N <= s.Shape.M
	return s.Options.Element == element.Float64 && tall && 0 < rhs && rhs <= mostRefined
}

// WarpMethod has one warp factor and solve a small system in its registers.
const WarpMethod Method = "warp"

// WarpClass is the ROWS and COLUMNS with which cuda/solve/solve_small.cu takes the job.
func (s *Schedule) WarpClass() (rows, columns int) {
	return 1 << bits.Len(uint(ceilDiv(s.Shape.M, warpSize)-1)), 1 + roundUp(max(s.Shape.N+s.Job.Columns-1, 1), 4)
}

// solvesInRegisters reports whether WarpMethod takes a Solve. It has its own way
// to factor, so it does only when the user has asked for none.
func (s *Schedule) solvesInRegisters() bool {
	const mostRows, mostColumns, mostRegisters, registerBytes = 16, 49, 168, 4
	automatic := Options{Element: s.Options.Element, Variant: AutoVariant, Precision: Auto}
	if !s.Limits.GPU || s.Options != automatic || s.Shape.N == 0 || s.Shape.N > min(s.Shape.M, warpSize) {
		return false
	}
	rows, columns := s.WarpClass()
	return rows <= mostRows && columns <= mostColumns && rows*columns*s.Options.ElementSize()/registerBytes <= mostRegisters
}
