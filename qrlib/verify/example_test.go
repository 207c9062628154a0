package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleCheck() {
	ctx := context.Background()
	a := must(matgen.Generate[float32](qrlib.Shape{Batch: 3, M: 50, N: 20}, matgen.Spec{Cond: 12}))
	f := must(qrlib.Factor(ctx, a))
	report := must(verify.Check(ctx, a, f.H, f.Tau))
	fmt.Println(report.Gate(), report.Promise())

	// The last column is so small that only the column residual sees its ruin.
	for i := range a.N {
		f.H.Set(1, i, a.N-1, 0)
	}
	report = must(verify.Check(ctx, a, f.H, f.Tau))
	fmt.Printf("%v %v %.2f\n", report.Gate(), report.Promise(), report.Matrices[1].ColumnResidual)
	// Output:
	// true true
	// true false 1.00
}

func ExampleCheckQR() {
	a := must(qrlib.WrapBatch([]float64{3, 1, 4, 2}, 1, 2, 2))
	identity := must(qrlib.WrapBatch([]float64{1, 0, 0, 1}, 1, 2, 2))
	// I·A is A, but A is not triangular.
	fmt.Println(must(verify.CheckQR(context.Background(), a, identity, a)))
	// Output: residual 1.1, column residual 1.6, orthogonality 0: fails the gate
}

func ExampleDifference() {
	a := must(qrlib.WrapBatch([]float64{3, 1, 4, 2}, 1, 2, 2))
	// With H = A and tau = 0, the entry under the diagonal is left over.
	d := must(verify.Difference(context.Background(), a, a, qrlib.NewBatch[float64](1, 1, 2)))
	fmt.Println(d.At(0, 1, 0))
	// Output: -4
}

func ExampleCheckBuffers() {
	ctx, device, shape := context.Background(), must(qrlib.OpenDevice("auto")), qrlib.Shape{Batch: 8, M: 32, N: 32}
	a, h := must(qrlib.NewBuffer[float32](device, shape)), must(qrlib.NewBuffer[float32](device, shape))
	tau := must(qrlib.NewBuffer[float32](device, qrlib.Shape{Batch: 8, M: 1, N: 32}))
	plan := must(qrlib.NewPlan[float32](device, shape))
	defer a.Close()
	defer h.Close()
	defer tau.Close()
	defer plan.Close()
	fmt.Println(matgen.Fill(ctx, a, matgen.Spec{Family: matgen.Mixed}), plan.Run(ctx, a, h, tau))
	fmt.Println(must(verify.CheckBuffers(ctx, a, h, tau)).Promise())
	// Output:
	// <nil> <nil>
	// true
}

func ExampleGate() {
	fmt.Println(verify.Gate[float32](512, 512))
	fmt.Println(verify.Promise[float32](512, 512))
	// Output:
	// residual 0.0012, column residual +Inf, orthogonality 0.0061
	// residual 1e-05, column residual 1e-05, orthogonality 0.00012
}

func ExampleGrid_Run() {
	results := must(verify.Grid{Filter: "33x33 ones batch=3"}.Run(context.Background()))
	for _, s := range verify.Summarize(results) {
		fmt.Printf("%d×%d in %s: %d cases, %d failed\n", s.M, s.N, s.Precision, s.Cases, s.Failed)
	}
	// Output: 33×33 in auto: 7 cases, 0 failed
}

func ExampleCheckQRBuffers() {
	ctx, device := context.Background(), must(qrlib.OpenDevice("auto"))
	identity := must(qrlib.NewBuffer[float32](device, qrlib.Shape{Batch: 2, M: 4, N: 4}))
	defer identity.Close()
	if err := matgen.Fill(ctx, identity, matgen.Spec{Family: matgen.Identity}); err != nil {
		log.Print(err)
		return
	}
	fmt.Println(must(verify.CheckQRBuffers(ctx, identity, identity, identity)))
	// Output: residual 0, column residual 0, orthogonality 0: keeps auto's promise
}

func ExampleBound() {
	errors := verify.Errors{Residual: 2e-3, ColumnResidual: 2e-3, Orthogonality: 1e-5}
	for _, precision := range []qrlib.Precision{qrlib.Auto, qrlib.Fast} {
		fmt.Println(precision, errors.Within(verify.Bound[float32](precision, 1024, 1024)))
	}
	// Output:
	// auto false
	// fast true
}
