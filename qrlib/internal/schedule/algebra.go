package schedule

import "github.com/qrlab/qrlab/qrlib/internal/operand"

// The kinds of step of products and triangular solves. Below, op(R) is Rᵀ in a
// Transposed step, and otherwise R.
const (
	// Product sets the Target to the product of A and B, each transposed as the job says.
	Product Kind = "product"
	// Divide multiplies Rows of the Target by the inverse of that diagonal block of
	// op(R), and marks the matrices that have a zero on its diagonal.
	Divide Kind = "divide"
	// Eliminate subtracts op(R)[Rows, Terms] times the Target's rows Terms from its Rows.
	Eliminate Kind = "eliminate"
	// Transpose sets the Target C to Bᵀ, marking as Copy does, or the Target X to Cᵀ.
	Transpose Kind = "transpose"
	// Check marks the matrices whose Target is not finite: as NotFinite if one of
	// Suspects is not finite either, and otherwise as Overflow.
	Check Kind = "check"
)

// The most rows that a Divide step takes. A GPU's thread holds that many in registers.
const (
	DivideRows    = 32
	cpuDivideRows = 16
)

func multiplyOperands(o sizes) []operand.Operand {
	rows, terms := o.productShape()
	b := o.matrix(operand.B, operand.Input, terms, o.Job.Columns)
	if o.Job.TransposedB {
		b.Rows, b.Columns = b.Columns, b.Rows
	}
	return []operand.Operand{o.a(), b, o.matrix(operand.X, operand.Output, rows, o.Job.Columns), o.status()}
}

// productShape is that of A as it enters the product.
func (s *Schedule) productShape() (rows, terms int) {
	if s.Job.Transposed {
		return s.Shape.N, s.Shape.M
	}
	return s.Shape.M, s.Shape.N
}

func (p *planner) multiply() error {
	if rows, terms := p.productShape(); rows > 0 && p.Job.Columns > 0 {
		step := Step{Kind: Product, Target: operand.X, Rows: Range{0, rows}, Terms: Range{0, terms}, Columns: Range{0, p.Job.Columns}}
		p.then(step)
		p.then(Step{Kind: Check, Target: operand.X, Rows: step.Rows, Columns: step.Columns})
	}
	return nil
}

// sided lists the operands that follow a square factor of this order: B, the result X,
// the status and, from the right, the workspace C for their transposes.
func (o sizes) sided(order int) []operand.Operand {
	rows, columns := order, o.Job.Columns
	if o.Job.Right {
		rows, columns = columns, rows
	}
	x := o.matrix(operand.X, operand.Output, rows, columns)
	x.Overwrites = []operand.Name{operand.B}
	list := []operand.Operand{o.matrix(operand.B, operand.Input, rows, columns), x, o.status()}
	if o.Job.Right {
		list = append(list, o.matrix(operand.C, operand.Workspace, order, o.Job.Columns))
	}
	return list
}

// fromEitherSide plans X = op(F)·B or X = B·op(F) for a square F of this order, given the
// steps that multiply a target by F or Fᵀ from the left: B·op(F) = (op(F)ᵀ·Bᵀ)ᵀ.
func (p *planner) fromEitherSide(order int, fromLeft func(target operand.Name, transposed bool)) {
	rows, columns := Range{0, order}, Range{0, p.Job.Columns}
	if rows.Empty() || columns.Empty() {
		return
	}
	if p.Job.Right {
		p.then(Step{Kind: Transpose, Target: operand.C, Rows: rows, Columns: columns})
		fromLeft(operand.C, !p.Job.Transposed)
		rows, columns = columns, rows
		p.then(Step{Kind: Transpose, Target: operand.X, Rows: rows, Columns: columns})
	} else {
		p.then(Step{Kind: Copy, Target: operand.X, Rows: rows, Columns: columns})
		fromLeft(operand.X, p.Job.Transposed)
	}
	p.then(Step{Kind: Check, Target: operand.X, Rows: rows, Columns: columns})
}

func applyQOperands(o sizes) []operand.Operand {
	return append([]operand.Operand{o.h(operand.Input), o.tau(operand.Input)}, o.sided(o.Shape.M)...)
}

func (p *planner) applyQ() error {
	p.fromEitherSide(p.Shape.M, p.reflect)
	return nil
}

// triangularOperands has an M×N matrix R, of which only the triangle at the top is read.
func triangularOperands(o sizes) []operand.Operand {
	return append([]operand.Operand{o.matrix(operand.R, operand.Input, o.Shape.M, o.Shape.N)}, o.sided(o.Shape.N)...)
}

func (p *planner) solveTriangular() error {
	p.fromEitherSide(p.Shape.N, func(target operand.Name, transposed bool) {
		p.divideByHalves(Step{Target: target, Transposed: transposed, Columns: Range{0, p.Job.Columns}}, Range{0, p.Shape.N})
	})
	return nil
}

// divideByHalves solves for some rows: first the half that needs no other, then the
// rest. Nearly all the work is then in large products.
func (p *planner) divideByHalves(step Step, rows Range) {
	leaf := cpuDivideRows
	if p.Limits.GPU {
		leaf = DivideRows
	}
	if rows.Len() <= leaf {
		step.Kind, step.Rows, step.Terms = Divide, rows, rows
		p.then(step)
		return
	}
	middle := rows.Lo + roundUp(ceilDiv(rows.Len(), 2), leaf)
	first, second := Range{middle, rows.Hi}, Range{rows.Lo, middle}
	if step.Transposed {
		first, second = second, first
	}
	p.divideByHalves(step, first)
	step.Kind, step.Rows, step.Terms = Eliminate, second, first
	p.then(step)
	p.divideByHalves(step, second)
}

// Suspects are the inputs that a Check step looks at. They leave out one that X may
// have overwritten, which was checked as it was copied. Of R, only the upper triangle counts.
func (s *Schedule) Suspects() (suspects []operand.Operand) {
	for _, o := range s.Arguments() {
		if o.Role == operand.Input && o.MatrixBytes() > 0 && (o.Name != operand.B || s.Job.Op == Multiply) {
			suspects = append(suspects, o)
		}
	}
	return suspects
}
