package qrlib_test

import (
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// place is a device, and for the CPU an instruction set.
type place struct {
	device *qrlib.Device
	path   string
}

// with gives the options that put a call in this place, and more.
func (p place) with(more ...qrlib.Option) []qrlib.Option {
	path := func(c *backend.Config) { c.CPU.Path = p.path }
	return append([]qrlib.Option{qrlib.WithDevice(p.device), path}, more...)
}

// fast reports whether the place is a real GPU, which can afford large cases.
func (p place) fast() bool { return p.device.IsGPU() && !gputest.Simulated() }

// slow reports whether the place is a simulated GPU.
func (p place) slow() bool { return p.device.IsGPU() && gputest.Simulated() }

// onEachDevice runs a test as the parallel subtests "cpu" and "cuda".
func onEachDevice(t *testing.T, test func(t *testing.T, p place)) {
	t.Helper()
	t.Parallel()
	parallel(t, "cpu", func(t *testing.T) { test(t, place{device: qrlib.CPU()}) })
	parallel(t, "cuda", func(t *testing.T) { test(t, requireGPU(t)) })
}

// onEachPath is onEachDevice with a subtest for each of the CPU's instruction sets.
func onEachPath(t *testing.T, test func(t *testing.T, p place)) {
	t.Helper()
	t.Parallel()
	for _, path := range cpu.Paths() {
		parallel(t, "cpu-"+path, func(t *testing.T) { test(t, place{qrlib.CPU(), path}) })
	}
	parallel(t, "cuda", func(t *testing.T) { test(t, requireGPU(t)) })
}

// inBothTypes runs the two instances of a generic test on each device.
func inBothTypes(t *testing.T, single, double func(t *testing.T, p place)) {
	t.Helper()
	onEachDevice(t, func(t *testing.T, p place) {
		parallel(t, "float32", func(t *testing.T) { single(t, p) })
		parallel(t, "float64", func(t *testing.T) { double(t, p) })
	})
}

func parallel(t *testing.T, name string, test func(t *testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func requireGPU(t testing.TB) place {
	t.Helper()
	gputest.Require(t)
	return place{device: must(qrlib.OpenDevice("cuda"))(t)}
}

// must takes a call's results, then the test to fail if there was an error.
func must[V any](value V, err error) func(testing.TB) V {
	return func(t testing.TB) V {
		t.Helper()
		succeed(t, err)
		return value
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shapeOf(batch, m, n int) qrlib.Shape { return qrlib.Shape{Batch: batch, M: m, N: n} }

// matrices makes a batch of m×n matrices from their entries.
func matrices[T qrlib.Float](m, n int, entries ...T) *qrlib.Batch[T] {
	return &qrlib.Batch[T]{Shape: shapeOf(len(entries)/(m*n), m, n), Data: entries}
}

func gaussian[T qrlib.Float](t testing.TB, shape qrlib.Shape, seed uint64) *qrlib.Batch[T] {
	t.Helper()
	return must(matgen.Generate[T](shape, matgen.Spec{Seed: seed}))(t)
}

func epsilon[T qrlib.Float]() float64 {
	if _, single := any(T(0)).(float32); single {
		return 0x1p-23
	}
	return 0x1p-52
}

func largest[T qrlib.Float]() T {
	value := math.MaxFloat64
	if epsilon[T]() > 1e-10 {
		value = math.MaxFloat32
	}
	return T(value)
}

// distance is the largest difference of two slices over the largest entry of
// the second. It is NaN if either holds one, and Inf if their lengths differ.
func distance[T, U qrlib.Float](got []T, want []U) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	var difference, peak float64
	for i := range got {
		difference = max(difference, math.Abs(float64(got[i])-float64(want[i])))
		peak = max(peak, math.Abs(float64(want[i])))
	}
	if difference == 0 {
		return 0
	}
	return difference / peak
}

func near[T, U qrlib.Float](t testing.TB, what string, got []T, want []U, tolerance float64) {
	t.Helper()
	if d := distance(got, want); !(d <= tolerance) {
		t.Errorf("%s is off by %.3g, over %.3g: got %.7g…, want %.7g…", what, d, tolerance, got[:min(len(got), 12)], want[:min(len(want), 12)])
	}
}

// sameBits is equality in which NaN equals NaN.
func sameBits[T qrlib.Float](a, b []T) bool {
	return slices.EqualFunc(a, b, func(x, y T) bool { return math.Float64bits(float64(x)) == math.Float64bits(float64(y)) })
}

// times multiplies two batches in float64, the plain way.
func times[T, U qrlib.Float](a *qrlib.Batch[T], b *qrlib.Batch[U]) *qrlib.Batch[float64] {
	c := qrlib.NewBatch[float64](a.Batch, a.M, b.N)
	for matrix := range a.Batch {
		left, right, out := a.Matrix(matrix), b.Matrix(matrix), c.Matrix(matrix)
		for i := range a.M {
			for k := range a.N {
				for j := range b.N {
					out[i*b.N+j] += float64(left[i*a.N+k]) * float64(right[k*b.N+j])
				}
			}
		}
	}
	return c
}

// rearranged makes a batch of m×n matrices from a rule for its entries.
func rearranged[T qrlib.Float](batch, m, n int, entry func(matrix, i, j int) T) *qrlib.Batch[T] {
	b := qrlib.NewBatch[T](batch, m, n)
	for at := range b.Data {
		b.Data[at] = entry(at/(m*n), at/n%m, at%n)
	}
	return b
}

func transposed[T qrlib.Float](a *qrlib.Batch[T]) *qrlib.Batch[T] {
	return rearranged(a.Batch, a.N, a.M, func(matrix, i, j int) T { return a.At(matrix, j, i) })
}

func converted[T, U qrlib.Float](a *qrlib.Batch[U]) *qrlib.Batch[T] {
	return rearranged(a.Batch, a.M, a.N, func(matrix, i, j int) T { return T(a.At(matrix, i, j)) })
}

// first is the first count matrices of a batch.
func first[T qrlib.Float](a *qrlib.Batch[T], count int) *qrlib.Batch[T] {
	return &qrlib.Batch[T]{Shape: shapeOf(count, a.M, a.N), Data: a.Data[:count*a.M*a.N]}
}

// upload puts a batch in a buffer that lasts as long as the test.
func upload[T qrlib.Float](t testing.TB, p place, a *qrlib.Batch[T]) *qrlib.Buffer[T] {
	t.Helper()
	buffer := must(qrlib.NewBuffer[T](p.device, a.Shape))(t)
	t.Cleanup(func() { succeed(t, buffer.Close()) })
	succeed(t, buffer.Upload(a))
	return buffer
}

// junk is an output buffer full of NaN, so that what is not written shows.
func junk[T qrlib.Float](t testing.TB, p place, batch, m, n int) *qrlib.Buffer[T] {
	t.Helper()
	return upload(t, p, rearranged(batch, m, n, func(_, _, _ int) T { return T(math.NaN()) }))
}

func newPlan[T qrlib.Float](t testing.TB, p place, shape qrlib.Shape, options ...qrlib.Option) *qrlib.Plan[T] {
	t.Helper()
	plan := must(qrlib.NewPlan[T](p.device, shape, p.with(options...)...))(t)
	t.Cleanup(func() { succeed(t, plan.Close()) })
	return plan
}
