package qrlib_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/qrlab/qrlab/qrlib"
)

// check ends an example that fails.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// textbook is one 3×2 matrix whose factors are round numbers.
func textbook() *qrlib.Batch[float64] {
	a, err := qrlib.WrapBatch([]float64{1, 19, 2, 5, 2, 8}, 1, 3, 2)
	check(err)
	return a
}

func factorTextbook(options ...qrlib.Option) *qrlib.Factorization[float64] {
	f, err := qrlib.Factor(context.Background(), textbook(), options...)
	check(err)
	return f
}

func Example() {
	a := qrlib.NewBatch[float32](1000, 2, 2)
	for i := range a.Batch {
		copy(a.Matrix(i), []float32{3, 1, 4, 2})
	}
	q, r, err := qrlib.QR(context.Background(), a)
	check(err)
	fmt.Printf("%.3f\n%.3f\n", q.Matrix(999), r.Matrix(999))
	// Output:
	// [-0.600 -0.800 -0.800 0.600]
	// [-5.000 -2.200 0.000 0.400]
}

func ExampleNewBatch() {
	a := qrlib.NewBatch[float32](2, 2, 3)
	a.Set(1, 0, 2, 7)
	fmt.Println(a.Shape, a.K(), a.At(1, 0, 2), a.Matrix(1))
	// Output: 2×2×3 2 7 [0 0 7 0 0 0]
}

func ExampleWrapBatch() {
	data := []float64{1, 2, 3, 4}
	a, err := qrlib.WrapBatch(data, 1, 2, 2)
	check(err)
	copied := a.Clone()
	data[0] = -10
	fmt.Printf("%v\n%v\n", a, copied)
	// Output:
	// [-10 2]
	// [  3 4]
	// [1 2]
	// [3 4]
}

func ExampleBatch_Validate() {
	a := qrlib.NewBatch[float32](1, 2, 2)
	a.N = 3
	fmt.Println(a.Validate())
	// Output: bad shape: 1×2×3 needs 6 elements, but the data has 4
}

func ExampleFactor() {
	f, err := qrlib.Factor(context.Background(), textbook())
	check(err)
	fmt.Printf("%v\ntau %v\n", f.H, f.Tau)
	// Output:
	// [ -3      -15]
	// [0.5       15]
	// [0.5 0.333333]
	// tau [1.33333 1.8]
}

func ExampleMatrixError() {
	a, _ := qrlib.WrapBatch([]float64{3, 4, math.NaN(), 1}, 2, 2, 1)
	f, err := qrlib.Factor(context.Background(), a)
	if bad, ok := errors.AsType[*qrlib.MatrixError](err); ok {
		fmt.Println(err, bad.NotFinite)
		fmt.Printf("the other R is %.3g\n", f.R().At(0, 0, 0))
	}
	// Output:
	// NaN or Inf in matrix 1 [1]
	// the other R is -5
}

func ExampleQR() {
	q, r, err := qrlib.QR(context.Background(), textbook())
	check(err)
	fmt.Printf("%v\n\n%v\n", q, r)
	// Output:
	// [-0.333333  0.933333]
	// [-0.666667 -0.333333]
	// [-0.666667 -0.133333]
	//
	// [-3 -15]
	// [ 0  15]
}

func ExampleFactorization_R() {
	fmt.Println(factorTextbook().R())
	// Output:
	// [-3 -15]
	// [ 0  15]
}

func ExampleFactorization_FullR() {
	fmt.Println(factorTextbook().FullR())
	// Output:
	// [-3 -15]
	// [ 0  15]
	// [ 0   0]
}

func ExampleFactorization_Q() {
	q, err := factorTextbook().Q(context.Background())
	check(err)
	fmt.Println(q)
	// Output:
	// [-0.333333  0.933333]
	// [-0.666667 -0.333333]
	// [-0.666667 -0.133333]
}

func ExampleFactorization_FullQ() {
	q, err := factorTextbook().FullQ(context.Background())
	check(err)
	fmt.Println(q)
	// Output:
	// [-0.333333  0.933333 -0.133333]
	// [-0.666667 -0.333333 -0.666667]
	// [-0.666667 -0.133333  0.733333]
}

func ExampleFactorization_ApplyQ() {
	row, _ := qrlib.WrapBatch([]float64{3, 0, 0}, 1, 1, 3)
	product, err := factorTextbook().ApplyQ(context.Background(), qrlib.Right, row)
	check(err)
	fmt.Println(product)
	// Output:
	// [-1 2.8 -0.4]
}

func ExampleFactorization_ApplyQT() {
	column, _ := qrlib.WrapBatch([]float64{6, 3, 9}, 1, 3, 1)
	product, err := factorTextbook().ApplyQT(context.Background(), qrlib.Left, column)
	check(err)
	fmt.Println(product)
	// Output:
	// [-10]
	// [3.4]
	// [3.8]
}

func ExampleFactorization_Solve() {
	b, _ := qrlib.WrapBatch([]float64{39, 12, 18}, 1, 3, 1)
	solution, err := factorTextbook().Solve(context.Background(), b)
	check(err)
	fmt.Println(solution.X)
	// Output:
	// [1]
	// [2]
}

// Fit a line to four points.
func ExampleLeastSquares() {
	a, _ := qrlib.WrapBatch([]float64{1, 1, 1, 2, 1, 3, 1, 4}, 1, 4, 2)
	b, _ := qrlib.WrapBatch([]float64{6, 5, 7, 10}, 1, 4, 1)
	s, err := qrlib.LeastSquares(context.Background(), a, b)
	check(err)
	fmt.Printf("y = %.2f + %.2f·x, residual %.3f, rank %d, condition %.1f\n", s.X.Data[0], s.X.Data[1], s.Residual[0][0], s.Rank[0], s.Condition[0])
	// Output:
	// y = 3.50 + 1.40·x, residual 2.049, rank 2, condition 4.7
}

func ExampleLeastSquares_rankDeficient() {
	a, _ := qrlib.WrapBatch([]float64{1, 1, 2, 2}, 1, 2, 2)
	b, _ := qrlib.WrapBatch([]float64{2, 4}, 1, 2, 1)
	s, err := qrlib.LeastSquares(context.Background(), a, b)
	check(err)
	fmt.Printf("%.3f\n%v\n", s.X.Data, s.Warnings[0])
	// Output:
	// [1.000 1.000]
	// matrix 0: rank 1 of 2 in float64; this is the solution of minimum norm (for a unique one, drop dependent columns or add a ridge)
}

func ExampleFactorMixed() {
	layers := []*qrlib.Batch[float64]{textbook(), qrlib.NewBatch[float64](4, 8, 8), textbook()}
	factors, err := qrlib.FactorMixed(context.Background(), layers)
	check(err)
	for _, f := range factors {
		fmt.Println(f.R().Shape)
	}
	// Output:
	// 1×2×2
	// 4×8×8
	// 1×2×2
}

func ExampleQRMixed() {
	layers := []*qrlib.Batch[float32]{qrlib.NewBatch[float32](1, 30, 10), qrlib.NewBatch[float32](2, 5, 20)}
	q, r, err := qrlib.QRMixed(context.Background(), layers)
	check(err)
	for i := range layers {
		fmt.Println(q[i].Shape, r[i].Shape)
	}
	// Output:
	// 1×30×10 1×10×10
	// 2×5×5 2×5×20
}

func ExampleReleaseMemory() {
	f := factorTextbook()
	qrlib.ReleaseMemory() // results are in host memory, and stay valid
	fmt.Println(f.R())
	// Output:
	// [-3 -15]
	// [ 0  15]
}
