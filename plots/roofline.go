package plots

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

// Roofline draws each record's rate against its arithmetic for each byte of
// input and output. The roof comes from the highest ceilings among the records
// (see sweep.Config): the memory's rate on the left, the arithmetic's on the right.
func Roofline(records []sweep.Record) *Figure {
	t, f := tabulate("Roofline", records, needTime, needWork)
	var roof sweep.Ceilings
	var drawn []sweep.Record
	var intensities, rates []float64
	for _, method := range t.methods {
		for _, r := range t.column(method) {
			roof.GBPerSecond, roof.GFLOPS = max(roof.GBPerSecond, r.Ceilings.GBPerSecond), max(roof.GFLOPS, r.Ceilings.GFLOPS)
			drawn, intensities, rates = append(drawn, r), append(intensities, r.Flops()/r.Bytes()), append(rates, r.GFLOPS())
		}
	}
	if len(drawn) == 0 {
		return f
	}
	f.legend, f.height = t.legend(), 310
	outline := Series{Style: Guide}
	if roof.GBPerSecond > 0 && roof.GFLOPS > 0 {
		ridge := roof.GFLOPS / roof.GBPerSecond
		for _, x := range []float64{min(slices.Min(intensities), ridge) / 1.3, ridge, max(slices.Max(intensities), ridge) * 1.3} {
			outline.Add(x, min(x*roof.GBPerSecond, roof.GFLOPS))
		}
		name := fmt.Sprintf("roof: %s GB/s, %s GFLOP/s", number(roof.GBPerSecond), number(roof.GFLOPS))
		f.legend = append(f.legend, legendEntry{name, mark{ink, dash}})
	} else {
		f.Noted("There is no roof, since the sweep did not measure the device's ceilings.")
	}
	f.body = func(c draw.Canvas) {
		within := newFrame(c,
			fit(Axis{Label: "operations for each byte of input and output", Log: true}, slices.Concat(intensities, outline.X)),
			fit(Axis{Label: "GFLOP/s", Log: true}, slices.Concat(rates, outline.Y)))
		within.grid()
		outline.draw(within, mark{ink, dash})
		var points []vg.Point
		var names []string
		for i, r := range drawn { // only the first method's points are named
			points, names = append(points, within.at(intensities[i], rates[i])), append(names, when(t.methodOf(r) == t.methods[0], t.problemOf(r)))
		}
		within.label(points, names, boxesAlong(outline.pieces(within)...))
		for i, r := range drawn {
			within.point(t.looks[t.methodOf(r)], intensities[i], rates[i])
		}
	}
	return f
}
