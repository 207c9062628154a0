package qrlib_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func TestParsePrecision(t *testing.T) {
	for name, want := range map[string]qrlib.Precision{"fast": qrlib.Fast, "tf32:fp32": "tf32:fp32", "fp16:fp16": qrlib.FP16} {
		if got, err := qrlib.ParsePrecision(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for name, cause := range map[string]string{
		"": "unknown", "tf32+fp16": "such as fp16x3:fp16", "auto:fp16": `"auto" is not`, "tf32:fast": `"fast" is not`,
		"tf32:fp64": `"fp64" is not`, "tf32:": `"" is not`, "tf32:fp16:fp32": `"fp16:fp32" is not`,
	} {
		if _, err := qrlib.ParsePrecision(name); !errors.Is(err, qrlib.ErrOption) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", name, err, cause)
		}
	}
}

// pairResidual is that of a Gaussian matrix with two updates of width 64.
func pairResidual(t *testing.T, p place, variant qrlib.Variant, pair qrlib.Precision) float64 {
	t.Helper()
	a := gaussian[float32](t, shapeOf(1, 301, 200), 1)
	f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithVariant(variant), qrlib.WithWidth(64), qrlib.WithPrecision(pair))...))(t)
	return must(verify.Check(t.Context(), a, f.H, f.Tau))(t).Residual
}

// The pairs cover each way in which a sweep reads V, for each product.
func TestPairsErrAsTheCPUEmulatesThem(t *testing.T) {
	gpu, cpu := requireGPU(t), place{device: qrlib.CPU()}
	for variant, pairs := range map[qrlib.Variant][]qrlib.Precision{
		qrlib.StreamedUpdate: {qrlib.TF32, "fp16x3:fp16", "fp16:fp16x3", "tf32:fp32", "tf32x3:fp16", "bf16x3:tf32x3"},
		qrlib.FusedUpdate:    {"bf16x3:fp16x3"},
		qrlib.CompactWY:      {"fp32:bf16x3"},
	} {
		for _, pair := range pairs {
			parallel(t, fmt.Sprint(variant, ",", pair), func(t *testing.T) {
				got, emulated := pairResidual(t, gpu, variant, pair), pairResidual(t, cpu, qrlib.CompactWY, pair)
				if !(math.Abs(math.Log(got/emulated)) < math.Log(1.25)) {
					t.Errorf("the residual is %.2e here, but %.2e as the CPU emulates it", got, emulated)
				}
			})
		}
	}
}

// The first column is a multiple of e₁ + e₂ + e₃ + e₄, so its reflector has the
// entries 1 and 1/3, which no mode holds exactly. The others are zero in those
// rows, but for a 1 in the first. VᵀC is then exact in every mode, and only V·W errs.
func TestEachHalfOfAPairGoesToItsOwnProduct(t *testing.T) {
	const m, n = 301, 130
	a := qrlib.NewBatch[float32](1, m, n)
	for i := range 4 {
		a.Set(0, i, 0, 1)
	}
	for j := 64; j < n; j++ {
		a.Set(0, 0, j, 1)
	}
	onEachDevice(t, func(t *testing.T, p place) {
		variant := qrlib.CompactWY
		if p.device.IsGPU() {
			variant = qrlib.StreamedUpdate
		}
		for pair, rough := range map[qrlib.Precision]bool{"fp16:fp16x3": false, "fp16x3:fp16": true} {
			f := must(qrlib.Factor(t.Context(), a, p.with(qrlib.WithVariant(variant), qrlib.WithWidth(64), qrlib.WithPrecision(pair))...))(t)
			if residual := must(verify.Check(t.Context(), a, f.H, f.Tau))(t).Residual; (residual > 2e-5) != rough || !(residual < 2e-3) {
				t.Errorf("%s: the residual is %.2e", pair, residual)
			}
		}
	})
}
