package qrlib_test

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

func bestDevice() *qrlib.Device {
	device, err := qrlib.OpenDevice("auto")
	check(err)
	return device
}

// onDevice makes a buffer for one m×n matrix, and fills it if entries are given.
func onDevice(m, n int, entries ...float64) *qrlib.Buffer[float64] {
	buffer, err := qrlib.NewBuffer[float64](bestDevice(), qrlib.Shape{Batch: 1, M: m, N: n})
	check(err)
	if entries != nil {
		check(buffer.Upload(&qrlib.Batch[float64]{Shape: buffer.Shape(), Data: entries}))
	}
	return buffer
}

func printBuffer(buffer *qrlib.Buffer[float64]) {
	batch, err := buffer.Download()
	check(err)
	fmt.Println(batch)
}

func ExampleNewBuffer() {
	a := textbook()
	buffer, err := qrlib.NewBuffer[float64](bestDevice(), a.Shape)
	check(err)
	defer buffer.Close()
	check(buffer.Upload(a))
	clear(a.Data)
	check(buffer.DownloadTo(a))
	fmt.Println(a.Data, buffer.Pointer() != 0)
	// Output: [1 19 2 5 2 8] true
}

func ExampleNewPlan() {
	plan, err := qrlib.NewPlan[float32](qrlib.CPU(), qrlib.Shape{Batch: 10, M: 64, N: 64}, qrlib.WithVariant(qrlib.CompactWY))
	check(err)
	defer plan.Close()
	fmt.Println(plan)
	fmt.Println(plan.Shape(), plan.Schedule().Variant, plan.Steps()[1].Reflectors.Len(), plan.WorkspaceBytes() > 0)
	// Output:
	// 10×64×64 float32 on CPU: variant compact-wy, precision auto, 6 steps
	// step  kind     method         reflectors  columns  products
	// 0     scale                               0:64
	// 1     panel    reflectors     0:32
	// 2     build-t  block-inverse  0:32
	// 3     update   compact        0:32        32:64    fp32
	// 4     panel    reflectors     32:64
	// 5     unscale                             0:64
	// 10×64×64 compact-wy 32 true
}

func ExamplePlan_Run() {
	a, h, tau := onDevice(2, 1, 3, 4), onDevice(2, 1), onDevice(1, 1)
	defer a.Close()
	defer h.Close()
	defer tau.Close()
	plan, err := qrlib.NewPlan[float64](a.Device(), a.Shape())
	check(err)
	defer plan.Close()

	check(plan.Run(context.Background(), a, h, tau))
	printBuffer(h)
	printBuffer(tau)
	// Output:
	// [ -5]
	// [0.5]
	// [1.6]
}

func ExamplePlan_RunQR() {
	a, q, r := onDevice(2, 1, 3, 4), onDevice(2, 1), onDevice(1, 1)
	defer a.Close()
	defer q.Close()
	defer r.Close()
	plan, err := qrlib.NewPlan[float64](a.Device(), a.Shape(), qrlib.WithPositiveDiagonal())
	check(err)
	defer plan.Close()

	check(plan.RunQR(context.Background(), a, q, r))
	printBuffer(q)
	printBuffer(r)
	// Output:
	// [0.6]
	// [0.8]
	// [5]
}

func ExamplePlan_Enqueue() {
	a, tau := onDevice(2, 1, 3, 4), onDevice(1, 1)
	defer a.Close()
	defer tau.Close()
	plan, err := qrlib.NewPlan[float64](a.Device(), a.Shape())
	check(err)
	defer plan.Close()

	if a.Device().IsGPU() { // in place, in the default stream
		check(plan.Enqueue(a.View(), a.View(), tau.View(), 0))
	} else {
		check(plan.Run(context.Background(), a, a, tau))
	}
	fmt.Println(plan.Status()) // waits
	// Output: [ok] <nil>
}

func ExamplePlan_EnqueueQR() {
	a, q, r := onDevice(2, 1, 3, 4), onDevice(2, 1), onDevice(1, 1)
	defer a.Close()
	defer q.Close()
	defer r.Close()
	plan, err := qrlib.NewPlan[float64](a.Device(), a.Shape())
	check(err)
	defer plan.Close()

	if a.Device().IsGPU() {
		check(plan.EnqueueQR(a.View(), q.View(), r.View(), 0))
	} else {
		check(plan.RunQR(context.Background(), a, q, r))
	}
	printBuffer(r) // waits for the default stream
	// Output: [-5]
}

func ExamplePlan_Profile() {
	a := onDevice(3, 2, textbook().Data...)
	defer a.Close()
	plan, err := qrlib.NewPlan[float64](a.Device(), a.Shape(), qrlib.WithVariant(qrlib.CompactWY))
	check(err)
	defer plan.Close()

	profile, err := plan.Profile(context.Background(), a)
	check(err)
	for _, step := range profile.Steps { // printing the profile shows the times too
		fmt.Printf("%s: %.0f flops, %.0f bytes, within the total: %v\n", step.Kind, step.Flops, step.Bytes, step.Time <= profile.Total())
	}
	// Output:
	// scale: 6 flops, 96 bytes, within the total: true
	// panel: 19 flops, 96 bytes, within the total: true
	// unscale: 4 flops, 64 bytes, within the total: true
}

func ExampleNewSolvePlan() {
	a, b, x := onDevice(3, 2, textbook().Data...), onDevice(3, 1, 39, 12, 18), onDevice(2, 1)
	defer a.Close()
	defer b.Close()
	defer x.Close()
	plan, err := qrlib.NewSolvePlan[float64](a.Device(), a.Shape(), 1)
	check(err)
	defer plan.Close()

	report, err := plan.Run(context.Background(), a, b, x)
	check(err)
	printBuffer(x)
	fmt.Println("rank", report.Rank[0])
	// Output:
	// [1]
	// [2]
	// rank 2
}

func ExampleSolvePlan_Enqueue() {
	a, b, x := onDevice(2, 1, 1, 1), onDevice(2, 1, 1, 3), onDevice(1, 1)
	defer a.Close()
	defer b.Close()
	defer x.Close()
	plan, err := qrlib.NewSolvePlan[float64](a.Device(), a.Shape(), 1)
	check(err)
	defer plan.Close()

	if a.Device().IsGPU() {
		err = plan.Enqueue(a.View(), b.View(), x.View(), 0)
	} else {
		_, err = plan.Run(context.Background(), a, b, x)
	}
	check(err)
	report, err := plan.Report() // waits
	check(err)
	fmt.Printf("residual %.3f\n", report.Residual[0][0])
	// Output: residual 1.414
}
