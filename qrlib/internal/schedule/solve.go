package schedule

import (
	"cmp"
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
	// Relative measures the pivots in the columns' own units, against the first.
	Relative bool
}

// RecordHead is the length of a triangle.Record without right-hand sides.
const RecordHead = 5

// RecordLen is the length of a triangle.Record for this many right-hand sides.
func RecordLen(rhs int) int { return RecordHead + 2*rhs }

func (o sizes) ofPivot() []operand.Operand {
	factors := operand.Workspace
	if o.Job.Factored {
		factors = operand.Output
	}
	return []operand.Operand{
		o.a(), o.h(factors), o.tau(factors), o.scales(operand.ScalesOfA, o.Shape.N),
		o.report(operand.Order, o.Shape.N, int32Bytes), o.report(operand.Rank, 1, int32Bytes), o.report(operand.Kept, o.Shape.N, int32Bytes), o.status(),
	}
}

func (o sizes) ofSolve() []operand.Operand {
	list := append([]operand.Operand{o.a()}, o.ofEverySolve()...)
	list = append(list, o.scales(operand.ScalesOfA, o.Shape.N))
	if o.solvesInRegisters() {
		return list
	}
	h := o.h(operand.Workspace)
	if o.refines() || o.Transposed { // A is read again
		h.Overwrites = nil
	}
	if !o.Transposed {
		list = append(list, o.c())
	}
	return append(list, h, o.tau(operand.Workspace))
}

func (o sizes) ofSolveFactored() []operand.Operand {
	return append([]operand.Operand{o.h(operand.Input), o.tau(operand.Input), o.c()}, o.ofEverySolve()...)
}

func (o sizes) ofEverySolve() []operand.Operand {
	n, rhs := o.ShapeOfA().N, o.Job.Columns
	return []operand.Operand{
		o.b(), o.matrix(operand.X, operand.Output, n, rhs), o.scales(operand.ScalesOfB, rhs),
		o.report(operand.Records, RecordLen(rhs), float64Bytes), o.report(operand.Kept, n, int32Bytes), o.status(),
	}
}

func (o sizes) c() operand.Operand {
	return o.matrix(operand.C, operand.Workspace, o.Shape.M, o.Job.Columns)
}

func (o sizes) scales(name operand.Name, columns int) operand.Operand {
	return operand.Operand{Name: name, Role: operand.Workspace, Rows: 1, Columns: columns, EntryBytes: int32Bytes}
}

// PivotingMethod is the CPU's panel with column pivoting. It takes the whole matrix, and
// leaves to the FindPivots step of that method only the rank.
const PivotingMethod Method = "pivoting"

// PivotsDirectly reports whether a Pivot job factors A·P on its way, so that it can be Factored.
// That suits a CPU, unless the matrix is so small or so tall that to factor it twice costs less.
func PivotsDirectly(shape Shape, options Options, limits Limits) bool {
	const leastOrder, mostRowsPerColumn = 17, 256
	return !limits.GPU && options.leaveAllToPlanner() && cmp.Or(options.Variant, AutoVariant) == AutoVariant &&
		shape.K() >= leastOrder && shape.M <= mostRowsPerColumn*shape.N
}

// pivot finds the order of the columns: directly, or from the R of a factorization without pivoting.
func (p *planner) pivot() error {
	k, all := p.Shape.K(), Range{0, p.Shape.N}
	if PivotsDirectly(p.Shape, p.Options, p.Limits) {
		p.Chosen = CompactWY
		p.then(Step{Kind: Scale, Columns: all})
		p.then(Step{Kind: Panel, Method: PivotingMethod, Reflectors: Range{0, k}, Columns: Range{k, all.Hi}})
		p.then(Step{Kind: FindPivots, Method: PivotingMethod, Target: operand.Order, Columns: all})
		p.then(Step{Kind: Unscale, Columns: all})
		return nil
	}
	if err := p.factorEquilibrated(); err != nil {
		return err
	}
	p.then(Step{Kind: FindPivots, Target: operand.Order, Columns: all})
	return nil
}

func (p *planner) solve() error {
	step := Step{Kind: Substitute, Target: operand.X, Columns: Range{0, p.Job.Columns}}
	switch {
	case p.solvesInRegisters():
		p.Chosen = RegisterTile
		step.Method, step.Reflectors, step.ReadsInput, step.Unscales = WarpMethod, Range{0, p.Shape.K()}, true, true
	case 0 < p.Shape.M && p.Shape.M < p.Shape.N:
		return p.solveWide(step)
	default:
		if err := p.factorEquilibrated(); err != nil {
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

// solveWide factors Aᵀ = Q·R, which makes x = Q·R⁻ᵀb the solution of minimum norm. The
// factorization does not care how its columns, here the equations, are scaled.
func (p *planner) solveWide(last Step) error {
	p.Shape.M, p.Shape.N, p.Transposed = p.Shape.N, p.Shape.M, true
	if err := p.factorEquilibrated(); err != nil {
		return err
	}
	p.then(Step{Kind: SolveRows, Target: operand.X, Columns: last.Columns})
	if p.Job.Columns > 0 {
		p.reflect(operand.X, false)
	}
	p.then(last)
	return nil
}

func (p *planner) solveFactored() error {
	p.multiplyByQ(operand.C, true)
	p.then(Step{Kind: Substitute, Target: operand.X, Columns: Range{0, p.Job.Columns}})
	return nil
}

// factorEquilibrated puts an Equilibrate step before every lane of the factorization.
func (p *planner) factorEquilibrated() error {
	if err := p.factor(); err != nil || len(p.Steps) == 0 {
		return err
	}
	factoring := p.Steps
	p.Steps = nil
	p.add(Step{Kind: Equilibrate, Columns: Range{0, p.Shape.N}, Transposed: p.Transposed})
	started := map[int]bool{0: true}
	for _, step := range factoring {
		var after []int
		if !started[step.Lane] {
			started[step.Lane], after = true, []int{0}
		}
		for _, earlier := range step.After {
			after = append(after, earlier+1)
		}
		step.After = after
		p.add(step)
	}
	return nil
}

// refines reports whether a Solve ends with a step of refinement, which costs
// passes over A for each right-hand side.
func (s *Schedule) refines() bool {
	const mostRefined = 4
	rhs, tall := s.Job.Columns, 0 < s.Shape.N && s.Shape.N <= s.Shape.M && !s.Transposed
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
	if !s.Limits.GPU || s.Options != automatic || s.Job.Tolerances.Relative || s.Transposed || s.Shape.N == 0 || s.Shape.N > min(s.Shape.M, warpSize) {
		return false
	}
	rows, columns := s.WarpClass()
	return rows <= mostRows && columns <= mostColumns && rows*columns*s.Options.ElementSize()/registerBytes <= mostRegisters
}
