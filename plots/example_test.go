package plots_test

import (
	"fmt"
	"io"

	"github.com/qrlab/qrlab/plots"
)

func ExampleLines() {
	loss := plots.Series{Name: "tf32", X: []float64{64, 128, 256}, Y: []float64{0, 4e-4, 5e-4}}
	figure := plots.Lines("Residual by size", plots.Axis{Label: "n", Log: true}, plots.Axis{Label: "residual", Log: true}, loss)
	// In a notebook: figure.Show(). To a file: figure.Save("residual.pdf").
	fmt.Println(figure, figure.Write(io.Discard, "svg"))
	// Output: Residual by size <nil>
}

func ExampleTable() {
	table := plots.NewTable("format", "bits", "epsilon")
	table.Add("float32", 24, 0x1p-23)
	table.Add("bfloat16", 8, 0x1p-7)
	table.Show()
	// Output:
	// format    bits  epsilon
	// float32   24    1.2e-7
	// bfloat16  8     0.00781
}
