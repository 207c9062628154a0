package qrlib_test

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

// Subspace iteration finds the largest eigenvalues of a symmetric A: it multiplies a basis
// by A and makes it orthonormal again. Nothing leaves the device inside the loop.
func Example_subspaceIteration() {
	ctx := context.Background()
	a := onDevice(4, 4, // its eigenvalues are 8, 4, 2 and 1
		3.75, 1.25, 2.25, 0.75,
		1.25, 3.75, 0.75, 2.25,
		2.25, 0.75, 3.75, 1.25,
		0.75, 2.25, 1.25, 3.75)
	defer a.Close()
	q, z, r := onDevice(4, 2, 1, 0, 0, 1, 0, 0, 0, 0), onDevice(4, 2), onDevice(2, 2)
	defer q.Close()
	defer z.Close()
	defer r.Close()
	multiply, err := qrlib.NewMultiplyPlan[float64](a.Device(), qrlib.NoTrans, qrlib.NoTrans, a.Shape(), q.Shape())
	check(err)
	defer multiply.Close()
	factor, err := qrlib.NewPlan[float64](a.Device(), z.Shape(), qrlib.WithPositiveDiagonal())
	check(err)
	defer factor.Close()

	for range 30 { // Z = A·Q, and then Q·R = Z
		if a.Device().IsGPU() { // queued in the default stream, without waiting
			check(multiply.Enqueue(a.View(), q.View(), z.View(), 0))
			check(factor.EnqueueQR(z.View(), q.View(), r.View(), 0))
		} else {
			check(multiply.Run(ctx, a, q, z))
			check(factor.RunQR(ctx, z, q, r))
		}
	}

	fmt.Println(factor.Status())
	triangle, err := r.Download()
	check(err)
	fmt.Printf("%.6f %.6f\n", triangle.At(0, 0, 0), triangle.At(0, 1, 1))
	// Output:
	// [ok] <nil>
	// 8.000000 4.000000
}

func ExampleMultiply() {
	a := textbook()
	gram, err := qrlib.Multiply(context.Background(), qrlib.Trans, qrlib.NoTrans, a, a)
	check(err)
	fmt.Println(gram)
	// Output:
	// [ 9  45]
	// [45 450]
}

func ExampleSolveTriangular() {
	// A·R⁻¹ is Q. R is read from the top of H.
	f := factorTextbook()
	q, err := qrlib.SolveTriangular(context.Background(), qrlib.Right, qrlib.NoTrans, f.H, textbook())
	check(err)
	fmt.Printf("%.3f\n", q.Data)
	// Output: [-0.333 0.933 -0.667 -0.333 -0.667 -0.133]
}

func ExampleNewMultiplyPlan() {
	a, x := onDevice(2, 1, 3, 4), onDevice(2, 2)
	defer a.Close()
	defer x.Close()
	plan, err := qrlib.NewMultiplyPlan[float64](a.Device(), qrlib.NoTrans, qrlib.Trans, a.Shape(), a.Shape())
	check(err)
	defer plan.Close()

	check(plan.Run(context.Background(), a, a, x))
	printBuffer(x)
	// Output:
	// [ 9 12]
	// [12 16]
}

func ExampleNewTriangularPlan() {
	r, b := onDevice(2, 2, 2, 1, 0, 4), onDevice(2, 1, 4, 8)
	defer r.Close()
	defer b.Close()
	plan, err := qrlib.NewTriangularPlan[float64](r.Device(), qrlib.Left, qrlib.NoTrans, r.Shape(), b.Shape())
	check(err)
	defer plan.Close()

	check(plan.Run(context.Background(), r, b, b)) // in place
	printBuffer(b)
	// Output:
	// [1]
	// [2]
}

func ExampleNewApplyQPlan() {
	ctx := context.Background()
	h, tau, c := onDevice(2, 1, 3, 4), onDevice(1, 1), onDevice(2, 1, 7, 1)
	defer h.Close()
	defer tau.Close()
	defer c.Close()
	factor, err := qrlib.NewPlan[float64](h.Device(), h.Shape())
	check(err)
	defer factor.Close()
	apply, err := qrlib.NewApplyQPlan[float64](h.Device(), qrlib.Left, qrlib.Trans, h.Shape(), c.Shape())
	check(err)
	defer apply.Close()

	check(factor.Run(ctx, h, h, tau))
	check(apply.Run(ctx, h, tau, c, c)) // C = QᵀC
	printBuffer(c)
	// Output:
	// [-5]
	// [-5]
}
