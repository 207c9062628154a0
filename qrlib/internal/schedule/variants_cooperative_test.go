package schedule

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

func panelWidths(s *Schedule) (widths []int) {
	for _, step := range s.Steps {
		if step.Kind == Panel {
			widths = append(widths, step.Reflectors.Len())
		}
	}
	return widths
}

func TestPipelineWidths(t *testing.T) {
	for _, c := range []struct {
		options Options
		m, n    int
		want    []int
	}{
		{Options{Variant: RegisterPanel}, 176, 176, []int{176}},
		{Options{Variant: RegisterPanel}, 512, 512, []int{96, 96, 128, 192}},
		{Options{Variant: RegisterPanel}, 176, 177, []int{128, 48}},
		{Options{Variant: RegisterPanel, Width: 50}, 176, 176, []int{50, 50, 50, 26}},
		{Options{Variant: RegisterPanel, Deflation: 1e-6}, 176, 176, []int{128, 48}},
		{Options{Variant: RegisterPanel, Element: element.Float64}, 1024, 50, []int{24, 24, 2}},
		{Options{Variant: ClusterPanel}, 1024, 500, []int{96, 96, 96, 128, 84}},
		{Options{Variant: ColumnPipeline}, 8192, 300, []int{128, 128, 44}},
		{Options{Variant: GridPanel}, 58720256, 37, []int{37}},
	} {
		s, err := Plan(Shape{1, c.m, c.n}, c.options, Profiles["h100"])
		if err != nil {
			t.Fatal(err)
		}
		if got := panelWidths(s); !slices.Equal(got, c.want) {
			t.Errorf("%d×%d with %+v: widths %v, want %v", c.m, c.n, c.options, got, c.want)
		}
	}
}

func TestPipelineRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		options Options
		target  string
		m       int
		want    string
	}{
		{Options{Variant: RegisterPanel}, "h100", 1025, "at most 1024 rows"},
		{Options{Variant: RegisterPanel, Width: 128}, "h100", 512, "at most 96 wide"},
		{Options{Variant: RegisterPanel, Width: 96}, "rtx4090", 512, "at most 48 wide"},
		{Options{Variant: ClusterPanel}, "a100", 64, "clusters"},
		{Options{Variant: ColumnPipeline, Element: element.Float64}, "h100", 8193, "at most 8192 rows"},
		{Options{Variant: GridPanel, CustomPanel: true}, "h100", 64, "custom panel"},
	} {
		_, err := Plan(Shape{1, c.m, 256}, c.options, Profiles[c.target])
		if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v, %d rows on %s: got %v, want %q", c.options, c.m, c.target, err, c.want)
		}
	}
}

// Within its stated height a method must take every panel on every device: a
// factorization passes through all heights below its first.
func TestPipelineMethodsTakeEveryHeight(t *testing.T) {
	for target, limits := range Profiles {
		for _, method := range []Method{RegisterMethod, PipelineMethod} {
			if method == RegisterMethod && target == "t4" { // which has no mbarriers
				continue
			}
			for _, double := range []bool{false, true} {
				p := planner{Schedule{Options: Options{Element: elementOf(double)}, Limits: limits}}
				for rows := 1; rows <= tallestPanel(method); rows++ {
					stage, _ := StageFor(method, rows, p.Options)
					if p.widestPanel(method, rows) == 0 || stage.Rows*stage.Threads < rows || stage.Threads > stage.MostThreads {
						t.Fatalf("%s on %s, float64 %t: stage %+v does not take %d rows", method, target, double, stage, rows)
					}
				}
			}
		}
	}
}
