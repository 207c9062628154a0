package plots

import (
	"cmp"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
	"github.com/qrlab/qrlab/qrlib/verify"
)

const (
	timeLabel     = "time for the batch (ms)"
	residualLabel = "residual ‖R − QᵀA‖ / ‖A‖"
)

// Runtime draws the time of each method, with a row for each shape and family.
// A whisker spans the fastest and slowest repeat.
func Runtime(records []sweep.Record) *Figure {
	t, f := tabulate("Time per shape", records)
	t.dots(f, timeLabel, func(r sweep.Record) []float64 {
		return []float64{r.MS, cmp.Or(r.MinMS, r.MS), cmp.Or(r.MaxMS, r.MS)}
	}, nil)
	return f
}

// Errors draws the residual of each method against the gate, with a row for
// each shape and family.
func Errors(records []sweep.Record) *Figure {
	t, f := tabulate("Error against the gate", records, needErrors)
	t.dots(f, residualLabel+" of the worst matrix", func(r sweep.Record) []float64 { return []float64{r.Residual} }, gateOf)
	f.legend = append(f.legend, legendEntry{"gate", mark{alarm, dash}})
	return f
}

// gateOf is the largest residual that passes.
func gateOf(r sweep.Record) float64 {
	if r.DType == sweep.Float64 {
		return verify.Gate[float64](r.M, r.N).Residual
	}
	return verify.Gate[float32](r.M, r.N).Residual
}

// dots makes the figure a dot plot. measure gives a record's value, and then
// the ends of its whisker if it has one. bound, if any, gives a row's limit.
func (t *results) dots(f *Figure, label string, measure func(sweep.Record) []float64, bound func(sweep.Record) float64) {
	var values []float64
	bounds := map[string]float64{}
	for _, problem := range t.problems {
		for _, method := range t.methods {
			if r, ok := t.cell(problem, method); ok {
				values = append(values, measure(r)...)
				if bound != nil {
					bounds[problem] = bound(t.posed(r))
					values = append(values, bounds[problem], 2*bounds[problem])
				}
			}
		}
	}
	if len(values) == 0 {
		return
	}
	rowHeight := min(max(vg.Length(12+3*len(t.methods)), 100/vg.Length(len(t.problems))), 44)
	f.legend = t.legend()
	f.setRows(t.problems, rowHeight, 11, max(130, bodyText.Width(label)))
	f.body = func(c draw.Canvas) {
		within := newFrame(c, fit(Axis{Label: label, Log: true}, values), rowScale(t.problems))
		for i, problem := range t.problems {
			within.shadeRow(i, bounds[problem])
		}
		within.gridX()
		for i, problem := range t.problems {
			for j, method := range t.methods {
				r, ok := t.cell(problem, method)
				if !ok {
					continue
				}
				// Each method has a level of its own within the row, so that none hides another.
				level := -float64(i) + 0.7*(0.5-(float64(j)+0.5)/float64(len(t.methods)))
				value := measure(r)
				if len(value) == 3 {
					within.StrokeLines(solid(t.looks[method].colour, 0.8), []vg.Point{within.at(value[1], level), within.at(value[2], level)})
				}
				within.point(t.looks[method], value[0], level)
			}
		}
	}
}

// shadeRow stripes row i, and marks what lies beyond its bound, if it has one.
func (f frame) shadeRow(i int, bound float64) {
	bottom, top := f.atY(-float64(i)-0.5), f.atY(-float64(i)+0.5)
	if i%2 == 1 {
		fill(f.Canvas, stripe, f.Min.X+0.3, bottom+0.3, f.Max.X, top)
	}
	if bound > 0 {
		fill(f.Canvas, alarmed, f.atX(bound), bottom+0.3, f.Max.X, top)
		f.StrokeLine2(dashed(alarm), f.atX(bound), bottom, f.atX(bound), top)
	}
}
