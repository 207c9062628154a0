package sweep

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// judgeFactorization checks the factors on the device. Pivoted ones must be those
// of A·P, with a diagonal that does not rise.
func judgeFactorization[T qrlib.Float](ctx context.Context, device *qrlib.Device, r *Record, a *qrlib.Batch[T], f *qrlib.Factorization[T]) (err error) {
	var scope harness.Scope
	defer func() { err = cmp.Or(err, scope.Close()) }()
	ordered := true
	if f.Perm != nil {
		a, ordered = permuted(a, f.Perm), isOrdered(f)
	}
	input, h, tau := uploaded(&scope, device, a), uploaded(&scope, device, f.H), uploaded(&scope, device, f.Tau)
	if scope.Err != nil {
		return scope.Err
	}
	report, err := verify.CheckBuffers(ctx, input, h, tau)
	r.setErrors(report)
	r.Gate, r.Promise = r.Gate && ordered, r.Promise && ordered
	return err
}

func permuted[T qrlib.Float](a *qrlib.Batch[T], perms [][]int) *qrlib.Batch[T] {
	out := a.Clone()
	for row := range a.Batch * a.M {
		from, to := a.Data[row*a.N:], out.Data[row*a.N:]
		for j, column := range perms[row/a.M] {
			to[j] = from[column]
		}
	}
	return out
}

// isOrdered reports whether each Perm has every column once, and no pivot exceeds
// the one before it by more than rounding.
func isOrdered[T qrlib.Float](f *qrlib.Factorization[T]) bool {
	for matrix, perm := range f.Perm {
		for j, column := range slices.Sorted(slices.Values(perm)) {
			if column != j {
				return false
			}
		}
		pivot := func(j int) float64 { return math.Abs(float64(f.H.At(matrix, j, j))) }
		slack := math.Sqrt(harness.Epsilon[T]()) * pivot(0)
		for j := 1; j < f.H.K(); j++ {
			if !(pivot(j) <= pivot(j-1)+slack) {
				return false
			}
		}
	}
	return true
}

// judge checks the solutions in a few passes over A. The record's Residual is the
// worst backward error. Its Orthogonality is the worst share of an x that a
// solution of minimum norm would lack.
func (s system[T]) judge(ctx context.Context, r *Record, x *qrlib.Batch[T]) error {
	backward, excess := make([]float64, s.a.Batch), make([]float64, s.a.Batch)
	err := plain.EachMatrix(ctx, s.a.Batch, func(matrix, _ int) {
		backward[matrix], excess[matrix] = s.backwardError(matrix, x), s.excess(matrix, x)
	})
	r.Residual, r.ColumnResidual, r.Orthogonality = slices.Max(backward), slices.Max(backward), slices.Max(excess)
	short := r.Orthogonality <= 4*math.Sqrt(harness.Epsilon[T]())
	r.Gate = short && r.Residual <= verify.Gate[T](s.a.M, s.a.N).Residual
	r.Promise = short && r.Residual <= verify.Promise[T](s.a.M, s.a.N).Residual
	return err
}

// backwardError is ‖Aᵀ(b − A·x)‖ / (‖A‖(‖A‖‖x‖ + ‖b‖)), for one random combination of
// the right-hand sides and the same of the solutions.
func (s system[T]) backwardError(matrix int, solutions *qrlib.Batch[T]) float64 {
	weights := gaussianVector(s.b.N)
	b, x := multiply(s.b, matrix, weights), multiply(solutions, matrix, weights)
	residual := multiply(s.a, matrix, x)
	floats.Sub(residual, b)
	gradient := norm(multiplyTransposed(s.a, matrix, residual))
	if gradient == 0 {
		return 0
	}
	image := multiply(s.a, matrix, gaussianVector(s.a.N))
	normA := norm(multiplyTransposed(s.a, matrix, image)) / norm(image) // from below, by a step of the power method
	return gradient / normA / (normA*norm(x) + norm(b))
}

// excess looks at the first solution. Equal columns must have equal coefficients, and
// the solution of a wide system must be no longer than the one that was planted.
func (s system[T]) excess(matrix int, solutions *qrlib.Batch[T]) (share float64) {
	x := firstColumn(solutions, matrix)
	if norm(x) == 0 {
		return 0
	}
	if s.repeated {
		share = math.Abs(x[0]-x[len(x)-1]) / norm(x)
	}
	if s.shortest != nil {
		share = max(share, 1-s.shortest[matrix]/norm(x))
	}
	return share
}

// plantShortest replaces the first right-hand side y by A·x with x = Aᵀy, scaled to
// the length of y. That x lies in the row space, so no solution is shorter.
func (s *system[T]) plantShortest(ctx context.Context) error {
	s.shortest = make([]float64, s.a.Batch)
	return plain.EachMatrix(ctx, s.a.Batch, func(matrix, _ int) {
		y := firstColumn(s.b, matrix)
		x := multiplyTransposed(s.a, matrix, y)
		b, scale := multiply(s.a, matrix, x), 0.0
		if norm(b) > 0 {
			scale = norm(y) / norm(b)
		}
		for i, entry := range b {
			s.b.Set(matrix, i, 0, T(scale*entry))
		}
		s.shortest[matrix] = scale * norm(x)
	})
}

func norm(x []float64) float64 { return floats.Norm(x, 2) }

// gaussianVector is the same on every run.
func gaussianVector(length int) []float64 {
	random, x := rand.New(rand.NewPCG(uint64(length), 0)), make([]float64, length)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

func firstColumn[T qrlib.Float](a *qrlib.Batch[T], matrix int) []float64 {
	column := make([]float64, a.M)
	for i := range column {
		column[i] = float64(a.At(matrix, i, 0))
	}
	return column
}

// multiply is A·x in float64.
func multiply[T qrlib.Float](a *qrlib.Batch[T], matrix int, x []float64) []float64 {
	y := make([]float64, a.M)
	for i := range y {
		var sum float64
		for j, entry := range a.Matrix(matrix)[i*a.N:][:a.N] {
			sum += float64(entry) * x[j]
		}
		y[i] = sum
	}
	return y
}

// multiplyTransposed is Aᵀy in float64.
func multiplyTransposed[T qrlib.Float](a *qrlib.Batch[T], matrix int, y []float64) []float64 {
	x := make([]float64, a.N)
	for i, weight := range y {
		for j, entry := range a.Matrix(matrix)[i*a.N:][:a.N] {
			x[j] += float64(entry) * weight
		}
	}
	return x
}
