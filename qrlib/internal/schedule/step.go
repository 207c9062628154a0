// Package schedule plans every operation as a list of steps over index ranges: the
// factorization, Q, products with Q, pivoting and solving. All choices are made
// here; the CPU and GPU executors only carry the steps out.
//
// Start with operations.go, which has each operation's operands and planner.
package schedule

import "github.com/qrlab/qrlab/qrlib/internal/operand"

// Shape is a batch of M×N matrices.
type Shape struct{ Batch, M, N int }

// K is the number of reflectors of each matrix.
func (s Shape) K() int { return min(s.M, s.N) }

// Range is the half-open interval [Lo, Hi).
type Range struct{ Lo, Hi int }

// Len is the number of indices in the range.
func (r Range) Len() int { return r.Hi - r.Lo }

// Empty reports whether the range holds no index.
func (r Range) Empty() bool { return r.Hi <= r.Lo }

// Kind says what a step does.
type Kind string

// The kinds of step. V is the unit lower trapezoid of the step's Reflectors,
// over rows Reflectors.Lo to M; C is the same rows of its Columns.
const (
	// Equilibrate copies A, or Aᵀ, into H, with the largest entry of each column brought
	// near 1 by a power of two. R then stays in those units, far from the ends of the range.
	Equilibrate Kind = "equilibrate"
	// Measure finds each column's scale (see ScaleTarget), and marks the
	// matrices that hold NaN or Inf.
	Measure Kind = "measure"
	// Scale is Measure followed by a scaled copy of A into H.
	Scale Kind = "scale"
	// Panel factors the columns Reflectors by Method, and applies each
	// reflector to Columns too. It leaves V in Block, unless that is empty.
	Panel Kind = "panel"
	// BuildT forms the T of Reflectors by Builder.
	BuildT Kind = "build-t"
	// JoinT completes the T of Reflectors and Next together, from the T of
	// each: T₁₂ = −T₁(V₁ᵀV₂)T₂.
	JoinT Kind = "join-t"
	// BuildU forms U = V·Tᵀ of Reflectors one column at a time, without T.
	BuildU Kind = "build-u"
	// JoinU completes the U of Reflectors and Next together: U₁ −= U₂(V₂ᵀU₁).
	JoinU Kind = "join-u"
	// Update applies Reflectors to Columns in the given Form.
	Update Kind = "update"
	// Sweep passes over Columns once. It finishes the update by Reflectors,
	// C −= V·W, and starts the update by Next, W = Tᵀ(VᵀC). Either may be empty.
	Sweep Kind = "sweep"
	// Deflate stops each matrix whose block from row and column Columns.Lo on
	// is negligible: that block and its tau become zero.
	Deflate Kind = "deflate"
	// Unscale returns R to the input's units, and marks the matrices whose R
	// overflows.
	Unscale Kind = "unscale"
)

// The kinds of step that use a finished H and tau. Columns are those of the Target.
const (
	// CopyR writes Columns of R from H.
	CopyR Kind = "copy-r"
	// Identity sets the Target to the first columns of the identity.
	Identity Kind = "identity"
	// Copy sets the Target to B, and marks the matrices whose B holds NaN or Inf.
	// Into C it goes with its columns scaled, as by Equilibrate.
	Copy Kind = "copy"
	// Gather copies the V of Reflectors from H and forms their T, for the next Reflect step of its lane.
	Gather Kind = "gather"
	// Reflect multiplies Columns by the product of Reflectors or, if Transposed, by its
	// transpose. On a GPU a Gather step has prepared them.
	Reflect Kind = "reflect"
	// Pack splits the V and T of each panel of Reflectors, for the steps that form Q. Those
	// take the panels last to first, and start from the identity.
	Pack Kind = "pack"
	// WholeQ forms Q in one go by Method, and writes the square part of R if the job has one.
	WholeQ Kind = "form-q"
	// Signs negates the columns of Q and the rows of R where R's diagonal is negative.
	Signs Kind = "signs"
	// FindPivots finds the order of the columns, and the rank, from R.
	FindPivots Kind = "pivot"
	// Substitute finds X and its record from R and C.
	Substitute Kind = "solve"
	// SolveRows starts the solution of a wide system from the R of Aᵀ: X = (R⁻ᵀ·B, 0), for Q to
	// multiply. It leaves a system whose rows may be dependent to the Substitute step that follows.
	SolveRows Kind = "solve-rows"
	// Refine improves X by one step of iterative refinement.
	Refine Kind = "refine"
)

// Method says how a Panel step works.
type Method string

// Form says how an Update step works.
type Form string

