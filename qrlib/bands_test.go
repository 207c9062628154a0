package qrlib_test

import (
	"math"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// bandResidual is the residual of a dense 512×512 matrix with 128-wide panels.
func bandResidual(t *testing.T, p place, mode qrlib.Precision) float64 {
	t.Helper()
	a := gaussian[float32](t, shapeOf(1, 512, 512), 1)
	f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(128), qrlib.WithPrecision(mode))...))(t)
	return must(verify.Check(t.Context(), a, f.H, f.Tau))(t).Residual
}

// A rough mode that is too exact is not doing what its name says, so those
// bands have a lower end too.
func TestEachModeErrsWithinItsBand(t *testing.T) {
	bands := map[qrlib.Precision]struct{ low, high float64 }{
		qrlib.FP32: {0, 6e-6}, qrlib.FP16x3: {0, 4e-6}, qrlib.TF32x3: {0, 6e-6}, qrlib.BF16x9: {0, 6e-6},
		qrlib.TF32: {1e-4, 1.4e-3}, qrlib.FP16: {1e-4, 1.4e-3}, qrlib.BF16x3: {6e-6, 2e-5},
	}
	onEachDevice(t, func(t *testing.T, p place) {
		for mode, band := range bands {
			parallel(t, string(mode), func(t *testing.T) {
				residual := bandResidual(t, p, mode)
				t.Logf("residual %.2e", residual)
				if !(residual >= band.low && residual <= band.high) {
					t.Errorf("the residual %.2e is outside %.1e to %.1e", residual, band.low, band.high)
				}
				if mode == qrlib.TF32x3 || mode == qrlib.BF16x9 {
					if plain := bandResidual(t, p, qrlib.FP32); residual > 4*plain {
						t.Errorf("the residual %.2e is over 4 times that of fp32, %.2e", residual, plain)
					}
				}
				if p.device.IsGPU() && band.low > 0 {
					if emulated := bandResidual(t, place{device: qrlib.CPU()}, mode); math.Abs(math.Log(residual/emulated)) > math.Log(3) {
						t.Errorf("the residual is %.2e here, but %.2e as the CPU emulates it", residual, emulated)
					}
				}
			})
		}
	})
}
