package cpu

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func TestExtremeScales(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		testScales[float32](t, -140, -70, 70, 124)
		testScales[float64](t, -1065, -600, 600, 1020)
	})
}

// [1 2; 3 4] times a power of two has R times that power, subnormal or huge.
func testScales[T Float](t *testing.T, exponents ...int) {
	t.Helper()
	for _, variant := range cpuVariants() {
		for _, e := range exponents {
			shape := shapeOf(1, 2, 2)
			b := mustFactor(t, shape, schedule.Options{Variant: variant}, filled[T](shape, func(i, j int) float64 { return math.Ldexp(float64(2*i+j+1), e) }))
			got := []float64{math.Ldexp(float64(b.h[0]), -e), math.Ldexp(float64(b.h[1]), -e), math.Ldexp(float64(b.h[3]), -e)}
			rounding := 2e-6 + math.Ldexp(byType[T](math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64), -e)
			if !(distance(got, []float64{-3.162278, -4.427189, -0.632456}) <= rounding && distance(b.tau, []T{1.316228, 0}) <= 1e-6) || b.status[0] != schedule.OK {
				t.Errorf("%s at 2^%d: R = %v, tau = %v, status %v", variant, e, got, b.tau, b.status)
			}
		}
	}
}

func TestBadMatricesTouchNoOther(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		testBadMatrices[float32](t)
		testBadMatrices[float64](t)
	})
}

func testBadMatrices[T Float](t *testing.T) {
	t.Helper()
	for _, shape := range []schedule.Shape{shapeOf(21, 3, 3), shapeOf(21, 60, 43), shapeOf(21, 2050, 3)} { // one for each method
		size, huge := shape.M*shape.N, T(byType[T](3e38, 1.7e308))
		a := gaussian[T](shape)
		clean := mustFactor(t, shape, schedule.Options{}, a)
		want := make([]schedule.Status, shape.Batch)
		a[size], want[1] = T(math.NaN()), schedule.NotFinite
		a[20*size-1], want[19] = T(math.Inf(-1)), schedule.NotFinite
		a[6*size], a[6*size+shape.N], want[6] = huge, huge, schedule.Overflow
		b := mustFactor(t, shape, schedule.Options{}, a)
		if !slices.Equal(b.status, want) {
			t.Errorf("%v: status %v, want %v", shape, b.status, want)
		}
		for i, status := range want {
			h := b.h[i*size:][:size]
			if status == schedule.OK && !slices.Equal(h, clean.h[i*size:][:size]) {
				t.Errorf("%v: matrix %d changed", shape, i)
			}
			if status == schedule.NotFinite && slices.ContainsFunc(h, func(x T) bool { return !math.IsNaN(float64(x)) }) {
				t.Errorf("%v: matrix %d is not all NaN", shape, i)
			}
		}
	}
}

func TestSameBitsOnAnyThreadsAndInPlace(t *testing.T) {
	for _, shape := range []schedule.Shape{shapeOf(1003, 9, 5), shapeOf(5, 130, 150), shapeOf(1, 420, 400), shapeOf(1, 9001, 40)} {
		for _, variant := range []schedule.Variant{schedule.AutoVariant, schedule.TSQR, schedule.CholeskyPanel} {
			a, options := gaussian[float32](shape), schedule.Options{Variant: variant}
			want := mustFactor(t, shape, options, a)
			if !slices.Equal(a, gaussian[float32](shape)) {
				t.Fatalf("%s %v: the input changed", variant, shape)
			}
			got := outputs[float32](shape)
			if err := mustPlan[float32](t, shape, options, 3, Config{}).Run(t.Context(), a, a, got.tau, got.status); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(a, want.h) || !slices.Equal(got.tau, want.tau) {
				t.Errorf("%s %v: three threads in place differ from one", variant, shape)
			}
		}
	}
}

func TestNoAllocationPerMatrix(t *testing.T) {
	const batch = 200
	for _, shape := range []schedule.Shape{shapeOf(batch, 5, 5), shapeOf(batch, 70, 50), shapeOf(batch, 2050, 18)} {
		plan, a, b := mustPlan[float32](t, shape, schedule.Options{}, 2, Config{}), gaussian[float32](shape), outputs[float32](shape)
		count := testing.AllocsPerRun(3, func() {
			if err := plan.Run(t.Context(), a, b.h, b.tau, b.status); err != nil {
				t.Fatal(err)
			}
		})
		if count >= batch/2 {
			t.Errorf("%v: %v allocations", shape, count)
		}
	}
}

