package cpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func cpuVariants() (names []schedule.Variant) {
	for _, e := range schedule.Registry() {
		if e.CPU {
			names = append(names, e.Name)
		}
	}
	return names
}

// awkward holds matrices that break naive code, as functions of a Gaussian entry.
var awkward = map[string]func(i, j int, g float64) float64{
	"dense":     func(_, _ int, g float64) float64 { return g },
	"zero":      func(int, int, float64) float64 { return 0 },
	"ones":      func(int, int, float64) float64 { return 1 },
	"hilbert":   func(i, j int, _ float64) float64 { return 1 / float64(i+j+1) },
	"identity":  func(i, j int, _ float64) float64 { return onlyIf(i == j, 1) },
	"upper":     func(i, j int, g float64) float64 { return onlyIf(i <= j, g) },
	"gaps":      func(_, j int, g float64) float64 { return onlyIf(j%3 != 1, g) },
	"collinear": func(i, _ int, g float64) float64 { return math.Sin(float64(i*i+1)) + 1e-4*g },
	"columns":   func(_, j int, g float64) float64 { return g * math.Pow(10, float64(j%7*10-30)) },
	"rows":      func(i, _ int, g float64) float64 { return g * math.Pow(0.7, float64(i%100)) },
}

func onlyIf(condition bool, x float64) float64 {
	if condition {
		return x
	}
	return 0
}

func generate[T Float](shape schedule.Shape, family string) []T {
	noise, k := gaussian[float64](shape), -1
	return filled[T](shape, func(i, j int) float64 {
		k++
		return awkward[family](i, j, noise[k])
	})
}

func TestVariantsOnAwkwardInput(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		t.Run("float32", testVariants[float32])
		t.Run("float64", testVariants[float64])
	})
}

func testVariants[T Float](t *testing.T) {
	shapes := []schedule.Shape{shapeOf(2, 1, 1), shapeOf(2, 7, 1), shapeOf(2, 1, 7), shapeOf(19, 8, 8), shapeOf(2, 32, 32), shapeOf(1, 37, 70), shapeOf(1, 67, 67), shapeOf(1, 600, 19)}
	for family := range awkward {
		for _, shape := range shapes {
			a := generate[T](shape, family)
			for _, variant := range cpuVariants() {
				if e := worstError(shape, mustFactor(t, shape, schedule.Options{Variant: variant}, a)); !(e <= tolerance[T]()) {
					t.Errorf("%s on %s %v: error %.2g", variant, family, shape, e)
				}
			}
		}
	}
}

// Where the Householder form is well determined, every variant gives the same one.
func TestVariantsAgree(t *testing.T) {
	for _, family := range []string{"dense", "zero", "identity", "upper"} {
		for _, shape := range []schedule.Shape{shapeOf(1, 20, 20), shapeOf(1, 40, 55), shapeOf(1, 1100, 35)} {
			a := generate[float64](shape, family)
			want := mustFactor(t, shape, schedule.Options{Variant: schedule.Unblocked}, a)
			for _, variant := range cpuVariants() {
				got := mustFactor(t, shape, schedule.Options{Variant: variant}, a)
				if d := max(distance(got.h, want.h), distance(got.tau, want.tau)); !(d <= 1e-11) {
					t.Errorf("%s on %s %v is %.2g from unblocked", variant, family, shape, d)
				}
			}
		}
	}
}

func TestAnyOptions(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(r *rapid.T) {
		shape := shapeOf(rapid.IntRange(1, 3).Draw(r, "batch"), 150-rapid.IntRange(0, 149).Draw(r, "m"), 150-rapid.IntRange(0, 149).Draw(r, "n"))
		options := schedule.Options{
			Variant: rapid.SampledFrom(cpuVariants()).Draw(r, "variant"),
			Builder: rapid.SampledFrom(schedule.TBuilders).Draw(r, "builder"),
			Width:   rapid.IntRange(1, schedule.MaxWidth).Draw(r, "width"),
		}
		options.InnerWidth = rapid.IntRange(0, options.Width).Draw(r, "inner")
		bound := tolerance[float32]()
		if options.Builder == schedule.Doubling { // which promises no more than the gate
			bound = max(bound, 20*float64(max(shape.M, shape.N))*0x1p-23)
		}
		plan := mustPlan[float32](t, shape, options, 2, Config{Path: rapid.SampledFrom(Paths()).Draw(r, "path")})
		if e := worstError(shape, mustRun(t, plan, gaussian[float32](shape))); !(e <= bound) {
			r.Fatalf("error %.2g", e)
		}
	})
}

