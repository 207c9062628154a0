package precision_test

import (
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/precision"
)

func ExampleFormat() {
	for _, f := range []precision.Format{precision.TF32, precision.Float16, precision.BFloat16} {
		fmt.Printf("%-8s %d+%-2d bits, epsilon %.1e, normal from %.1e to %.1e\n",
			f, f.ExponentBits(), f.FractionBits(), f.Epsilon(), f.SmallestNormal(), f.Max())
	}
	// Output:
	// tf32     8+10 bits, epsilon 9.8e-04, normal from 1.2e-38 to 3.4e+38
	// float16  5+10 bits, epsilon 9.8e-04, normal from 6.1e-05 to 6.6e+04
	// bfloat16 8+7  bits, epsilon 7.8e-03, normal from 1.2e-38 to 3.4e+38
}

func ExampleFormat_Round() {
	// 2049 lies halfway between two numbers of 11 bits.
	fmt.Println(precision.TF32.Round(2049), precision.Float16.Round(2049))
	fmt.Println(precision.TF32.Round(1e5), precision.Float16.Round(1e5))
	// Output:
	// 2050 2048
	// 100032 +Inf
}

func ExampleFormat_Split() {
	high, low := precision.BFloat16.Split(math.Pi)
	fmt.Println(high, low, high+low)
	// Output: 3.140625 0.0009689331 3.141594
}

func ExampleFormat_Split3() {
	high, middle, low := precision.BFloat16.Split3(math.Pi)
	fmt.Println(high+middle+low == math.Pi)
	// Output: true
}

func ExampleFormat_Bits() {
	fmt.Println(precision.Float32.Bits(math.Pi))
	fmt.Println(precision.BFloat16.Bits(math.Pi))
	fmt.Println(precision.Float16.Bits(math.Pi))
	// Output:
	// 0 10000000 10010010000111111011011
	// 0 10000000 1001001
	// 0 10000 1001001000
}
