package gpu_test

import (
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

var pipelineVariants = []schedule.Variant{schedule.GridPanel, schedule.RegisterPanel, schedule.ClusterPanel, schedule.ColumnPipeline}

// trial is one factorization, on the GPU or the CPU as its limits say.
type trial[T qrlib.Float] struct {
	a, h, tau *qrlib.Batch[T]
	status    []schedule.Status
}

func newTrial[T qrlib.Float](t testing.TB, shape qrlib.Shape, spec matgen.Spec) trial[T] {
	t.Helper()
	a, err := matgen.Generate[T](shape, spec)
	if err != nil {
		t.Fatal(err)
	}
	return trial[T]{a: a}
}

func (r trial[T]) run(t *testing.T, options schedule.Options, limits schedule.Limits) trial[T] {
	t.Helper()
	options.Element = element.Of[T]()
	s, err := schedule.Plan(schedule.Shape(r.a.Shape), options, limits)
	if err != nil {
		t.Fatal(err)
	}
	r.h, r.tau, r.status = r.a.Clone(), qrlib.NewBatch[T](s.Shape.Batch, 1, s.Shape.K()), make([]schedule.Status, s.Shape.Batch)
	if limits.GPU {
		err = r.onGPU(t, s)
	} else {
		err = r.onCPU(t, s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r trial[T]) onGPU(t *testing.T, s *schedule.Schedule) error {
	t.Helper()
	host, err := gpu.NewHostFactor(t.Context(), gputest.Require(t), s, gpu.Config{}, 0)
	if err != nil {
		return err
	}
	defer host.Close()
	return host.Factor(t.Context(), cuda.Bytes(r.a.Data), cuda.Bytes(r.h.Data), cuda.Bytes(r.tau.Data), r.status, nil)
}

func (r trial[T]) onCPU(t *testing.T, s *schedule.Schedule) error {
	t.Helper()
	engine, err := cpu.NewEngine[T](t.Context(), s, cpu.Config{})
	if err != nil {
		return err
	}
	return engine.Run(t.Context(), s, &operand.Memory{Host: operand.Arrays{
		operand.A: operand.Bytes(r.a.Data), operand.H: operand.Bytes(r.h.Data), operand.Tau: operand.Bytes(r.tau.Data), operand.Status: operand.Bytes(r.status),
	}})
}

func (r trial[T]) report(t *testing.T) verify.Report {
	t.Helper()
	report, err := verify.Check(t.Context(), r.a, r.h, r.tau)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (r trial[T]) mustKeepPromise(t *testing.T, what any) {
	t.Helper()
	if report := r.report(t); !report.Promise() {
		t.Errorf("%v, %v of %T: %v", what, r.a.Shape, T(0), report)
	}
}

// eachPipelineVariant runs a subtest for each variant that the device has.
func eachPipelineVariant(t *testing.T, test func(*testing.T, schedule.Options, schedule.Limits)) {
	t.Helper()
	limits := gpu.Limits(gputest.Require(t))
	for _, variant := range pipelineVariants {
		t.Run(string(variant), func(t *testing.T) {
			if variant == schedule.ClusterPanel && !limits.Clusters {
				t.Skip("the device has no clusters")
			}
			test(t, schedule.Options{Variant: variant}, limits)
		})
	}
}

// This test is small enough to run under compute-sanitizer.
func TestPipelinePanelsOnAnOddShape(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		shape := qrlib.Shape{Batch: 2, M: 171, N: 83}
		options.Width = 45
		newTrial[float32](t, shape, matgen.Spec{}).run(t, options, limits).mustKeepPromise(t, options.Variant)
		newTrial[float64](t, shape, matgen.Spec{}).run(t, options, limits).mustKeepPromise(t, options.Variant)
	})
}

func TestPipelinePanelsAtEveryHeight(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		sizes := [][2]int{{1, 1}, {7, 1}, {1, 7}, {2, 2}, {32, 32}, {33, 70}, {65, 65}, {140, 139}, {250, 9}, {383, 9}, {512, 35}, {513, 9}, {1024, 35}}
		if options.Variant == schedule.GridPanel || options.Variant == schedule.ColumnPipeline {
			sizes = append(sizes, [2]int{4096, 9}, [2]int{4099, 9})
		}
		if !gputest.Simulated() {
			sizes = append(sizes, [2]int{192, 192}, [2]int{256, 256}, [2]int{1023, 1100})
		}
		for _, size := range sizes {
			shape := qrlib.Shape{Batch: 2, M: size[0], N: size[1]}
			newTrial[float32](t, shape, matgen.Spec{Cond: 2}).run(t, options, limits).mustKeepPromise(t, options.Variant)
			newTrial[float64](t, shape, matgen.Spec{Cond: 2}).run(t, options, limits).mustKeepPromise(t, options.Variant)
		}
	})
}

