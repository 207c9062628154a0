package qrlib

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Basis is an orthonormal basis of a subspace, for each matrix of a batch.
type Basis[T Float] struct {
	// Vectors has as many columns as the largest Dimension. Those of matrix i after the
	// first Dimension[i] are zero, so V·Vᵀ is the projection on its subspace all the same.
	// A matrix listed in a [*MatrixError] has dimension zero, and NaN here.
	Vectors   *Batch[T]
	Dimension []int
	// Warnings are of the kinds IllConditioned and TinyColumn.
	Warnings []Warning
}

// ColumnSpace returns an orthonormal basis of the range of each M×N matrix: Rank vectors
// of length M. The rank is that of [LeastSquares], and takes the same options.
func ColumnSpace[T Float](ctx context.Context, a *Batch[T], options ...Option) (*Basis[T], error) {
	c, found, err := findRanks(ctx, a, options)
	if err != nil {
		return nil, err
	}
	ranks := found.dimensions(a.Batch, func(rank int) int { return rank })
	spanning := newLike[T](a.with(a.M, largestOf(ranks)))
	eachMatrix(c, spanning.Shape, func(matrix int) {
		if ranks[matrix] == a.M { // the range is everything
			for i := range a.M {
				spanning.Set(matrix, i, i, 1)
			}
			return
		}
		kept := found.independent(matrix, ranks[matrix], a.N)
		gatherScaled(spanning, matrix, len(kept), func(i, k int) T { return a.At(matrix, i, kept[k]) })
	})
	q, _, _, err := thinQR(ctx, c, spanning)
	if err != nil {
		return nil, err
	}
	return newBasis(c, q, 0, ranks, found, false)
}

// NullSpace returns an orthonormal basis of the x with A·x = 0, for each M×N matrix: N − Rank
// vectors of length N. The rank is that of [LeastSquares], and takes the same options.
func NullSpace[T Float](ctx context.Context, a *Batch[T], options ...Option) (*Basis[T], error) {
	c, found, err := findRanks(ctx, a, options)
	if err != nil {
		return nil, err
	}
	nullity := func(rank int) int { return a.N - rank }
	dimensions := found.dimensions(a.Batch, nullity)
	if largestOf(dimensions) == 0 {
		return newBasis(c, newLike[T](a.with(a.N, 0)), 0, dimensions, found, true)
	}
	if found.allByRows(a.Batch) {
		q, err := completeRows(ctx, c, a)
		if err != nil {
			return nil, err
		}
		return newBasis(c, q, a.M, dimensions, found, true)
	}
	q, found, err := factorNullProjection(ctx, c, a)
	if err != nil {
		return nil, err
	}
	return newBasis(c, q, 0, found.dimensions(a.Batch, nullity), found, true)
}

// findRanks solves for no right-hand side, which leaves what is learnt about A. It also
// gives the options for the work that follows.
func findRanks[T Float](ctx context.Context, a *Batch[T], options []Option) (config, findings, error) {
	c, err := configureCall[T](ctx, options)
	if err = cmp.Or(err, checkInput(a)); err != nil {
		return c, findings{}, err
	}
	later := c.Automatic()
	later.Pivot, later.Positive = false, false
	first := later
	first.Progress = c.Progress
	_, found, _, err := solveBroadcast(ctx, first, schedule.Solve, a.Shape, operand.Arrays{operand.A: a.bytes()}, newLike[T](a.with(a.M, 0)))
	return later, found, err
}

// completeRows is the full Q of Aᵀ. If the rows are independent, its columns from M on span the null space.
func completeRows[T Float](ctx context.Context, c config, a *Batch[T]) (*Batch[T], error) {
	rows := newLike[T](a.with(a.N, a.M))
	eachMatrix(c, a.Shape, func(matrix int) {
		gatherScaled(rows, matrix, a.M, func(j, i int) T { return a.At(matrix, i, j) })
	})
	f, err := factor(ctx, c, rows)
	if f == nil {
		return nil, err
	}
	return f.FullQ(ctx)
}

