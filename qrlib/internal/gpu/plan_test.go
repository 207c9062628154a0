package gpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// factorOnCPU gives the reference H and tau.
func factorOnCPU(t testing.TB, shape schedule.Shape, a []float32) (h, tau []float32) {
	t.Helper()
	s, err := schedule.Plan(shape, schedule.Options{}, cpu.Limits(2))
	noError(t, err)
	engine, err := cpu.NewEngine[float32](t.Context(), s, cpu.Config{})
	noError(t, err)
	h, tau = make([]float32, len(a)), make([]float32, shape.Batch*shape.K())
	noError(t, engine.Run(t.Context(), s, &operand.Memory{Host: operand.Arrays{
		operand.A: operand.Bytes(a), operand.H: operand.Bytes(h), operand.Tau: operand.Bytes(tau), operand.Status: make([]byte, 4*shape.Batch),
	}}))
	return h, tau
}

// expectNear compares factors of well-conditioned matrices. NaN matches NaN.
func expectNear(t testing.TB, name string, got, want []float32) {
	t.Helper()
	for i := range want {
		if x, y := float64(got[i]), float64(want[i]); math.IsNaN(x) != math.IsNaN(y) || math.Abs(x-y) > 2e-4*max(1, math.Abs(y)) {
			t.Fatalf("%s[%d] = %g, want %g", name, i, x, y)
		}
	}
}

// spaced lays packed rows out with gaps of NaN, which no kernel may read or write.
func spaced(packed []float32, columns, offset, gap int) []float32 {
	junk := []float32{float32(math.NaN())}
	data := slices.Repeat(junk, offset)
	for row := range slices.Chunk(packed, columns) {
		data = append(append(data, row...), slices.Repeat(junk, gap)...)
	}
	return data
}

func TestPlansTakeAnyLayout(t *testing.T) {
	d := gputest.Require(t)
	shapes := []schedule.Shape{{Batch: 3, M: 12, N: 8}, {Batch: 2, M: 100, N: 72}, {Batch: 2, M: 300, N: 140}}
	for _, entry := range schedule.Registry() {
		for _, shape := range shapes {
			s, err := schedule.Plan(shape, schedule.Options{Variant: entry.Name}, Limits(d))
			if err != nil || entry.Name != schedule.AutoVariant && shape != shapes[1] {
				continue
			}
			t.Run(fmt.Sprint(entry.Name, shape), func(t *testing.T) { testLayouts(t, d, s) })
		}
	}
}

func testLayouts(t *testing.T, d *cuda.Device, s *schedule.Schedule) {
	plan, err := NewPlan(t.Context(), d, s, Config{})
	noError(t, err)
	defer plan.Close()
	n, k := s.Shape.N, s.Shape.K()
	a := gaussians[float32](s.Shape.Batch * s.Shape.M * n)
	h, tau := factorOnCPU(t, s.Shape, a)
	for _, layout := range []struct {
		offset, gap int
		inPlace     bool
	}{{0, 0, false}, {0, 0, true}, {4, 4, false}, {1, 0, false}, {0, 3, true}} {
		place := func(packed []float32, columns int) (whole, view cuda.Matrix) {
			whole = onDevice(t, d, spaced(packed, columns, layout.offset, layout.gap))
			return whole, cuda.Matrix{Data: whole.Data.Add(4 * layout.offset), RowStride: int64(columns + layout.gap)}
		}
		expect := func(name string, whole cuda.Matrix, packed []float32, columns int) {
			want := spaced(packed, columns, layout.offset, layout.gap)
			expectNear(t, fmt.Sprintf("%+v: %s", layout, name), fromDevice[float32](t, d, whole, len(want)), want)
		}
		var whole, o Operands
		whole.A, o.A = place(a, n)
		whole.H, o.H = place(slices.Repeat([]float32{9}, len(a)), n)
		whole.Tau, o.Tau = place(slices.Repeat([]float32{9}, len(tau)), k)
		if layout.inPlace {
			whole.H, o.H = whole.A, o.A
		}
		noError(t, plan.Enqueue(o, 0))
		status, err := plan.Status()
		noError(t, err)
		if slices.Max(status) != schedule.OK {
			t.Errorf("%+v: status %v", layout, status)
		}
		expect("H", whole.H, h, n)
		expect("tau", whole.Tau, tau, k)
		if !layout.inPlace {
			expect("A", whole.A, a, n)
			times, err := plan.Profile(t.Context(), o)
			if err != nil || len(times) != len(s.Steps) {
				t.Errorf("a profile of %d steps gave %v, %v", len(s.Steps), times, err)
			}
		}
	}
}
