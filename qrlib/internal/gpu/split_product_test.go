package gpu_test

import (
	"cmp"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

var namedModes = []schedule.Precision{
	schedule.FP32, schedule.TF32, schedule.FP16, schedule.BF16x3, schedule.FP16x3, schedule.TF32x3, schedule.BF16x9,
}

// residuals factors by compact-wy in one mode, on the GPU and in the CPU's emulation.
func residuals(t *testing.T, input trial[float32], mode schedule.Precision, width int) (onGPU, emulated float64) {
	t.Helper()
	options := schedule.Options{Variant: schedule.CompactWY, Precision: mode, Width: width}
	return input.run(t, options, gpu.Limits(gputest.Require(t))).report(t).Residual, input.run(t, options, cpu.Limits(4)).report(t).Residual
}

// This test is small enough to run under compute-sanitizer. cuBLAS may ignore
// a request for TF32 on such shapes, so that mode is not here.
func TestSplitProductsOnAnOddShape(t *testing.T) {
	for _, mode := range namedModes[2:] {
		for _, shape := range []qrlib.Shape{{Batch: 2, M: 131, N: 107}, {Batch: 1, M: 84, N: 120}} {
			onGPU, emulated := residuals(t, newTrial[float32](t, shape, matgen.Spec{}), mode, 36)
			if !(onGPU < 3*emulated && emulated < 3*onGPU) {
				t.Errorf("%s, %v: residual %.2g, but %.2g in emulation", mode, shape, onGPU, emulated)
			}
		}
	}
}

func TestPrecisionModesOverFamilies(t *testing.T) {
	limits, n, width := gpu.Limits(gputest.Require(t)), 512, 128
	if gputest.Simulated() {
		n, width = 96, 32
	}
	for _, family := range []matgen.Family{matgen.RankDef, matgen.NearRank, matgen.Clustered, matgen.Band, matgen.NearCollinear, matgen.RowScale} {
		input := newTrial[float32](t, qrlib.Shape{Batch: 1, M: n, N: n}, matgen.Spec{Family: family})
		for _, mode := range namedModes {
			bound := cmp.Or(roughBounds[mode], verify.Promise[float32](n, n).Residual)
			residual := input.run(t, schedule.Options{Variant: schedule.CompactWY, Precision: mode, Width: width}, limits).report(t).Residual
			if !(residual <= bound) {
				t.Errorf("%s, %s: the residual %.2g is over %.2g", mode, family, residual, bound)
			}
		}
	}
}

// roughBounds are eight units of rounding, for the modes that keep 11 and 16 bits.
var roughBounds = map[schedule.Precision]float64{schedule.TF32: 0x1p-8, schedule.FP16: 0x1p-8, schedule.BF16x3: 0x1p-13}
