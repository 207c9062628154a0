package qrlib_test

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

// printSchedule shows the steps for a 64×48 matrix on the CPU.
func printSchedule(options ...qrlib.Option) {
	s, err := qrlib.Describe[float32]("cpu", qrlib.Shape{Batch: 1, M: 64, N: 48}, options...)
	check(err)
	fmt.Println(s)
}

func ExampleWithDevice() {
	fmt.Println(factorTextbook(qrlib.WithDevice(qrlib.CPU())).Device())
	// Output: cpu
}

func ExampleWithPrecision() {
	f, err := qrlib.Factor(context.Background(), qrlib.NewBatch[float32](1, 64, 48), qrlib.WithPrecision(qrlib.BF16x3))
	check(err)
	fmt.Println(f.Precision())
	// Output: bf16x3
}

func ExampleWithVariant() {
	fmt.Println(factorTextbook(qrlib.WithVariant(qrlib.TwoLevel)).Variant())
	// Output: two-level
}

func ExampleWithTBuilder() {
	printSchedule(qrlib.WithVariant(qrlib.CompactWY), qrlib.WithTBuilder(qrlib.Recurrence))
	// Output:
	// 1×64×48 float32 on CPU: variant compact-wy, precision auto, 6 steps
	// step  kind     method      reflectors  columns  products
	// 0     scale                            0:48
	// 1     panel    reflectors  0:32
	// 2     build-t  recurrence  0:32
	// 3     update   compact     0:32        32:48    fp32
	// 4     panel    reflectors  32:48
	// 5     unscale                          0:48
}

func ExampleWithWidth() {
	printSchedule(qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(40))
	// Output:
	// 1×64×48 float32 on CPU: variant compact-wy, precision auto, 6 steps
	// step  kind     method         reflectors  columns  products
	// 0     scale                               0:48
	// 1     panel    reflectors     0:40
	// 2     build-t  block-inverse  0:40
	// 3     update   compact        0:40        40:48    fp32
	// 4     panel    reflectors     40:48
	// 5     unscale                             0:48
}

func ExampleWithInnerWidth() {
	printSchedule(qrlib.WithVariant(qrlib.TwoLevel), qrlib.WithWidth(48), qrlib.WithInnerWidth(24))
	// Output:
	// 1×64×48 float32 on CPU: variant two-level, precision auto, 6 steps
	// step  kind     method         reflectors  columns  products
	// 0     scale                               0:48
	// 1     panel    reflectors     0:24
	// 2     build-t  block-inverse  0:24
	// 3     update   compact        0:24        24:48    fp32
	// 4     panel    reflectors     24:48
	// 5     unscale                             0:48
}

// The second column is within 1e-9 of the first, so the work stops after one.
func ExampleWithDeflation() {
	a, _ := qrlib.WrapBatch([]float64{3, 3, 4, 4, 0, 1e-9}, 1, 3, 2)
	f, err := qrlib.Factor(context.Background(), a, qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(1), qrlib.WithDeflation(1e-6))
	check(err)
	fmt.Println(f.R())
	// Output:
	// [-5 -5]
	// [ 0  0]
}

func ExampleWithThreads() {
	fmt.Println(factorTextbook(qrlib.WithDevice(qrlib.CPU()), qrlib.WithThreads(1)).R())
	// Output:
	// [-3 -15]
	// [ 0  15]
}

func ExampleWithoutHopper() {
	shape := qrlib.Shape{Batch: 8, M: 512, N: 512}
	_, with := qrlib.Describe[float32]("h100", shape, qrlib.WithVariant(qrlib.ClusterPanel))
	_, without := qrlib.Describe[float32]("h100", shape, qrlib.WithVariant(qrlib.ClusterPanel), qrlib.WithoutHopper())
	fmt.Println(with == nil, without == nil)
	// Output: true false
}

func ExampleAsGPU() {
	shape := qrlib.Shape{Batch: 8, M: 512, N: 512}
	own, err := qrlib.Describe[float32]("h100", shape)
	check(err)
	other, err := qrlib.Describe[float32]("h100", shape, qrlib.AsGPU("t4"))
	check(err)
	fmt.Println(own.Variant, other.Variant)
	// Output: resident-update householder-look-ahead
}

