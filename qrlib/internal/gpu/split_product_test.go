package gpu_test

import (
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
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

// TestPrecisionBands also prints the table of errors in docs/precisions.md.
func TestPrecisionBands(t *testing.T) {
	if gputest.Require(t); gputest.Simulated() {
		t.Skip("the bands are those of real tensor cores")
	}
	const n, width = 512, 128
	dense := newTrial[float32](t, qrlib.Shape{Batch: 4, M: n, N: n}, matgen.Spec{})
	exact, _ := residuals(t, dense, schedule.FP32, width)
	bands := map[schedule.Precision][2]float64{
		schedule.FP32: {0, 6e-6}, schedule.TF32: {1e-4, 1.4e-3}, schedule.FP16: {1e-4, 1.4e-3}, schedule.BF16x3: {6e-6, 2e-5},
		schedule.FP16x3: {0, 4e-6}, schedule.TF32x3: {0, 4 * exact}, schedule.BF16x9: {0, 4 * exact},
	}
	for _, mode := range namedModes {
		onGPU, emulated := residuals(t, dense, mode, width)
		t.Logf("%-7s GPU %.2g, CPU %.2g", mode, onGPU, emulated)
		if band := bands[mode]; !(onGPU >= band[0] && onGPU <= band[1]) {
			t.Errorf("%s: residual %.2g is outside %.2g", mode, onGPU, band)
		}
		if !(onGPU < 3*emulated && emulated < 3*onGPU) {
			t.Errorf("%s: residual %.2g, but %.2g in emulation", mode, onGPU, emulated)
		}
	}
}
