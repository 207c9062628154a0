package qrlib_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func TestRegistryIsComplete(t *testing.T) {
	t.Parallel()
	constants := string(must(sources.ReadFile("names.go"))(t))
	for _, v := range qrlib.Variants() {
		if v.Idea == "" || v.Limits == "" || len(v.Sources) == 0 && v.Name != qrlib.AutoVariant || !strings.Contains(constants, strconv.Quote(string(v.Name))) {
			t.Errorf("%s lacks an idea, limits, sources or a constant", v.Name)
		}
		for _, path := range v.Sources {
			if text, err := qrlib.KernelSource(path); !strings.HasPrefix(text, "//") {
				t.Errorf("%s: %s does not open with a comment: %v", v.Name, path, err)
			}
		}
	}
	refused(t, errorOf(qrlib.KernelSource("../go.mod")), nil, "go.mod")
	if len(qrlib.Precisions()) != len(schedule.Precisions) || len(qrlib.TBuilders()) != len(schedule.TBuilders) {
		t.Error("the planner has other precisions or T builders than those listed")
	}
}

func TestDescribeGivesThePlansSchedule(t *testing.T) {
	onEachDevice(t, func(t *testing.T, p place) {
		shape := shapeOf(2, 150, 70)
		if got, want := must(qrlib.Describe[float32](p.device.String(), shape))(t).String(), newPlan[float32](t, p, shape).String(); got != want {
			t.Errorf("Describe gives\n%s\nand a plan\n%s", got, want)
		}
	})
}

func TestSchedulesPrintLanesAndProducts(t *testing.T) {
	t.Parallel()
	text := must(qrlib.Describe[float32]("h100", shapeOf(2, 4096, 4096), qrlib.WithVariant(qrlib.LookAhead), qrlib.WithPrecision(qrlib.BF16x3)))(t).String()
	for _, want := range []string{"look-ahead", "lane", "after", "products", "bf16x3"} {
		if !strings.Contains(text, want) {
			t.Errorf("the schedule lacks %q:\n%.400s", want, text)
		}
	}
	refused(t, errorOf(qrlib.Describe[float32]("h100", shapeOf(1, 512, 512), qrlib.WithVariant(qrlib.ClusterPanel), qrlib.WithoutHopper())), qrlib.ErrUnsupported)
	refused(t, errorOf(qrlib.Describe[float32]("v100", shapeOf(1, 2, 2))), qrlib.ErrOption, "h100")
}

func TestCompileFillsTheCache(t *testing.T) {
	shapes := []qrlib.Shape{shapeOf(10, 3, 3)}
	refused(t, qrlib.Compile[float32](t.Context(), "cpu", shapes), qrlib.ErrOption, "h100")
	gputest.RequireNVRTC(t)
	cache := t.TempDir()
	t.Setenv("QRLAB_CACHE", cache)
	var compiled [2]int
	for pass := range compiled {
		succeed(t, qrlib.Compile[float32](t.Context(), "a100", shapes, qrlib.WithProgress(func(done, _ int) { compiled[pass] = done })))
	}
	if files := must(os.ReadDir(cache))(t); len(files) == 0 || compiled[0] == 0 || compiled[1] != 0 {
		t.Errorf("two passes compiled %v kernels, and left %v", compiled, files)
	}
}
