package qrlib_test

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
)

func ExamplePrecisionPair() {
	pair := qrlib.PrecisionPair(qrlib.TF32, qrlib.FP16)
	s, err := qrlib.Describe[float32]("h100", qrlib.Shape{Batch: 640, M: 512, N: 512}, qrlib.WithPrecision(pair))
	check(err)
	fmt.Println(s.Precision)
	// Output: tf32:fp16
}

func ExampleParsePrecision() {
	pair, err := qrlib.ParsePrecision("tf32:fp32")
	check(err)
	project, apply := pair.Modes()
	fmt.Printf("VᵀC in %s, V·W in %s\n", project, apply)
	// Output: VᵀC in tf32, V·W in fp32
}
