package gpu_test

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/experimental"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

//go:embed testdata/custom_panel.cu
var customPanel string

func onFirstGPU(t *testing.T) *qrlib.Device {
	t.Helper()
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	return device
}

func TestCustomPanelTakesThePlaceOfOurs(t *testing.T) {
	device := qrlib.WithDevice(onFirstGPU(t))
	input := newTrial[float32](t, qrlib.Shape{Batch: 2, M: 75, N: 70}, matgen.Spec{})
	factor := func(variant qrlib.Variant, source string) (trial[float32], error) {
		f, err := qrlib.Factor(t.Context(), input.a, device, qrlib.WithVariant(variant), experimental.WithPanelKernel(source))
		if err != nil {
			return input, err
		}
		return trial[float32]{a: input.a, h: f.H, tau: f.Tau}, nil
	}
	for _, variant := range []qrlib.Variant{"auto", "wy", "recursive", "fused-update"} {
		got, err := factor(variant, customPanel)
		if err != nil {
			t.Fatal(err)
		}
		got.mustKeepPromise(t, variant)
	}
	if got, err := factor("auto", strings.Replace(customPanel, "= r.tau;", "= 0;", 1)); err != nil || got.report(t).Gate() {
		t.Errorf("a wrong panel should run and fail the gate, but the error is %v", err)
	}
	for source, want := range map[string]string{"not CUDA": "custom_panel.cu", `extern "C" __global__ void other() {}`: "custom_panel"} {
		if _, err := factor("auto", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("source %q: want an error that names %s, got %v", source, want, err)
		}
	}
}

// The flags are never reset, so a matrix must not inherit the last run's.
func TestDeflationForgetsTheLastRun(t *testing.T) {
	device, shape := onFirstGPU(t), qrlib.Shape{Batch: 1, M: 41, N: 40}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plan, err := qrlib.NewPlan[float32](device, shape, qrlib.WithVariant("shared-panel"), qrlib.WithWidth(8), qrlib.WithDeflation(1e-5))
	must(err)
	defer plan.Close()
	h, err := qrlib.NewBuffer[float32](device, shape)
	must(err)
	defer h.Close()
	tau, err := qrlib.NewBuffer[float32](device, qrlib.Shape{Batch: 1, M: 1, N: shape.N})
	must(err)
	defer tau.Close()

	for _, c := range []struct {
		family  matgen.Family
		stopsAt int
	}{{matgen.NearRank, 32}, {matgen.Dense, -1}, {matgen.Zero, 0}, {matgen.NearRank, 32}, {matgen.Dense, -1}} {
		must(h.Upload(newTrial[float32](t, shape, matgen.Spec{Family: c.family}).a))
		must(plan.Run(t.Context(), h, h, tau))
		got, err := tau.Download()
		must(err)
		if first := slices.Index(got.Data, 0); first != c.stopsAt {
			t.Errorf("%s: the first zero of tau is at %d, want %d", c.family, first, c.stopsAt)
		}
	}
}
