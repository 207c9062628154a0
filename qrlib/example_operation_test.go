package qrlib_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qrlab/qrlab/qrlib"
)

func ExampleDescribeOperation() {
	s, err := qrlib.DescribeOperation[float32]("a100", qrlib.OpFormQ, qrlib.Shape{Batch: 200, M: 512, N: 128}, 128)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s)
	// Output:
	// 200×512×128 float32 on NVIDIA A100: form-q, 4 steps
	// step  kind   target  reflectors  next    columns  products
	// 0     pack   q       0:128                        fp16x3
	// 1     sweep  q                   64:128  64:128   fp16x3
	// 2     sweep  q       64:128      0:64    0:128    fp16x3
	// 3     sweep  q       0:64                0:128    fp16x3
}

func ExampleWithRelativeRank() {
	// The second column is what is left of sin(π) and sin(2π): nothing but rounding error.
	a, _ := qrlib.WrapBatch([]float64{1, 1.2e-16, 1, -2.4e-16}, 1, 2, 2)
	b, _ := qrlib.WrapBatch([]float64{1, 3}, 1, 2, 1)
	s, err := qrlib.LeastSquares(context.Background(), a, b, qrlib.WithRelativeRank())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rank %d, columns %v, x[0] = %.3f\n", s.Rank[0], s.Independent[0], s.X.Data[0])
	// Output: rank 1, columns [0], x[0] = 2.000
}

func ExampleOperations() {
	fmt.Println(qrlib.Operations()[:4])
	// Output: [factor qr pivot solve]
}

// onCPU puts a batch of zeros in a buffer.
func onCPU(batch, m, n int) *qrlib.Buffer[float32] {
	buffer, err := qrlib.NewBuffer[float32](qrlib.CPU(), qrlib.Shape{Batch: batch, M: m, N: n})
	if err == nil {
		err = buffer.Upload(qrlib.NewBatch[float32](batch, m, n))
	}
	if err != nil {
		log.Fatal(err)
	}
	return buffer
}

func printKinds(profile *qrlib.Profile, err error) {
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range profile.Steps {
		fmt.Println(step.Kind) // and step.Time
	}
}

func ExampleProfileOperation() {
	a := onCPU(10, 8, 4)
	defer a.Close()
	printKinds(qrlib.ProfileOperation(context.Background(), qrlib.OpPivot, []*qrlib.Buffer[float32]{a}))
	// Output:
	// equilibrate
	// panel
	// pivot
}

func ExamplePlan_ProfileQR() {
	a := onCPU(10, 8, 4)
	defer a.Close()
	plan, err := qrlib.NewPlan[float32](a.Device(), a.Shape())
	if err != nil {
		log.Fatal(err)
	}
	defer plan.Close()
	printKinds(plan.ProfileQR(context.Background(), a))
	// Output:
	// panel
	// copy-r
	// identity
	// reflect
}

func ExampleSolvePlan_Profile() {
	a, b := onCPU(10, 8, 4), onCPU(10, 8, 1)
	defer a.Close()
	defer b.Close()
	plan, err := qrlib.NewSolvePlan[float32](a.Device(), a.Shape(), 1)
	if err != nil {
		log.Fatal(err)
	}
	defer plan.Close()
	printKinds(plan.Profile(context.Background(), a, b))
	// Output:
	// equilibrate
	// panel
	// copy
	// reflect
	// solve
}
