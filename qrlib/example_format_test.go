package qrlib_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
)

// Package fmt calls b.Format(state, verb).
func ExampleBatch_Format() {
	b, _ := qrlib.WrapBatch([]float64{1.0 / 3, -20, 0, 1e-3}, 1, 2, 2)
	fmt.Printf("%v\n%.2f\n", b, b)
	// Output:
	// [0.333333   -20]
	// [       0 0.001]
	// [0.33 -20.00]
	// [0.00   0.00]
}

func ExampleBatch_String_large() {
	fmt.Println(qrlib.NewBatch[float32](1, 2, 500))
	// Output:
	// [0 0 0 … 0 0 0]
	// [0 0 0 … 0 0 0]
	// 1×2×500 float32
}

func ExampleBatch_HTML() {
	page := qrlib.NewBatch[float32](2, 3, 4).HTML()
	fmt.Println(strings.Count(page, "<table"), "tables,", strings.Count(page, "<td"), "cells")
	// Output: 2 tables, 24 cells
}

func ExampleFactorization_String() {
	a, _ := qrlib.WrapBatch([]float64{1, 3, 2, 4}, 1, 2, 2)
	f, _ := qrlib.Factor(context.Background(), a, qrlib.WithPivoting())
	heading, rest, _ := strings.Cut(f.String(), "\n")
	heading, _, _ = strings.Cut(heading, " on ") // the device and the variant follow
	fmt.Println(heading + "\n" + rest)
	// Output:
	// QR of 1×2×2 float64
	// R
	// [-5 -2.2]
	// [ 0  0.4]
	// matrix  rank  columns
	// 0       2     1, 0
}

func ExampleSolution_String() {
	a, _ := qrlib.WrapBatch([]float64{1, 1, 1, 1}, 1, 2, 2)
	b, _ := qrlib.WrapBatch([]float64{1, 3}, 1, 2, 1)
	solution, _ := qrlib.LeastSquares(context.Background(), a, b)
	fmt.Println(solution)
	// Output:
	// X
	// [1]
	// [1]
	// matrix  rank  condition  residual
	// 0       1     1          1.41
	// warning: matrix 0: rank 1 of 2 in float64; this is the solution of minimum norm (for a unique one, drop dependent columns or add a ridge)
}
