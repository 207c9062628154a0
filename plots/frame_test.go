package plots

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// drawing paints a figure's body, and returns its dashed lines and the box of each text.
func drawing(f *Figure) (lines [][]vg.Point, boxes map[string]vg.Rectangle) {
	var canvas recorder.Canvas
	f.body(draw.NewCanvas(sheet{&canvas, Page{}.withDefaults()}, pageWidth, f.height))
	boxes = map[string]vg.Rectangle{}
	var isDashed bool
	for _, action := range canvas.Actions {
		switch a := action.(type) {
		case *recorder.SetLineDash:
			isDashed = len(a.Dashes) > 0
		case *recorder.Stroke:
			if isDashed {
				var line []vg.Point
				for _, step := range a.Path {
					line = append(line, step.Pos)
				}
				lines = append(lines, line)
			}
		case *recorder.FillString:
			size := vg.Point{X: lettering(a.Size, ink, a.Font.Weight).Width(a.String), Y: 0.75 * a.Size}
			boxes[a.String] = vg.Rectangle{Min: a.Point, Max: a.Point.Add(size)}
		}
	}
	return lines, boxes
}

// wantClear checks that a name is drawn, and that no dashed line or other text touches it.
func wantClear(t *testing.T, f *Figure, name string) {
	t.Helper()
	lines, boxes := drawing(f)
	box, drawn := boxes[name]
	if !drawn || len(lines) == 0 {
		t.Fatalf("want %q and a dashed line; there are %v and %v", name, boxes, lines)
	}
	inside := draw.Canvas{Rectangle: box}
	if len(inside.ClipLinesXY(lines...)) > 0 {
		t.Errorf("a dashed line crosses %q", name)
	}
	for text, other := range boxes {
		if text != name && overlap(box, other) {
			t.Errorf("%q overlaps %q", name, text)
		}
	}
}

func TestNamesKeepClearOfTheGate(t *testing.T) {
	for step := -10; step <= 10; step++ {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			residual := gateOf(record(512, "", 1, 0)) * math.Pow(1.1, float64(step))
			records := []sweep.Record{record(512, "fp32", 3, 1e-6), record(512, "tf32", 1, residual), record(512, "fp16", 10, residual)}
			wantClear(t, Tradeoff(records), "tf32")
			wantClear(t, Tradeoff(records), "fp16") // the slowest, beside the gate's caption
		})
	}
}

func TestNamesKeepClearOfTheRoof(t *testing.T) {
	roof := sweep.Ceilings{GBPerSecond: 1000, GFLOPS: 50000}
	for step := -10; step <= 10; step++ {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			var records []sweep.Record
			for _, n := range []int{16, 64, 1024, 4096} { // two on the slope, two on the flat
				r := record(n, "auto", 1, 0)
				bound := min(roof.GBPerSecond*r.Flops()/r.Bytes(), roof.GFLOPS)
				r.MS, r.Ceilings = r.GFLOPS()/bound*math.Pow(1.05, float64(step)), roof
				records = append(records, r)
			}
			for _, r := range records {
				wantClear(t, Roofline(records), r.ShapeLabel())
			}
		})
	}
}