// householderPanel is a custom panel that calls the library.
func householderPanel(t *testing.T) PanelFunc[float32] {
	t.Helper()
	return func(panel []float32, rows, cols int, tau []float32) error {
		return mustPlan[float32](t, shapeOf(1, rows, cols), schedule.Options{}, 1, Config{}).Run(t.Context(), panel, panel, tau, make([]schedule.Status, 1))
	}
}

func TestCustomPanel(t *testing.T) {
	shape := shapeOf(2, 70, 50)
	options, a, calls := schedule.Options{CustomPanel: true, Variant: schedule.TwoLevel}, gaussian[float32](shape), 0
	counting := func(panel []float32, rows, cols int, tau []float32) error {
		calls++
		return householderPanel(t)(panel, rows, cols, tau)
	}
	if e := worstError(shape, mustRun(t, mustPlan[float32](t, shape, options, 1, Config{CustomPanel: counting}), a)); !(e <= 2e-6) || calls != 8 {
		t.Errorf("error %.2g after %d calls", e, calls)
	}
	for want, panel := range map[string]PanelFunc[float32]{
		"matrix 0: custom panel, columns 0 to 15: no":         func([]float32, int, int, []float32) error { return errors.New("no") },
		"columns 0 to 15: panic: runtime error: index out of": func(_ []float32, _, cols int, tau []float32) error { tau[cols] = 1; return nil },
	} {
		b := outputs[float32](shape)
		err := mustPlan[float32](t, shape, options, 1, Config{CustomPanel: panel}).Run(t.Context(), a, b.h, b.tau, b.status)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancellationStopsWithinAMatrix(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	shape, calls := shapeOf(1, 300, 300), 0
	plan := mustPlan[float32](t, shape, schedule.Options{CustomPanel: true}, 2, Config{CustomPanel: func([]float32, int, int, []float32) error {
		calls++
		cancel()
		return nil
	}})
	b := outputs[float32](shape)
	if err := plan.Run(ctx, gaussian[float32](shape), b.h, b.tau, b.status); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d panels", err, calls)
	}
}

func TestProfile(t *testing.T) {
	for _, shape := range []schedule.Shape{shapeOf(5000, 4, 4), shapeOf(4, 200, 200), shapeOf(2, 2100, 40)} {
		plan, b := mustPlan[float32](t, shape, schedule.Options{}, 2, Config{}), outputs[float32](shape)
		b.a = gaussian[float32](shape)
		start := time.Now()
		times, err := plan.profile(t.Context(), factorArrays(b.a, b.h, b.tau, b.status))
		elapsed, total := time.Since(start), time.Duration(0)
		for _, d := range times {
			total += d
		}
		if err != nil || len(times) != len(plan.schedule.Steps) || total <= 0 || total > elapsed || !(worstError(shape, b) <= 2e-6) {
			t.Errorf("%v: %v, %d times that add up to %v in %v", shape, err, len(times), total, elapsed)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	shape := shapeOf(2, 3, 3)
	plan := mustPlan[float32](t, shape, schedule.Options{}, 1, Config{})
	custom, fused := *plan.schedule, *plan.schedule
	custom.Options.CustomPanel = true
	fused.Steps = []schedule.Step{{Kind: schedule.Update, Form: schedule.FusedForm}}
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"too short for 2 matrices of 3×3": plan.Run(t.Context(), make([]float32, 17), make([]float32, 18), make([]float32, 6), make([]schedule.Status, 2)),
		"4-byte elements, not float64":    second(NewPlan[float64](plan.schedule, Config{})),
		`no instruction set "neon"`:       second(NewPlan[float32](plan.schedule, Config{Path: "neon"})),
		"custom panel must be":            second(NewPlan[float32](&custom, Config{})),
		"cannot run step 0, update fused": second(NewPlan[float32](&fused, Config{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEmptyShapes(t *testing.T) {
	for _, shape := range []schedule.Shape{shapeOf(0, 3, 3), shapeOf(2, 0, 3), shapeOf(2, 3, 0)} {
		if b := mustFactor[float32](t, shape, schedule.Options{}, nil); slices.Contains(b.status, -1) {
			t.Errorf("%v: status %v", shape, b.status)
		}
	}
}
