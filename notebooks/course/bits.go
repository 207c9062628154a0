package course

import (
	"fmt"
	"strings"

	"github.com/qrlab/qrlab/plots"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/precision"
)

func span(lo, hi int) qrlib.Range { return qrlib.Range{Lo: lo, Hi: hi} }

// Bits draws the bits of x in each format, with the binary points in line.
func Bits(x float32, formats ...precision.Format) *plots.Figure {
	const name, sign, exponent, fraction = 4, 1, 8, 23 // widths on the grid
	const point, end = name + sign + exponent, name + sign + exponent + fraction
	fields := []string{"sign", "exponent", "fraction"}
	var boxes []plots.Box
	for i, format := range formats {
		row := span(i, i+1)
		boxes = append(boxes, plots.Box{Rows: row, Columns: span(0, name), Text: format.String()},
			plots.Box{Rows: row, Columns: span(end+1, end+6), Text: fmt.Sprintf("%.7g", format.Round(x))})
		starts := []int{name, point - format.ExponentBits(), point}
		for field, bits := range strings.Fields(format.Bits(x)) {
			for k, bit := range bits {
				boxes = append(boxes, plots.Box{Rows: row, Columns: span(starts[field]+k, starts[field]+k+1), Group: fields[field], Text: string(bit)})
			}
		}
	}
	return plots.Diagram(fmt.Sprintf("The bits of %v", x), fields, boxes...)
}
