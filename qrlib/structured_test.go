package qrlib_test

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// The roundings of a triangle of ones all go one way. With sums in runs of 128
// terms, its column residual is outside the promise from about 450 rows on.
func TestLargeTriangleOfOnesKeepsThePromiseOnTheCPU(t *testing.T) {
	t.Parallel()
	a := must(matgen.Generate[float32](shapeOf(1, 640, 640), matgen.Spec{Family: matgen.LowerOnes}))(t)
	for _, path := range cpu.Paths() {
		for _, variant := range []qrlib.Variant{qrlib.AutoVariant, qrlib.Recursive} {
			options := place{qrlib.CPU(), path}.with(qrlib.WithVariant(variant))
			f := must(qrlib.Factor(t.Context(), a, options...))(t)
			if report := must(verify.Check(t.Context(), a, f.H, f.Tau))(t); !report.Promise() {
				t.Errorf("%s, %s: %v", path, variant, report)
			}
		}
	}
}
