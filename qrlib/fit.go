package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Regression is the outcome of [Fit]. Its slices are indexed by matrix. The
// residuals are weighted, and leave out the ridge's penalty. With a ridge, the rank
// and the condition number are those of A with the penalty's rows added.
type Regression[T Float] struct {
	Solution[T]
	// StandardErrors has the shape of X. It is NaN where Sigma is.
	StandardErrors *Batch[T]
	// Sigma estimates, for each right-hand side, the standard deviation of an observation
	// of weight one: the residual over √DegreesOfFreedom, or NaN if none are left.
	Sigma [][]float64
	// DegreesOfFreedom is the number of rows with a weight over zero, less the rank.
	// With a ridge it is ‖I − H‖², in the Frobenius norm, where H is the hat matrix.
	DegreesOfFreedom []float64

	config config
	gain   *Batch[T] // G, for each design; see sensitivity
}

// Fit finds the coefficients of a batch of linear models, with their standard errors.
// The coefficients are those of [LeastSquares] for the weighted system, so at a
// deficient rank they have the smallest norm, and [Report.Independent] says which
// columns suffice. The standard errors take the observations to be independent, with
// variances in inverse proportion to their weights.
//
// If some systems fail, the result comes with a [*MatrixError].
func Fit[T Float](ctx context.Context, model Model[T], options ...Option) (*Regression[T], error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, model.check()); err != nil {
		return nil, err
	}
	system, err := model.system(c)
	if err != nil {
		return nil, err
	}
	x, found, s, err := solveBroadcast(ctx, c, schedule.Solve, system.a.Shape, operand.Arrays{operand.A: system.a.bytes()}, system.b)
	if err != nil {
		return nil, err
	}
	sensitive, err := system.sensitivity(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("finding the standard errors: %w", err)
	}
	markOverflows(model, x, found, sensitive)
	report, failed := newReport(c, x.with(system.a.M, system.a.N), s, found)
	r := &Regression[T]{
		Solution: Solution[T]{x, *report}, StandardErrors: newLike[T](x.Shape), Sigma: rowsOf[float64](x.Batch, x.N),
		DegreesOfFreedom: make([]float64, x.Batch), config: c.Automatic(), gain: sensitive.gain,
	}
	eachMatrix(c, x.with(system.a.M, x.M+x.N), func(matrix int) {
		r.estimateErrors(matrix, found.record(matrix).Status(), system, sensitive)
	})
	return r, failed
}

// markOverflows fails the systems of finite data that left the range of T, as they
// were weighted or in finding their standard errors.
func markOverflows[T Float](model Model[T], x *Batch[T], found findings, s *sensitivity[T]) {
	for matrix := range x.Batch {
		record := found.record(matrix)
		sound := record.Status() == schedule.OK && s.found.record(s.gain.serving(matrix)).Status() == schedule.OK
		if !sound && model.isFinite(matrix) {
			record[triangle.RecordStatus] = float64(schedule.Overflow)
			fillWithNaN(x.Matrix(matrix))
		}
	}
}

// estimateErrors fills in the statistics of one system.
func (r *Regression[T]) estimateErrors(matrix int, status schedule.Status, system *weightedSystem[T], s *sensitivity[T]) {
	design := s.gain.serving(matrix)
	freedom := float64(system.observations[design]) - s.parameters(design)
	if status != schedule.OK {
		freedom = math.NaN()
	} else if system.penaltyRows > 0 {
		system.measureResiduals(matrix, r.X, r.Residual[matrix])
	} else if s.found.record(design).Rank() != r.Rank[matrix] {
		// At the very tolerance, or for rows of very different lengths in a wide A, R can seem
		// to have another rank than A. Its errors would be those of another solution.
		freedom = 0
	}
	r.DegreesOfFreedom[matrix] = max(freedom, 0)
	for p, residual := range r.Residual[matrix] {
		r.Sigma[matrix][p] = math.NaN()
		if freedom > 0 {
			r.Sigma[matrix][p] = residual / math.Sqrt(freedom)
		}
	}
	for j := range r.X.M {
		spread := length(s.gain.row(design, j))
		for p, sigma := range r.Sigma[matrix] {
			r.StandardErrors.Set(matrix, j, p, T(sigma*spread))
		}
	}
}

// Covariance returns the N×N covariance matrix of each system's coefficients for one
// right-hand side, counted from 0. At full rank and without a ridge that is σ²·(AᵀWA)⁻¹.
// It is NaN where Sigma is. One too large for T is listed in a [*MatrixError].
func (r *Regression[T]) Covariance(ctx context.Context, rhs int) (*Batch[T], error) {
	if r == nil || r.gain == nil {
		return nil, fmt.Errorf("%w: the regression did not come from Fit", ErrShape)
	}
	if rhs < 0 || rhs >= r.X.N {
		return nil, fmt.Errorf("%w: there is no right-hand side %d among %d, counting from 0", ErrShape, rhs, r.X.N)
	}
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	// σ goes in before the product, since G·Gᵀ alone can leave the range of T.
	root, err := allocate[T](r.X.with(r.gain.M, r.gain.N))
	if err != nil {
		return nil, err
	}
	for matrix := range root.Batch {
		if sigma := r.Sigma[matrix][rhs]; !math.IsNaN(sigma) {
			scaleInto(root.Matrix(matrix), sigma, r.gain.Matrix(r.gain.serving(matrix)))
		}
	}
	job := schedule.Job{Op: schedule.Multiply, Columns: root.M, TransposedB: true}
	covariance, err := compute[T](ctx, r.config, job, root.Shape, operand.Arrays{operand.A: root.bytes(), operand.B: root.bytes()}, root.with(root.M, root.M))
	if covariance == nil {
		return nil, err
	}
	for matrix := range root.Batch {
		if math.IsNaN(r.Sigma[matrix][rhs]) {
			fillWithNaN(covariance.Matrix(matrix))
		}
	}
	return covariance, err
}

// String prints X, its standard errors, and then the report.
func (r Regression[T]) String() string {
	return "X\n" + r.X.String() + "\nstandard errors\n" + r.StandardErrors.String() + "\n" + r.Report.String()
}

// HTML gives what [Regression.String] prints as tables, for a notebook.
func (r Regression[T]) HTML() string {
	if r.StandardErrors.Validate() != nil {
		return r.Solution.HTML()
	}
	return r.Solution.HTML() + r.StandardErrors.matrixTables("standard errors")
}