// factorNullProjection is the pivoted Q of I − A⁺A, the projection on the null space. Its
// singular values are ones and zeros, so the leading columns of that Q span the space.
// Taking A⁺ from the solver keeps its care for columns in different units.
func factorNullProjection[T Float](ctx context.Context, c config, a *Batch[T]) (*Batch[T], findings, error) {
	projection, found, _, err := solveBroadcast(ctx, c, schedule.Solve, a.Shape, operand.Arrays{operand.A: a.bytes()}, a)
	if err != nil {
		return nil, found, err
	}
	eachMatrix(c, projection.Shape, func(matrix int) {
		negate(projection.Matrix(matrix))
		for j := range a.N {
			projection.row(matrix, j)[j]++
		}
	})
	c.Pivot = true
	f, err := factor(ctx, c, projection)
	if f == nil {
		return nil, found, err
	}
	q, err := f.Q(ctx)
	return q, found, err
}

// gatherScaled fills the first columns of one matrix. It scales each by a power of two
// to a largest entry near one, so that data at the ends of the range keep their digits.
func gatherScaled[T Float](to *Batch[T], matrix, columns int, entry func(i, j int) T) {
	largest := make([]float64, columns)
	for i := range to.M {
		for j := range largest {
			largest[j] = max(largest[j], math.Abs(float64(entry(i, j))))
		}
	}
	exponents := make([]int, columns)
	for j := range largest {
		_, exponents[j] = math.Frexp(largest[j])
	}
	for i := range to.M {
		row := to.row(matrix, i)
		for j, exponent := range exponents {
			row[j] = T(math.Ldexp(float64(entry(i, j)), -exponent))
		}
	}
}

// newBasis takes each matrix's vectors from q, starting at a column. inUnits says that
// the subspace depends on the units of A's columns, as the null space does.
func newBasis[T Float](c config, q *Batch[T], first int, dimensions []int, found findings, inUnits bool) (*Basis[T], error) {
	b := &Basis[T]{Vectors: newLike[T](q.with(q.M, largestOf(dimensions))), Dimension: dimensions}
	status, used := make([]schedule.Status, q.Batch), arithmeticOf(c, nil)
	for matrix, dimension := range dimensions {
		record := found.record(matrix)
		if status[matrix] = record.Status(); status[matrix] != schedule.OK {
			fillWithNaN(b.Vectors.Matrix(matrix))
			continue
		}
		copyBlock(b.Vectors.Matrix(matrix), 0, b.Vectors.N, q.Matrix(matrix), first, q.N, q.with(q.M, dimension))
		b.Warnings = append(b.Warnings, used.doubtsOfBasis(matrix, record, inUnits)...)
	}
	return b, statusError(status)
}

func (a arithmetic) doubtsOfBasis(matrix int, record triangle.Record, inUnits bool) (warnings []Warning) {
	warn := func(kind WarningKind, format string, values ...any) {
		warnings = append(warnings, Warning{matrix, kind, fmt.Sprintf(format, values...)})
	}
	if !(a.roundoff*record.Condition() < warnedError) {
		warn(IllConditioned, "condition number about %.2g; in %s rounding may decide the subspace; raise the rank tolerance", record.Condition(), a.name)
	} else if inUnits && record.Route() == triangle.Fragile {
		warn(IllConditioned, "the columns' lengths differ so much that in %s rounding may decide the subspace; bring them to similar units", a.name)
	}
	if column := record.TinyColumn(); column >= 0 {
		warn(TinyColumn, "column %d is no longer than the rounding error of the longest, and was counted in the rank; "+
			"if it is not data in other units, drop it or use the relative rank rule", column)
	}
	return warnings
}

// dimensions gives a function of each matrix's rank, and zero for one that failed.
func (f findings) dimensions(count int, ofRank func(int) int) []int {
	dimensions := make([]int, count)
	for matrix := range dimensions {
		if record := f.record(matrix); record.Status() == schedule.OK {
			dimensions[matrix] = ofRank(record.Rank())
		}
	}
	return dimensions
}

// allByRows reports whether every matrix is wide with clearly independent rows, or has failed.
func (f findings) allByRows(count int) bool {
	for matrix := range count {
		if record := f.record(matrix); record.Status() == schedule.OK && record.Route() != triangle.ByRows {
			return false
		}
	}
	return true
}

// independent lists the columns that were kept, out of n, in ascending order.
func (f findings) independent(matrix, rank, n int) []int {
	columns := make([]int, rank)
	if rank < n {
		return ascending(columns, f.kept[matrix*n:][:rank])
	}
	for j := range columns {
		columns[j] = j
	}
	return columns
}

func largestOf(counts []int) int {
	if len(counts) == 0 {
		return 0
	}
	return slices.Max(counts)
}