// The forms of update.
const (
	// CompactForm is three products: W = VᵀC, W = TᵀW, C −= V·W.
	CompactForm Form = "compact"
	// WYForm is two products: C −= U·(VᵀC).
	WYForm Form = "wy"
	// FusedForm is CompactForm in one kernel, which reads V in place from H.
	FusedForm Form = "fused"
	// ResidentForm applies any number of packed panels to a strip of columns that stays in
	// registers. A WholeQ step in this form does so to the identity.
	ResidentForm Form = "resident"
	// WideForm applies up to WidePanels packed panels in two passes over the columns, of H or of Q.
	WideForm Form = "wide"
)

// Products gives the arithmetic of an update's two large products.
type Products struct {
	Project Precision // VᵀC
	Apply   Precision // V·W
}

// Step is one piece of work on a range of matrices.
type Step struct {
	Kind Kind
	// Target is the operand that the step works towards. It is H for the steps of
	// the factorization, and for no others.
	Target     operand.Name
	Matrices   Range
	Reflectors Range
	Next       Range // the reflectors that follow, for JoinT, JoinU and Sweep
	Columns    Range
	// Rows are those of the Target, for Copy and the kinds in algebra.go. Terms are the
	// indices that a product sums over.
	Rows, Terms Range

	// Block is the outer panel whose workspace the step uses. Reflector j has
	// column j−Block.Lo of the workspace's V and U, which start at row Block.Lo
	// and are zero above the diagonal, and that row and column of its T.
	Block Range

	Method   Method
	Builder  TBuilder
	Form     Form
	Products Products

	// ReadsInput makes the step read its columns from A, scaling them, rather
	// than from H. A Panel that covers the whole matrix measures them as well.
	ReadsInput bool
	// Measures makes a Cholesky Panel, a resident Update or a Sweep that only projects find its columns' scales as well.
	Measures bool
	// Unscales makes the step write the rows of R that it finishes in the
	// input's units, so that the schedule needs no Unscale.
	Unscales bool
	// Packs makes a Panel leave V and T split for a Sweep, or a resident or wide Update, in Products.
	Packs bool
	// FormsQ makes a Cholesky Panel that is the whole factorization write thin Q and R in place of H and tau.
	FormsQ bool
	// ReadsBlock makes a Cholesky Panel or a resident Update read its columns from a copy of
	// the block, and WritesBlock makes such an Update leave their unfinished rows there.
	ReadsBlock, WritesBlock bool
	// Transposed makes a Reflect, Divide, Eliminate or Equilibrate step take the transpose.
	Transposed bool

	// Processors is how many multiprocessors a Cholesky Panel or a wide Update may fill,
	// while a step of another lane has the rest. Zero means all.
	Processors int

	// Steps of one Lane run in order. After lists the earlier steps of other
	// lanes that must finish first. Even lanes hold the critical path and take
	// priority over odd ones.
	Lane  int
	After []int
}

// Factors reports whether the step is part of the factorization.
func (s Step) Factors() bool { return s.Target == operand.H }

// Part numbers the step's part of the batch, in a factorization that gives each part two lanes.
func (s Step) Part() int { return s.Lane / 2 }

// Schedule is a planned job. Its steps are listed in an order in
// which they can also run one by one.
type Schedule struct {
	Job Job
	// Shape is that of the matrices that are factored: of A or, if Transposed is set, of Aᵀ.
	Shape      Shape
	Transposed bool
	Options    Options
	Limits     Limits
	// Chosen is the variant that the factorization follows: never AutoVariant, and
	// empty if the job starts from H.
	Chosen Variant
	Steps  []Step
}

// ShapeOfA is the shape that the job was planned for.
func (s *Schedule) ShapeOfA() Shape {
	if s.Transposed {
		return Shape{s.Shape.Batch, s.Shape.N, s.Shape.M}
	}
	return s.Shape
}

// KeepsPanels reports whether every packed panel of the factorization stays until its end.
func (s *Schedule) KeepsPanels() bool { return s.Chosen == ResidentUpdate || s.Chosen == WideUpdate }

// InPlace reports whether the factorization takes its input from H, where an Equilibrate step has put it.
func (s *Schedule) InPlace() bool { return len(s.Steps) > 0 && s.Steps[0].Kind == Equilibrate }

// Status is what became of one matrix. Its values are bit flags shared with
// cuda/lib/matrix.cuh.
type Status int32

// The outcomes of a matrix. NotFinite takes precedence over Singular, and that over Overflow.
const (
	OK        Status = 0
	NotFinite Status = 1 // the input holds NaN or Inf
	Overflow  Status = 2 // R is not representable
	Singular  Status = 4 // a triangular solve met a zero on the diagonal
)
