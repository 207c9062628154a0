package cuda_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

func TestGemmIsRowMajorAndAsExactAsAsked(t *testing.T) {
	d := gputest.Require(t)
	for _, transposes := range [][2]bool{{false, false}, {true, false}, {false, true}} {
		g := cuda.Gemm{Batch: 3, M: 64, N: 48, K: 32, TransA: transposes[0], TransB: transposes[1], Alpha: -1, Beta: 0.5}
		for arithmetic, band := range map[cuda.Arithmetic][2]float64{cuda.FP32: {0, 1e-5}, cuda.TF32: {1e-4, 2e-2}, cuda.FP64: {0, 1e-13}} {
			g.Arithmetic = arithmetic
			worst := gemmError[float32]
			if arithmetic == cuda.FP64 {
				worst = gemmError[float64]
			}
			if got := worst(t, d, g); !(got >= band[0] && got <= band[1]) {
				t.Errorf("%+v: error %g, outside %v", g, got, band)
			}
		}
	}
}

// gemmError runs the product in a graph, on padded matrices, and returns its largest error.
func gemmError[T float32 | float64](t *testing.T, d *cuda.Device, g cuda.Gemm) (worst float64) {
	const stride = 72
	random := rand.New(rand.NewPCG(1, 2))
	fill := func() ([]T, cuda.Matrix) {
		data := make([]T, g.Batch*stride*stride)
		for i := range data {
			data[i] = T(2*random.Float64() - 1)
		}
		return data, cuda.Matrix{Data: upload(t, d, data), MatrixStride: stride * stride, RowStride: stride}
	}
	at := func(data []T, transposed bool, matrix, i, j int) float64 {
		if transposed {
			i, j = j, i
		}
		return float64(data[(matrix*stride+i)*stride+j])
	}
	var a, b, c []T
	a, g.A = fill()
	b, g.B = fill()
	c, g.C = fill()
	must(t, newExecutable(t, d, func(r *cuda.Recorder, _ cuda.Ptr) { r.Gemm(g) }).Run(t.Context(), 0))
	for index, got := range download[T](t, d, g.C.Data, len(c)) {
		matrix, i, j, want := index/stride/stride, index/stride%stride, index%stride, float64(c[index])
		if i < g.M && j < g.N {
			want *= g.Beta
			for k := range g.K {
				want += g.Alpha * at(a, g.TransA, matrix, i, k) * at(b, g.TransB, matrix, k, j)
			}
		}
		worst = max(worst, math.Abs(float64(got)-want))
	}
	return worst
}
