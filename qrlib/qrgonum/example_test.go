package qrgonum_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/qrgonum"
)

func ExampleQR() {
	_, r, err := qrgonum.QR(context.Background(), mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Formatted(r))
	// Output:
	// ⎡-4.123  -5.336  -6.548⎤
	// ⎣ 0.000  -0.728  -1.455⎦
}

func ExampleLeastSquares() {
	a, b := mat.NewDense(3, 2, []float64{1, 0, 1, 1, 1, 2}), mat.NewVecDense(3, []float64{1, 3, 4})
	x, report, err := qrgonum.LeastSquares(context.Background(), a, b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.3f + %.3f·x, rank %d, residual %.3f\n", x.At(0, 0), x.At(1, 0), report.Rank[0], report.Residual[0][0])
	// Output: y = 1.167 + 1.500·x, rank 2, residual 0.408
}

func ExampleFromMatrices() {
	a := mat.NewDense(2, 2, []float64{3, 1, 4, 2})
	batch, err := qrgonum.FromMatrices[float32](a, a.T())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(batch.Shape, batch.Data)
	// Output: 2×2×2 [3 1 4 2 3 4 1 2]
}

func ExampleToDense() {
	batch, err := qrlib.WrapBatch([]float32{3, 1, 4, 2, 1, 0, 0, 5}, 2, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	matrices, err := qrgonum.ToDense(batch)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %.0f\n", mat.Det(matrices[0]), mat.Det(matrices[1]))
	// Output: 2 5
}
