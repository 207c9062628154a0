package schedule

import (
	"errors"
	"flag"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

var cpuLimits = Limits{Name: "CPU", Processors: 4}

// allLimits is the CPU, every stored profile, and an H100 without Hopper's features.
func allLimits() []Limits {
	plain := Profiles["h100"]
	plain.Clusters = false
	all := []Limits{cpuLimits, plain}
	for _, name := range slices.Sorted(maps.Keys(Profiles)) {
		all = append(all, Profiles[name])
	}
	return all
}

// verdict audits a plan. Only a named variant or precision may be refused, and only as unsupported.
func verdict(shape Shape, options Options, limits Limits) (planned bool, err error) {
	s, err := Plan(shape, options, limits)
	lacksFormat := limits.Capability == 75 && regexp.MustCompile("tf32|bf16").MatchString(string(options.Precision))
	if errors.Is(err, ErrUnsupported) && (options.Variant != AutoVariant || lacksFormat) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if s.Chosen == AutoVariant || (options.Variant != AutoVariant && s.Chosen != options.Variant) {
		return true, errors.New("it chose " + string(s.Chosen))
	}
	for _, step := range s.Steps {
		if step.Kind != Update && step.Kind != Sweep {
			continue
		}
		for _, mode := range []Precision{step.Products.Project, step.Products.Apply} {
			named := s.Options.Precision != Auto && s.Options.Precision != Fast
			if mode == "" || mode == Auto || mode == Fast || (mode == FP64) != (options.Element == element.Float64) || (named && mode != options.Precision) {
				return true, errors.New("a product is in " + string(mode))
			}
		}
	}
	return true, audit(s)
}

func TestEveryVariantOnEveryProfile(t *testing.T) {
	shapes := []Shape{
		{1, 1, 1}, {3, 7, 1}, {3, 1, 7}, {70000, 2, 2}, {20, 32, 32}, {5, 33, 33}, {2, 100, 37}, {2, 37, 100}, {40, 176, 176}, {40, 352, 352},
		{640, 512, 512}, {300, 513, 513}, {1000, 512, 32}, {64, 128, 1024}, {3, 200, 700}, {60, 1024, 1024}, {64, 4099, 130}, {1, 1000000, 64},
	}
	for _, entry := range Registry() {
		plans := 0
		for _, limits := range allLimits() {
			for _, shape := range shapes {
				for _, float64s := range []bool{false, true} {
					planned, err := verdict(shape, Options{Variant: entry.Name, Element: elementOf(float64s)}, limits)
					if err != nil {
						t.Fatalf("%s on %s, %v, float64 %t: %v", entry.Name, limits.Name, shape, float64s, err)
					}
					if planned {
						plans++
					}
					if !limits.GPU && planned != entry.CPU {
						t.Errorf("%s on the CPU, %v: planned is %t", entry.Name, shape, planned)
					}
				}
			}
		}
		if plans == 0 {
			t.Errorf("%s plans nothing", entry.Name)
		}
	}
}

func TestAnyShapeAndOptions(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	// Sizes cluster around the multiples of 32, where the rules change.
	size := rapid.Custom(func(r *rapid.T) int {
		return max(32*rapid.IntRange(0, 24).Draw(r, "blocks")+rapid.IntRange(-15, 16).Draw(r, "rest"), 1)
	})
	rapid.Check(t, func(r *rapid.T) {
		sometimes := func(name string) bool { return rapid.IntRange(0, 4).Draw(r, name) == 3 }
		shape := Shape{rapid.SampledFrom([]int{1, 7, 127, 300, 1001}).Draw(r, "batch"), size.Draw(r, "m"), size.Draw(r, "n")}
		options := Options{Element: elementOf(sometimes("float64")), CustomPanel: sometimes("custom")}
		if options.Element == element.Float32 && sometimes("named") {
			options.Precision = rapid.SampledFrom(Precisions).Draw(r, "precision")
		}
		if sometimes("builds") {
			options.Builder = rapid.SampledFrom(TBuilders).Draw(r, "builder")
		}
		if sometimes("widths") {
			options.Width = rapid.IntRange(1, MaxWidth).Draw(r, "width")
			options.InnerWidth = rapid.IntRange(0, options.Width).Draw(r, "inner")
		}
		if sometimes("deflates") {
			options.Deflation = 1e-6
		}
		limits := rapid.SampledFrom(allLimits()).Draw(r, "limits")
		for _, entry := range Registry() {
			options.Variant = entry.Name
			if _, err := verdict(shape, options, limits); err != nil {
				r.Fatalf("%+v on %s, %v: %v", options, limits.Name, shape, err)
			}
		}
	})
}

// The audit must notice any one step gone, any change of a matrix done twice,
// and lanes that do not wait.
func TestAuditFails(t *testing.T) {
	for _, variant := range []Variant{AutoVariant, WY, TwoLevel, Recursive, LookAhead} {
		s, err := Plan(Shape{2, 600, 520}, Options{Variant: variant}, Profiles["h100"])
		if err != nil {
			t.Fatal(err)
		}
		mustFail := func(fault string, i int, steps []Step) {
			damaged := *s
			if damaged.Steps = steps; audit(&damaged) == nil {
				t.Errorf("%s passes with step %d %s: %+v", variant, i, fault, s.Steps[i])
			}
		}
		for i, step := range s.Steps {
			mustFail("gone", i, slices.Delete(slices.Clone(s.Steps), i, i+1))
			if step.Kind == Panel || step.Kind == Update || step.Kind == Sweep {
				mustFail("twice", i, slices.Insert(slices.Clone(s.Steps), i, step))
			}
			if len(step.After) > 0 {
				hasty := slices.Clone(s.Steps)
				hasty[i].After = nil
				mustFail("not waiting", i, hasty)
			}
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		options Options
		kind    error
		words   string
	}{
		{Options{Variant: "givens"}, ErrOption, `unknown variant "givens"; choose from unblocked`},
		{Options{Precision: "fp8"}, ErrOption, `unknown precision "fp8"`},
		{Options{Precision: TF32, Element: element.Float64}, ErrOption, "tf32 is for float32"},
		{Options{Builder: "magic"}, ErrOption, `unknown T builder "magic"`},
		{Options{Width: MaxWidth + 1}, ErrOption, "width 129"},
		{Options{Width: 8, InnerWidth: 9}, ErrOption, "inner width 9"},
		{Options{Deflation: math.NaN()}, ErrOption, "deflation tolerance NaN"},
		{Options{Variant: RegisterPanel}, ErrUnsupported, "no CPU form; these would work: unblocked, compact-wy"},
		{Options{Variant: Unblocked, CustomPanel: true}, ErrUnsupported, "no panels"},
	} {
		if _, err := Plan(Shape{1, 9, 9}, c.options, cpuLimits); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%+v: got %v, want %q", c.options, err, c.words)
		}
	}
	if _, err := Plan(Shape{1, -1, 9}, Options{}, cpuLimits); err == nil || !strings.Contains(err.Error(), "negative") {
		t.Errorf("a negative dimension gives %v", err)
	}
}

func TestEmptyShapesHaveNoSteps(t *testing.T) {
	for _, limits := range allLimits() {
		for _, shape := range []Shape{{0, 3, 3}, {2, 0, 3}, {2, 3, 0}} {
			if s, err := Plan(shape, Options{}, limits); err != nil || len(s.Steps) != 0 || s.Chosen == AutoVariant {
				t.Errorf("%v on %s: %+v, %v", shape, limits.Name, s, err)
			}
		}
	}
}

func TestCPUStepsIgnoreBatchAndThreads(t *testing.T) {
	for _, n := range []int{3, 48, 49, 300, 1000} {
		steps := func(batch, threads int) []Step {
			s, err := Plan(Shape{batch, n, n}, Options{}, Limits{Processors: threads})
			if err != nil {
				t.Fatal(err)
			}
			for i := range s.Steps {
				s.Steps[i].Matrices = Range{}
			}
			return s.Steps
		}
		if !reflect.DeepEqual(steps(1, 1), steps(5000, 64)) {
			t.Errorf("n = %d: the steps differ", n)
		}
	}
}

func TestScaleTargetBoundsTheNorm(t *testing.T) {
	for _, m := range []int{1, 2, 3, 4, 5, 16, 17, 4096, 4097, 58720256} {
		if norm := math.Ldexp(math.Sqrt(float64(m)), ScaleTarget(m)-NormExponent); !(0.5 < norm && norm <= 1) {
			t.Errorf("%d rows: the largest norm is %g of the bound", m, norm)
		}
	}
}

func elementOf(double bool) element.Type {
	if double {
		return element.Float64
	}
	return element.Float32
}