func TestLongSumsStayAccurate(t *testing.T) {
	shape := shapeOf(1, 150001, 5)
	onEveryPath(t, func(t *testing.T) {
		for _, family := range []string{"ones", "collinear"} {
			a := generate[float32](shape, family)
			for _, options := range []schedule.Options{{}, {Width: 2}, {Width: 4}, {Variant: schedule.TSQR}, {Variant: schedule.CholeskyPanel}} {
				if e := worstError(shape, mustFactor(t, shape, options, a)); !(e <= 1e-5) {
					t.Errorf("%+v on %s: error %.2g", options, family, e)
				}
			}
		}
	})
}

func TestPrecisionBands(t *testing.T) {
	shape := shapeOf(1, 150, 150)
	bands := map[schedule.Precision][2]float64{schedule.TF32: {1e-4, 1.4e-3}, schedule.FP16: {1e-4, 1.4e-3}, schedule.BF16x3: {4e-6, 2e-5}}
	onEveryPath(t, func(t *testing.T) {
		for _, mode := range schedule.Precisions {
			for _, variant := range []schedule.Variant{schedule.CompactWY, schedule.WY} {
				band, rough := bands[mode]
				if !rough {
					band = [2]float64{1e-8, 2e-6}
				}
				e := worstError(shape, mustFactor(t, shape, schedule.Options{Variant: variant, Precision: mode}, generate[float32](shape, "columns")))
				if !(band[0] <= e && e <= band[1]) {
					t.Errorf("%s in %s: error %.2g is outside %v", variant, mode, e, band)
				}
			}
		}
	})
}

// The reflectors of a cyclic shift all share the last row, so N is nearly all ones
// and its powers hold binomial coefficients.
func TestOnlyDoublingFailsOnAShift(t *testing.T) {
	shape := shapeOf(1, 100, 100)
	a := gaussian[float32](shape)
	for k := range a {
		a[k] = 1e-3*a[k] + float32(onlyIf(k%shape.N == (k/shape.N+1)%shape.N, 1))
	}
	for _, builder := range schedule.TBuilders {
		options := schedule.Options{Variant: schedule.CompactWY, Builder: builder, Width: 32}
		e := worstError(shape, mustFactor(t, shape, options, a))
		t.Logf("%s: error %.2g", builder, e)
		if accurate := e <= 1e-5; accurate == (builder == schedule.Doubling) {
			t.Errorf("%s is on the wrong side of 1e-5", builder)
		}
	}
}

func TestCholeskyGuard(t *testing.T) {
	shape := shapeOf(2, 300, 40)
	for family, want := range map[string][]string{
		"dense": nil, "gaps": nil, "columns": nil,
		"hilbert":  {"0 {0 32}", "1 {0 32}"},
		"identity": {"0 {0 32}", "0 {32 40}", "1 {0 32}", "1 {32 40}"},
	} {
		var got []string
		plan := mustPlan[float32](t, shape, schedule.Options{Variant: schedule.CholeskyPanel}, 1, Config{
			OnFallback: func(matrix int, r schedule.Range) { got = append(got, fmt.Sprint(matrix, r)) },
		})
		mustRun(t, plan, generate[float32](shape, family))
		if !slices.Equal(got, want) {
			t.Errorf("%s fell back at %v, want %v", family, got, want)
		}
	}
}

func TestDeflation(t *testing.T) {
	shape := shapeOf(2, 90, 80)
	a := gaussian[float64](shape)
	for k := range a {
		if a[k] *= 1e200; k%shape.N >= 32 && k != len(a)-1 { // one entry keeps the second matrix going
			a[k] *= 1e-9
		}
	}
	for _, variant := range cpuVariants() {
		b := mustFactor(t, shape, schedule.Options{Variant: variant, Width: 32, Deflation: 1e-6}, a)
		plain := mustFactor(t, shape, schedule.Options{Variant: variant, Width: 32}, a)
		for k, x := range b.h {
			want := plain.h[k]
			if k/shape.N < shape.M && min(k/shape.N, k%shape.N) >= 32 {
				want = 0
			}
			if !(math.Abs(x-want) <= 1e-9*math.Abs(want)) {
				t.Fatalf("%s: entry %d is %g, want %g", variant, k, x, want)
			}
		}
		if slices.Max(b.tau[32:80]) != 0 || slices.Contains(b.tau[80:], 0) {
			t.Errorf("%s: tau is %v", variant, b.tau)
		}
	}
}
