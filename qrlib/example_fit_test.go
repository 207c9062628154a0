package qrlib_test

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

// lineThrough is a model of a straight line through four points, at the times 0 to 3.
func lineThrough(values ...float64) qrlib.Model[float64] {
	a, err := qrlib.WrapBatch([]float64{1, 0, 1, 1, 1, 2, 1, 3}, 1, 4, 2)
	check(err)
	b, err := qrlib.WrapBatch(values, len(values)/4, 4, 1)
	check(err)
	return qrlib.Model[float64]{A: a, B: b}
}

func ExampleFit() {
	r, err := qrlib.Fit(context.Background(), lineThrough(1, 3, 2, 5))
	check(err)
	fmt.Printf("%.3f ± %.3f\n", r.X.Data, r.StandardErrors.Data)
	fmt.Printf("σ = %.3f on %g degrees of freedom\n", r.Sigma[0][0], r.DegreesOfFreedom[0])
	// Output:
	// [1.100 1.100] ± [0.972 0.520]
	// σ = 1.162 on 2 degrees of freedom
}

// A weight of zero leaves a row out.
func ExampleFit_weights() {
	model := lineThrough(1, 3, 99, 7)
	model.Weights = &qrlib.Batch[float64]{Shape: model.B.Shape, Data: []float64{1, 4, 0, 1}}
	r, err := qrlib.Fit(context.Background(), model)
	check(err)
	fmt.Printf("%.3f\n", r.X.Data)
	// Output: [1.000 2.000]
}

// The ridge shrinks the slope, and leaves the intercept free.
func ExampleFit_ridge() {
	model := lineThrough(1, 3, 5, 7)
	model.Ridge, model.Unpenalized = 5, []int{0}
	r, err := qrlib.Fit(context.Background(), model)
	check(err)
	fmt.Printf("%.3f\n", r.X.Data)
	// Output: [2.500 1.000]
}

func ExampleRegression_Covariance() {
	ctx := context.Background()
	r, err := qrlib.Fit(ctx, lineThrough(1, 3, 2, 5))
	check(err)
	covariance, err := r.Covariance(ctx, 0)
	check(err)
	fmt.Printf("%.3f\n", covariance.Data)
	// Output: [0.945 -0.405 -0.405 0.270]
}

// One A serves every B, and is factored once.
func ExampleLeastSquares_broadcast() {
	lines := lineThrough(1, 3, 5, 7, 9, 8, 7, 6)
	s, err := qrlib.LeastSquares(context.Background(), lines.A, lines.B)
	check(err)
	fmt.Printf("%v: %.3f %.3f\n", s.X.Shape, s.X.Matrix(0), s.X.Matrix(1))
	// Output: 2×2×1: [1.000 2.000] [9.000 -1.000]
}

func ExampleColumnSpace() {
	a, err := qrlib.WrapBatch([]float64{3, 6, 4, 8}, 1, 2, 2)
	check(err)
	basis, err := qrlib.ColumnSpace(context.Background(), a)
	check(err)
	fmt.Printf("%v %.3f\n", basis.Dimension, basis.Vectors.Data)
	// Output: [1] [-0.600 -0.800]
}

func ExampleNullSpace() {
	a, err := qrlib.WrapBatch([]float64{3, 4, 6, 8}, 1, 2, 2)
	check(err)
	basis, err := qrlib.NullSpace(context.Background(), a)
	check(err)
	fmt.Printf("%v %.3f\n", basis.Dimension, basis.Vectors.Data)
	// Output: [1] [-0.800 0.600]
}
