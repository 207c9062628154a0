package qrlib_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func launchesAs(t *testing.T, host, target string, shape qrlib.Shape) []cuda.Launch {
	t.Helper()
	planned, _, err := harness.Describe[float32](host, shape, true, []qrlib.Option{qrlib.AsGPU(target)})
	succeed(t, err)
	return must(gpu.Inspect(planned, gpu.Config{}))(t).Grids
}

func TestSlowFloat64CardsTakeSweepsWithoutFloat64(t *testing.T) {
	float32Only := []string{"scaling/scale.cu", "panels/row_panel.cu", "sweep/sweep.cu", "tile/register_tile.cu", "q/pack_float32.cu", "q/copy_r.cu"}
	for _, target := range []string{"rtx4090", "t4"} {
		stored := schedule.Profiles[target]
		for _, shape := range []qrlib.Shape{shapeOf(40, 352, 352), shapeOf(640, 512, 512), shapeOf(60, 1024, 1024), shapeOf(2, 4096, 4096)} {
			launches := launchesAs(t, "h100", target, shape)
			if !slices.ContainsFunc(launches, func(l cuda.Launch) bool { return l.Kernel.Entry == "sweep" }) {
				t.Errorf("%v as %s has no sweep", shape, target)
			}
			for _, l := range launches {
				if !slices.Contains(float32Only, l.Kernel.File) || l.Kernel.Capability != stored.Capability || l.Shared > stored.SharedPerBlock {
					t.Fatalf("%v as %s launches %v with %d bytes of shared memory", shape, target, l.Kernel, l.Shared)
				}
			}
		}
	}
}

func TestAStandInKeepsWithinTheRealCard(t *testing.T) {
	host := schedule.Profiles["rtx4090"]
	host.Processors = 20
	limits := must(host.As("a100"))(t)
	if limits.Processors != 20 || limits.SharedPerBlock != host.SharedPerBlock || limits.Name != host.Name+" as a100" {
		t.Errorf("got %+v", limits)
	}
	planned := must(schedule.Plan(schedule.Shape{Batch: 50, M: 3000, N: 200}, schedule.Options{}, must(host.As("t4"))(t)))(t)
	cooperative := slices.DeleteFunc(must(gpu.Inspect(planned, gpu.Config{}))(t).Grids, func(l cuda.Launch) bool { return !l.Cooperative })
	if most := slices.MaxFunc(cooperative, func(a, b cuda.Launch) int { return a.Grid.X - b.Grid.X }); most.Grid.X > host.Processors {
		t.Errorf("%v has %d blocks that wait for one another", most.Kernel, most.Grid.X)
	}
}

func TestAsGPURefusals(t *testing.T) {
	shape := shapeOf(2, 300, 300)
	asT4 := func(options ...qrlib.Option) error {
		return errorOf(qrlib.Describe[float32]("h100", shape, append(options, qrlib.AsGPU("t4"))...))
	}
	for _, c := range []struct {
		err, kind error
		says      string
	}{
		{errorOf(qrlib.Describe[float32]("h100", shape, qrlib.AsGPU("t5"))), qrlib.ErrOption, "rtx4090, t4"},
		{errorOf(qrlib.Describe[float32]("cpu", shape, qrlib.AsGPU("t4"))), qrlib.ErrUnsupported, "needs a GPU"},
		{errorOf(qrlib.Describe[float32]("a100", shape, qrlib.AsGPU("rtx4090"))), qrlib.ErrUnsupported, "8.0, so it cannot run"},
		{asT4(qrlib.WithPrecision(qrlib.TF32)), qrlib.ErrUnsupported, "tf32 needs tensor cores"},
		{asT4(qrlib.WithPrecision(qrlib.PrecisionPair(qrlib.FP16, qrlib.BF16x3))), qrlib.ErrUnsupported, "bf16x3 needs tensor cores"},
		{asT4(qrlib.WithVariant(qrlib.RegisterPanel)), qrlib.ErrUnsupported, "mbarriers"},
		{asT4(qrlib.WithVariant(qrlib.RegisterPanel)), qrlib.ErrUnsupported, "8.0, and the plan is for 7.5"},
		{asT4(qrlib.WithVariant(qrlib.CholeskyPanel)), qrlib.ErrUnsupported, "112 KiB of shared memory, and a block has 64"},
		{asT4(qrlib.WithVariant(qrlib.WideUpdate)), qrlib.ErrUnsupported, "9.0 exactly, and the plan is for 7.5"},
		{errorOf(qrlib.Describe[float32]("b200", shape, qrlib.WithVariant(qrlib.ResidentUpdate))), qrlib.ErrUnsupported, "9.0 exactly, and the plan is for 10.0"},
		{asT4(qrlib.WithVariant(qrlib.HouseholderLookAhead), qrlib.WithWidth(32)), qrlib.ErrUnsupported, "a width of 64"},
		{asT4(qrlib.WithVariant(qrlib.HouseholderLookAhead), qrlib.WithDeflation(1e-6)), qrlib.ErrUnsupported, "does not deflate"},
		{errorOf(qrlib.Describe[float64]("t4", shape, qrlib.WithVariant(qrlib.FusedUpdate))), qrlib.ErrUnsupported, "narrowest update needs 69 KiB"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.says) {
			t.Errorf("got %v; want %v that says %q", c.err, c.kind, c.says)
		}
	}
}

func TestOtherCardsKeepThePromise(t *testing.T) {
	device := onGPU(t)
	specs := []matgen.Spec{{Family: matgen.Dense, Cond: 6, Scale: 1e-30}, {Family: matgen.Ones, Scale: 1e30}, {Family: matgen.Upper}}
	for _, target := range []string{"rtx4090", "t4"} {
		for path, shape := range map[string]qrlib.Shape{
			"one block, then a tile":             shapeOf(2, 260, 260),
			"an exchange, and a last column":     shapeOf(1, 1101, 65),
			"a narrow last panel, wide matrix":   shapeOf(1, 150, 700),
			"too tall for the registers of a T4": shapeOf(1, 20500, 67),
			"two waves of blocks on a T4":        shapeOf(21, 513, 36),
		} {
			t.Run(fmt.Sprint(target, ", ", path), func(t *testing.T) {
				t.Parallel()
				if capability := gputest.Require(t).Capability; capability < schedule.Profiles[target].Capability {
					t.Skipf("a GPU of compute capability %d cannot stand in for it", capability)
				}
				for _, spec := range specs {
					a := must(matgen.Generate[float32](shape, spec))(t)
					q, r, err := qrlib.QR(t.Context(), a, device, qrlib.AsGPU(target), qrlib.WithVariant(qrlib.HouseholderLookAhead))
					succeed(t, err)
					if report := must(verify.CheckQR(t.Context(), a, q, r))(t); !report.Promise() {
						t.Errorf("%v: %v", spec, report)
					}
				}
			})
		}
	}
}
