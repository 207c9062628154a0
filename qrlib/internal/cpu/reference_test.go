package cpu

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// onEveryPath runs a test with each set of kernels that this processor has.
func onEveryPath(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	for _, path := range simd.Paths() {
		t.Run(path.Name, func(t *testing.T) {
			t.Setenv(simd.Variable, path.Name)
			test(t)
		})
	}
}

func gaussian[T Float](shape schedule.Shape) []T {
	random := rand.New(rand.NewPCG(1, 2))
	return filled[T](shape, func(int, int) float64 { return random.NormFloat64() })
}

func filled[T Float](shape schedule.Shape, entry func(i, j int) float64) []T {
	a := make([]T, shape.Batch*shape.M*shape.N)
	for k := range a {
		a[k] = T(entry(k/shape.N%shape.M, k%shape.N))
	}
	return a
}

func mustPlan[T Float](tb testing.TB, shape schedule.Shape, options schedule.Options, threads int, config Config) *Plan[T] {
	tb.Helper()
	options.Element = element.Of[T]()
	s, err := schedule.Plan(shape, options, Limits(threads))
	if err != nil {
		tb.Fatal(err)
	}
	plan, err := NewPlan[T](s, config)
	if err != nil {
		tb.Fatal(err)
	}
	return plan
}

// outputs returns h, tau and status full of junk.
func outputs[T Float](shape schedule.Shape) batch[T] {
	junk := func(int, int) float64 { return math.NaN() }
	b := batch[T]{h: filled[T](shape, junk), status: make([]schedule.Status, shape.Batch)}
	b.tau = filled[T](schedule.Shape{Batch: shape.Batch, M: 1, N: shape.K()}, junk)
	for i := range b.status {
		b.status[i] = -1
	}
	return b
}

func mustRun[T Float](tb testing.TB, plan *Plan[T], a []T) batch[T] {
	tb.Helper()
	b := outputs[T](plan.schedule.Shape)
	b.a = a
	if err := plan.Run(tb.Context(), a, b.h, b.tau, b.status); err != nil {
		tb.Fatal(err)
	}
	return b
}

func mustFactor[T Float](tb testing.TB, shape schedule.Shape, options schedule.Options, a []T) batch[T] {
	tb.Helper()
	return mustRun(tb, mustPlan[T](tb, shape, options, 1, Config{}), a)
}

// worstError is the largest of ‖rⱼ − Qᵀaⱼ‖/‖aⱼ‖ over all columns, and of each
// reflector's distance from orthogonality. It is NaN if a result is.
func worstError[T Float](shape schedule.Shape, b batch[T]) (worst float64) {
	m, n, k := shape.M, shape.N, shape.K()
	for index := range shape.Batch {
		a, h, tau := b.a[index*m*n:], b.h[index*m*n:], b.tau[index*k:]
		vectors := make([][]float64, k)
		for j := range k {
			vectors[j] = column(h, m, n, j)[j:]
			vectors[j][0] = 1
			if t := float64(tau[j]); t != 0 {
				worst = max(worst, math.Abs(t*dot(vectors[j], vectors[j])-2)/2)
			}
		}
		for j := range n {
			c, r := column(a, m, n, j), column(h, m, n, j)
			peak := math.SmallestNonzeroFloat64
			for _, x := range c {
				peak = max(peak, math.Abs(x))
			}
			for i := range c {
				c[i] /= peak
			}
			norm := max(math.Sqrt(dot(c, c)), 1)
			for i, v := range vectors {
				w := float64(tau[i]) * dot(v, c[i:])
				for l, x := range v {
					c[i+l] -= w * x
				}
			}
			for i := range min(j+1, m) {
				c[i] -= r[i] / peak
			}
			worst = max(worst, math.Sqrt(dot(c, c))/norm)
		}
	}
	return worst
}

func column[T Float](a []T, m, n, j int) []float64 {
	c := make([]float64, m)
	for i := range c {
		c[i] = float64(a[i*n+j])
	}
	return c
}

func dot(x, y []float64) (sum float64) {
	if half := len(x) / 2; half > 32 {
		return dot(x[:half], y[:half]) + dot(x[half:], y[half:])
	}
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// tolerance is float32-grade error, or the same number of ulps in float64.
func tolerance[T Float]() float64 { return byType[T](1e-5, 1e-5*0x1p-29) }

func shapeOf(batch, m, n int) schedule.Shape { return schedule.Shape{Batch: batch, M: m, N: n} }

func distance[T Float](x, y []T) (largest float64) {
	for i := range x {
		largest = max(largest, math.Abs(float64(x[i]-y[i])))
	}
	return largest
}

// seedRapid makes a property test repeatable, unless a seed was asked for.
func seedRapid(t *testing.T) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
}

func factorArrays[T Float](a, h, tau []T, status []schedule.Status) *operand.Arrays {
	return &operand.Arrays{operand.A: operand.Bytes(a), operand.H: operand.Bytes(h), operand.Tau: operand.Bytes(tau), operand.Status: operand.Bytes(status)}
}

// Run does a plan that only factors.
func (p *Plan[T]) Run(ctx context.Context, a, h, tau []T, status []schedule.Status) error {
	return p.run(ctx, factorArrays(a, h, tau, status), nil)
}
