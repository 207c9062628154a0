package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onDevice copies data to the device for the length of the test.
func onDevice[T any](t testing.TB, d *cuda.Device, data []T) cuda.Matrix {
	t.Helper()
	p, err := d.Alloc(len(cuda.Bytes(data)))
	noError(t, err)
	t.Cleanup(func() { noError(t, d.Free(p)) })
	noError(t, d.Upload(p, cuda.Bytes(data)))
	return cuda.Matrix{Data: p}
}

func fromDevice[T any](t testing.TB, d *cuda.Device, m cuda.Matrix, n int) []T {
	t.Helper()
	data := make([]T, n)
	noError(t, d.Download(cuda.Bytes(data), m.Data))
	return data
}

func gaussians[T float32 | float64](n int) []T {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	data := make([]T, n)
	for i := range data {
		data[i] = T(random.NormFloat64())
	}
	return data
}

// planOfKinds is a plan of one step of each kind, over all columns.
func planOfKinds(t testing.TB, d *cuda.Device, shape schedule.Shape, kinds ...schedule.Kind) *Plan {
	t.Helper()
	s := &schedule.Schedule{Shape: shape, Limits: Limits(d)}
	for _, kind := range kinds {
		s.Steps = append(s.Steps, schedule.Step{Kind: kind, Matrices: schedule.Range{Hi: shape.Batch}, Columns: schedule.Range{Hi: shape.N}})
	}
	plan, err := NewPlan(t.Context(), d, s, Config{})
	noError(t, err)
	t.Cleanup(func() { noError(t, plan.Close()) })
	return plan
}

// Scale followed by Unscale must give back the upper triangle exactly, and
// leave the rest scaled.
func TestScaleAndUnscale(t *testing.T) {
	d := gputest.Require(t)
	for _, size := range [][3]int{{2, 1, 1}, {700, 2, 2}, {3, 7, 1}, {3, 1, 7}, {5, 33, 37}, {2, 40, 131}, {2, 3001, 37}, {2, 300, 300}} {
		batch, m, n := size[0], size[1], size[2]
		a := gaussians[float32](batch * m * n)
		for i := range a {
			a[i] *= []float32{1, 1e-42, 1e37, 0}[i%n%4]
		}
		a[len(a)-1] = float32(math.NaN())
		o := Operands{A: onDevice(t, d, a), H: onDevice(t, d, make([]float32, len(a))), Tau: onDevice(t, d, []float32{0})}
		status, err := planOfKinds(t, d, schedule.Shape{Batch: batch, M: m, N: n}, schedule.Scale, schedule.Unscale).Run(t.Context(), o)
		noError(t, err)
		if want := append(make([]schedule.Status, batch-1), schedule.NotFinite); !slices.Equal(status, want) {
			t.Errorf("%v: status %v", size, status)
		}
		h := fromDevice[float32](t, d, o.H, len(a))
		for column := range (batch - 1) * n {
			j, top, peak := column%n, column/n*m*n+column%n, 0.0
			for i := range m {
				peak = max(peak, math.Abs(float64(a[top+i*n])))
			}
			_, exponent := math.Frexp(peak)
			for i := range m {
				want := a[top+i*n]
				if i > j {
					want = float32(math.Ldexp(float64(want), schedule.ScaleTarget(m)-exponent))
				}
				if h[top+i*n] != want {
					t.Fatalf("%v: matrix %d, entry (%d, %d) is %g, want %g", size, column/n, i, j, h[top+i*n], want)
				}
			}
		}
	}
}

// BenchmarkScale counts one read and one write of the batch.
func BenchmarkScale(b *testing.B) {
	d := gputest.Require(b)
	const most = 640 * 512 * 512
	o := Operands{A: onDevice(b, d, make([]float32, most)), H: onDevice(b, d, make([]float32, most)), Tau: onDevice(b, d, []float32{0})}
	for _, size := range [][3]int{{7000000, 2, 2}, {20000, 32, 32}, {640, 512, 512}, {60, 1024, 1024}, {2, 4096, 4096}, {1, 4000000, 37}} {
		for _, kind := range []schedule.Kind{schedule.Scale, schedule.Unscale} {
			b.Run(fmt.Sprint(kind, size), func(b *testing.B) {
				plan := planOfKinds(b, d, schedule.Shape{Batch: size[0], M: size[1], N: size[2]}, kind)
				if kind == schedule.Scale {
					b.SetBytes(int64(8 * size[0] * size[1] * size[2]))
				}
				for b.Loop() {
					noError(b, plan.Engine.Run(b.Context(), plan.schedule, o.memory()))
				}
			})
		}
	}
}
