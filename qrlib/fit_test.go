package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
)

// textbookFit is one system's results by the normal equations, in float64.
type textbookFit struct {
	x, errors, covariance, residuals []float64 // the covariance is for the last right-hand side
	freedom                          float64
}

func fitByTextbook[T qrlib.Float](t *testing.T, model qrlib.Model[T], matrix, rank int) (fit textbookFit) {
	t.Helper()
	of := func(b *qrlib.Batch[T]) *mat.Dense { return denseOf(b, min(matrix, b.Batch-1)) }
	a, b := of(model.A), of(model.B)
	m, n := a.Dims()
	if model.Weights != nil {
		weights := of(model.Weights)
		weigh := func(i, _ int, x float64) float64 { return math.Sqrt(weights.At(i, 0)) * x }
		a.Apply(weigh, a)
		b.Apply(weigh, b)
		fit.freedom = float64(len(slices.DeleteFunc(slices.Clone(weights.RawMatrix().Data), func(w float64) bool { return w == 0 })) - m)
	}
	var normal, gain, x, rest, misfit, unscaled mat.Dense
	normal.Mul(a.T(), a)
	for j := range n {
		if !slices.Contains(model.Unpenalized, j) {
			normal.Set(j, j, normal.At(j, j)+model.Ridge)
		}
	}
	var svd mat.SVD
	if !svd.Factorize(&normal, mat.SVDThin) {
		t.Fatal("the SVD failed")
	}
	svd.SolveTo(&gain, a.T(), rank)
	x.Mul(&gain, b)
	rest.Mul(a, &gain)
	rest.Sub(denseOf(identity[float64](1, m), 0), &rest)
	misfit.Mul(&rest, b)
	unscaled.Mul(&gain, gain.T())

	fit.freedom += math.Pow(rest.Norm(2), 2)
	fit.x, fit.errors = x.RawMatrix().Data, make([]float64, n*model.B.N)
	for p := range model.B.N {
		residual := mat.Norm(misfit.ColView(p), 2)
		var covariance mat.Dense
		covariance.Scale(residual*residual/fit.freedom, &unscaled)
		for j := range n {
			fit.errors[j*model.B.N+p] = math.Sqrt(covariance.At(j, j))
		}
		fit.residuals, fit.covariance = append(fit.residuals, residual), covariance.RawMatrix().Data
	}
	return fit
}

func TestFitAgreesWithTheNormalEquations(t *testing.T) {
	inBothTypes(t, fitAgrees[float32], fitAgrees[float64])
}

func fitAgrees[T qrlib.Float](t *testing.T, p place) {
	const count, m, n, rhs = 3, 20, 4, 2
	design, responses := gaussian[T](t, shapeOf(count, m, n), 1), gaussian[T](t, shapeOf(count, m, rhs), 2)
	weights := rearranged(count, m, 1, func(matrix, i, _ int) T { return T((i + matrix) % (4 + matrix)) })
	for name, c := range map[string]struct {
		qrlib.Model[T]
		rank int
	}{
		"plain":             {qrlib.Model[T]{A: design, B: responses}, n},
		"weights":           {qrlib.Model[T]{A: design, B: responses, Weights: weights}, n},
		"ridge":             {qrlib.Model[T]{A: design, B: responses, Ridge: 7}, n},
		"a huge ridge":      {qrlib.Model[T]{A: design, B: responses, Ridge: 1e12}, n},
		"weights and ridge": {qrlib.Model[T]{A: design, B: responses, Weights: weights, Ridge: 7, Unpenalized: []int{0, 2}}, n},
		"one A":             {qrlib.Model[T]{A: first(design, 1), B: responses, Weights: first(weights, 1), Ridge: 2}, n},
		"one B":             {qrlib.Model[T]{A: design, B: first(responses, 1), Ridge: 2}, n},
		"many weights":      {qrlib.Model[T]{A: first(design, 1), B: first(responses, 1), Weights: weights}, n},
		"low rank":          {qrlib.Model[T]{A: ofRank[T](t, design.Shape, 2), B: responses, Weights: weights}, 2},
		"wide, with ridge":  {qrlib.Model[T]{A: gaussian[T](t, shapeOf(count, m, 30), 3), B: responses, Ridge: 5}, 30},
	} {
		parallel(t, name, func(t *testing.T) {
			got := must(qrlib.Fit(t.Context(), c.Model, p.with()...))(t)
			covariance, tolerance := must(got.Covariance(t.Context(), rhs-1))(t), 200*epsilon[T]()
			for matrix := range count {
				want, label := fitByTextbook(t, c.Model, matrix, c.rank), fmt.Sprintf("matrix %d: ", matrix)
				near(t, label+"x", got.X.Matrix(matrix), want.x, tolerance)
				near(t, label+"residuals", got.Residual[matrix], want.residuals, tolerance)
				near(t, label+"degrees of freedom", got.DegreesOfFreedom[matrix:matrix+1], []float64{want.freedom}, tolerance)
				near(t, label+"σ", got.Sigma[matrix][:1], []float64{want.residuals[0] / math.Sqrt(want.freedom)}, tolerance)
				near(t, label+"standard errors", got.StandardErrors.Matrix(matrix), want.errors, tolerance)
				near(t, label+"covariance", covariance.Matrix(matrix), want.covariance, tolerance)
				if got.Rank[matrix] != c.rank {
					t.Errorf("%srank %d, want %d", label, got.Rank[matrix], c.rank)
				}
			}
		})
	}
}