// A small device needs several waves, narrower panels, and rows left in global memory.
func TestPipelinePanelsOnASmallDevice(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		limits.Processors, limits.SharedPerBlock = 3, 32<<10
		for _, shape := range []qrlib.Shape{{Batch: 7, M: 150, N: 70}, {Batch: 1, M: 700, N: 40}} {
			newTrial[float32](t, shape, matgen.Spec{Family: matgen.Mixed}).run(t, options, limits).mustKeepPromise(t, options.Variant)
		}
	})
}

func TestPipelinePanelsHaveTheCPUsSigns(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		options.Width = 20
		for _, family := range []matgen.Family{matgen.Dense, matgen.Upper, matgen.Identity, matgen.Zero, matgen.RankDef} {
			input := newTrial[float64](t, qrlib.Shape{Batch: 1, M: 41, N: 41}, matgen.Spec{Family: family})
			got, want := input.run(t, options, limits), input.run(t, schedule.Options{}, cpu.Limits(1))
			near := func(x, y float64) bool { return math.Abs(x-y) < 1e-10 }
			if !slices.EqualFunc(got.h.Data, want.h.Data, near) || !slices.EqualFunc(got.tau.Data, want.tau.Data, near) {
				t.Errorf("%s: tau = %v, but the CPU's is %v", family, got.tau.Data, want.tau.Data)
			}
		}
	})
}

func TestPipelinePanelsOnHardFamilies(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		shape := qrlib.Shape{Batch: 1, M: 512, N: 512}
		if gputest.Simulated() {
			shape, options.Width = qrlib.Shape{Batch: 1, M: 70, N: 50}, 24
		}
		for _, family := range matgen.Families() {
			newTrial[float32](t, shape, matgen.Spec{Family: family, Cond: 6}).run(t, options, limits).mustKeepPromise(t, family)
		}
	})
}

func TestPipelinePanelsKeepNaNToOneMatrix(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		input := newTrial[float32](t, qrlib.Shape{Batch: 3, M: 150, N: 20}, matgen.Spec{})
		clean := input.run(t, options, limits)
		input.a.Set(1, 5, 0, float32(math.NaN()))
		got := input.run(t, options, limits)
		if want := []schedule.Status{schedule.OK, schedule.NotFinite, schedule.OK}; !slices.Equal(got.status, want) {
			t.Errorf("status %v, want %v", got.status, want)
		}
		if !slices.Equal(got.h.Matrix(0), clean.h.Matrix(0)) || !slices.Equal(got.h.Matrix(2), clean.h.Matrix(2)) {
			t.Error("the other matrices changed")
		}
	})
}

// Matrix 1 has rank one and stops after its first panel, while its neighbours go on.
func TestPipelinePanelsSkipDeflatedMatrices(t *testing.T) {
	eachPipelineVariant(t, func(t *testing.T, options schedule.Options, limits schedule.Limits) {
		const width = 12
		options.Width, options.Deflation, limits.Processors = width, 1e-5, 2
		input := newTrial[float32](t, qrlib.Shape{Batch: 3, M: 300, N: 40}, matgen.Spec{})
		for e := range input.a.Matrix(1) {
			input.a.Matrix(1)[e] = float32(e/input.a.N+1) * float32(e%input.a.N+1) / 7
		}
		got := input.run(t, options, limits)
		got.mustKeepPromise(t, options.Variant)
		if tau := got.tau.Matrix(1); slices.Max(tau[width:]) != 0 {
			t.Errorf("the matrix did not stop: tau = %v", tau)
		}
	})
}

// Equal terms are the worst case of a running sum.
func TestGridPanelSumsLongColumnsAccurately(t *testing.T) {
	limits, rows := gpu.Limits(gputest.Require(t)), 3_000_001
	if gputest.Simulated() {
		limits.Processors, rows = 2, 60_001
	}
	input := newTrial[float32](t, qrlib.Shape{Batch: 1, M: rows, N: 3}, matgen.Spec{Family: matgen.Ones, Scale: 0.7})
	report := input.run(t, schedule.Options{Variant: schedule.GridPanel}, limits).report(t)
	if !report.Within(verify.Errors{Residual: 2e-6, ColumnResidual: 2e-6, Orthogonality: 4e-6}) {
		t.Error(report)
	}
}