func ExampleWithPivoting() {
	a, _ := qrlib.WrapBatch([]float64{1, 2, 0, 2, 4, 0, 0, 0, 1}, 1, 3, 3)
	f, err := qrlib.Factor(context.Background(), a, qrlib.WithPivoting())
	check(err)
	fmt.Println("order", f.Perm[0], "rank", f.Rank[0])
	// Output: order [1 2 0] rank 2
}

func ExampleWithPositiveDiagonal() {
	fmt.Println(factorTextbook(qrlib.WithPositiveDiagonal()).R())
	// Output:
	// [3 15]
	// [0 15]
}

// The textbook's columns are 45 degrees apart, and the sine of that is 0.707.
func ExampleWithRankTolerance() {
	for _, tolerance := range []float64{0.7, 0.8} {
		fmt.Println(factorTextbook(qrlib.WithPivoting(), qrlib.WithRankTolerance(tolerance)).Rank)
	}
	// Output:
	// [2]
	// [1]
}

// On a GPU, these 4 MiB go through in chunks.
func ExampleWithMemoryLimit() {
	f, err := qrlib.Factor(context.Background(), qrlib.NewBatch[float32](1024, 32, 32), qrlib.WithMemoryLimit(1<<20))
	check(err)
	fmt.Println(f.H.Shape)
	// Output: 1024×32×32
}

func ExampleWithProgress() {
	factorTextbook(qrlib.WithProgress(func(done, total int) { fmt.Println(done, "of", total) }))
	// Output: 1 of 1
}

func ExampleOpenDevice() {
	device, err := qrlib.OpenDevice("cpu") // or "auto", "cuda", "cuda:1"
	check(err)
	fmt.Println(device, device.IsGPU(), device.Ordinal(), device.Name()[:3], device.Reason())
	// Output: cpu false -1 CPU it was asked for
}

func ExampleCPU() {
	fmt.Println(qrlib.CPU(), qrlib.CPU().Libraries()[0].Name)
	// Output: cpu Go
}

func ExampleDevices() {
	fmt.Println(qrlib.Devices()[0]) // any GPUs follow
	// Output: cpu
}

func ExampleVariants() {
	for _, v := range qrlib.Variants() {
		if v.Name == qrlib.SharedPanel {
			fmt.Println(v.Name, v.CPU, v.Sources[0])
		}
	}
	// Output: shared-panel false panels/shared_panel.cu
}

func ExampleKernelSource() {
	text, err := qrlib.KernelSource("lib/reflector.cuh")
	check(err)
	fmt.Printf("%.28s\n", text)
	// Output: // The Householder reflector
}

func ExamplePrecisions() {
	for _, p := range qrlib.Precisions() {
		if p.Products == 3 {
			fmt.Println(p.Name, "keeps", p.Bits, "bits")
		}
	}
	// Output:
	// tf32x3 keeps 22 bits
	// bf16x3 keeps 16 bits
	// fp16x3 keeps 22 bits
}

func ExampleTBuilders() {
	fmt.Println(qrlib.TBuilders())
	// Output: [recurrence substitution doubling block-inverse]
}

func ExampleTargets() {
	fmt.Println(qrlib.Targets())
	// Output:
	// [cpu a100 b200 h100 rtx4090 t4]
}

func ExampleDescribe() {
	s, err := qrlib.Describe[float32]("h100", qrlib.Shape{Batch: 100, M: 64, N: 64}, qrlib.WithVariant(qrlib.SharedPanel), qrlib.WithPrecision(qrlib.TF32))
	check(err)
	fmt.Println(s)
	// Output:
	// 100×64×64 float32 on NVIDIA H100: variant shared-panel, precision tf32, 6 steps
	// step  kind     method         reflectors  columns  products
	// 0     scale                               0:64
	// 1     panel    shared         0:32
	// 2     build-t  block-inverse  0:32
	// 3     update   compact        0:32        32:64    tf32
	// 4     panel    shared         32:64
	// 5     unscale                             0:64
}

// This needs NVRTC, so it has no output to check.
func ExampleCompile() {
	shapes := []qrlib.Shape{{Batch: 640, M: 512, N: 512}}
	check(qrlib.Compile[float32](context.Background(), "h100", shapes))
}
