package gpu

import (
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Equal terms are the worst case of a running sum: its roundings all go one way.
func TestInnerProductsStayAccurate(t *testing.T) {
	d := gputest.Require(t)
	for _, size := range [][4]int{{3, 1, 1, 1}, {2, 37, 5, 70}, {2, 300, 65, 33}, {1, 50000, 3, 2}} {
		batch, rows, p, q := size[0], size[1], size[2], size[3]
		n := p + q // x and y lie side by side
		for name, a := range map[string][]float32{"gaussian": gaussians[float32](batch * rows * n), "equal": slices.Repeat([]float32{0.3}, batch*rows*n)} {
			in, out := onDevice(t, d, a), onDevice(t, d, make([]float32, batch*p*q))
			noError(t, d.Run(t.Context(), func(r *cuda.Recorder) {
				f := newFrame(r, &schedule.Schedule{Shape: schedule.Shape{Batch: batch, M: rows, N: n}, Limits: Limits(d)}, Config{}, Operands{in, in, out}.memory().Device, 1)
				s := schedule.Step{Matrices: schedule.Range{Hi: batch}}
				f.innerProducts(s, f.a(s), f.a(s).at(0, p), view{out.Data, int64(p * q), int64(q), 4}, rows, p, q)
			}))
			for index, got := range fromDevice[float32](t, d, out, batch*p*q) {
				var want, scale float64
				for k := range rows {
					row := a[(index/(p*q)*rows+k)*n:]
					term := float64(row[index/q%p]) * float64(row[p+index%q])
					want, scale = want+term, scale+math.Abs(term)
				}
				if !(math.Abs(float64(got)-want) <= 4*0x1p-23*scale) {
					t.Fatalf("%v, %s: entry %d is %g, want %g", size, name, index, got, want)
				}
			}
		}
	}
}
