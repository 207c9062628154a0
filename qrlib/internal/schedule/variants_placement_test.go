package schedule

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/element"
)

func TestTheManualHasEveryVariant(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/variants.md")
	if err != nil {
		t.Skip("the manual is not here:", err)
	}
	for _, e := range Registry() {
		if e.Name != AutoVariant && !strings.Contains(string(manual), "\n| `"+string(e.Name)+"` |") {
			t.Errorf("docs/variants.md has no row for %s", e.Name)
		}
	}
}

// These are the limits that the manual gives.
func TestWhatFitsInSharedMemory(t *testing.T) {
	for _, c := range []struct {
		m, n    int
		options Options
		fits    bool
	}{
		{239, 239, Options{Variant: WholeShared}, true},
		{240, 240, Options{Variant: WholeShared}, false},
		{167, 167, Options{Variant: WholeShared, Element: element.Float64}, true},
		{168, 168, Options{Variant: WholeShared, Element: element.Float64}, false},
		{8192, 64, Options{Variant: SharedPanel, Element: element.Float64}, true},
		{8193, 1, Options{Variant: SharedPanel}, false},
		{2048, 64, Options{Variant: SharedPanel, Width: 32}, false},
		{9000, 200, Options{Variant: TSQR, Width: MaxWidth}, true},
		{9000, 200, Options{Variant: TSQR, Width: 111, Element: element.Float64}, true},
		{9000, 200, Options{Variant: TSQR, Width: 112, Element: element.Float64}, false},
	} {
		_, err := Plan(Shape{1, c.m, c.n}, c.options, Profiles["h100"])
		if c.fits && err != nil || !c.fits && !errors.Is(err, ErrUnsupported) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestSimplestMethod(t *testing.T) {
	for shape, want := range map[Shape]Method{{2, 512, 32}: SharedMethod, {640, 4096, 32}: GlobalMethod, {1, 1_000_000, 32}: GridMethod} {
		p := planner{Schedule{Shape: shape, Limits: Profiles["h100"]}}
		if got := p.simplestMethod(Range{0, 32}); got != want {
			t.Errorf("%v: got %s, want %s", shape, got, want)
		}
	}
}