func TestStandardErrorsFollowTheUnits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		a, b := gaussian[float32](t, shapeOf(1, 20, 4), 1), gaussian[float32](t, shapeOf(1, 20, 1), 2)
		want := must(qrlib.Fit(t.Context(), qrlib.Model[float32]{A: a, B: b}, p.with()...))(t)
		units := []float32{1e-25, 1e-22, 1e-24, 1e-19}
		a = rearranged(1, 20, 4, func(_, i, j int) float32 { return a.At(0, i, j) * units[j] })
		b = rearranged(1, 20, 1, func(_, i, _ int) float32 { return b.At(0, i, 0) * 1e-22 })
		got := must(qrlib.Fit(t.Context(), qrlib.Model[float32]{A: a, B: b}, p.with()...))(t)
		covariance := must(got.Covariance(t.Context(), 0))(t)
		for j, unit := range units {
			expected := float64(want.StandardErrors.Data[j]) * 1e-22 / float64(unit)
			near(t, "a standard error", got.StandardErrors.Data[j:j+1], []float64{expected}, 1e-5)
			near(t, "a variance", []float32{covariance.At(0, j, j)}, []float64{expected * expected}, 1e-5)
		}
	})
}

func TestFitOfBadAndDegenerateSystems(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		nan := float32(math.NaN())
		// The means of: two values and a missing one; one value; NaN; values that the weights make too large; nothing.
		model := qrlib.Model[float32]{
			A:       matrices[float32](3, 1, 1, 1, 1),
			B:       matrices(3, 1, 1, nan, 3, 5, 0, 0, 1, nan, 3, 1e30, 1e30, 1e30, 1, 2, 3),
			Weights: matrices[float32](3, 1, 1, 0, 1, 1, 0, 0, 1, 1, 1, 1e30, 1, 1, 0, 0, 0),
		}
		r, err := qrlib.Fit(t.Context(), model, p.with()...)
		if bad, ok := errors.AsType[*qrlib.MatrixError](err); !ok || !slices.Equal(bad.NotFinite, []int{2}) || !slices.Equal(bad.Overflow, []int{3}) {
			t.Fatalf("the error is %v", err)
		}
		got := fmt.Sprintf("%.4g %.4g %.4g %v", r.X.Data, r.StandardErrors.Data, must(r.Covariance(t.Context(), 0))(t).Data, r.DegreesOfFreedom)
		if want := "[2 5 NaN NaN 0] [1 NaN NaN NaN NaN] [1 NaN NaN NaN NaN] [1 0 NaN NaN 0]"; got != want {
			t.Errorf("x, its errors, the variances and the degrees of freedom are\n%s, want\n%s", got, want)
		}
		for _, shape := range []qrlib.Shape{{Batch: 0, M: 3, N: 2}, {Batch: 2, M: 0, N: 2}, {Batch: 2, M: 3, N: 0}} {
			empty := qrlib.Model[float32]{A: gaussian[float32](t, shape, 1), B: gaussian[float32](t, shapeOf(1, shape.M, 1), 2), Ridge: 1}
			r := must(qrlib.Fit(t.Context(), empty, p.with()...))(t)
			if covariance := must(r.Covariance(t.Context(), 0))(t); covariance.Shape != shapeOf(shape.Batch, shape.N, shape.N) {
				t.Errorf("the covariance for %v is %v", shape, covariance.Shape)
			}
		}
	})
}

func TestFitRefusals(t *testing.T) {
	t.Parallel()
	a, b := gaussian[float32](t, shapeOf(2, 3, 2), 1), gaussian[float32](t, shapeOf(2, 3, 1), 2)
	type model = qrlib.Model[float32]
	for cause, c := range map[string]struct {
		model
		kind error
	}{
		"A: bad shape: the batch is nil":          {model{B: b}, qrlib.ErrShape},
		"right-hand sides":                        {model{A: a}, qrlib.ErrShape},
		"as many rows":                            {model{A: a, B: transposed(b)}, qrlib.ErrShape},
		"must be 3×1":                             {model{A: a, B: b, Weights: transposed(b)}, qrlib.ErrShape},
		"one for each, not 3×3×1":                 {model{A: a, B: b, Weights: qrlib.NewBatch[float32](3, 3, 1)}, qrlib.ErrShape},
		"row 2 of matrix 1 has the weight -1":     {model{A: a, B: b, Weights: matrices[float32](3, 1, 1, 1, 1, 1, 1, -1)}, qrlib.ErrWeights},
		"row 0 of matrix 0 has the weight NaN":    {model{A: a, B: b, Weights: matrices(3, 1, float32(math.NaN()), 1, 1)}, qrlib.ErrWeights},
		"the ridge is -1":                         {model{A: a, B: b, Ridge: -1}, qrlib.ErrOption},
		"the ridge is 1e+90":                      {model{A: a, B: b, Ridge: 1e90}, qrlib.ErrOption},
		"column 2 is unpenalized, but A has 2, c": {model{A: a, B: b, Unpenalized: []int{2}}, qrlib.ErrOption},
	} {
		refused(t, errorOf(qrlib.Fit(t.Context(), c.model, qrlib.WithDevice(qrlib.CPU()))), c.kind, cause)
	}
	r := must(qrlib.Fit(t.Context(), model{A: a, B: b}, qrlib.WithDevice(qrlib.CPU())))(t)
	refused(t, errorOf(r.Covariance(t.Context(), 1)), qrlib.ErrShape, "no right-hand side 1")
	refused(t, errorOf(new(qrlib.Regression[float32]).Covariance(t.Context(), 0)), qrlib.ErrShape, "Fit")
}
