package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

func gpu(t testing.TB) *qrlib.Device {
	t.Helper()
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// eachDevice runs a test on the CPU, and on the GPU if there is one.
func eachDevice(t *testing.T, test func(t *testing.T, device *qrlib.Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, qrlib.CPU()) })
	t.Run("GPU", func(t *testing.T) { test(t, gpu(t)) })
}

func upload[T qrlib.Float](scope *harness.Scope, device *qrlib.Device, a *qrlib.Batch[T]) *qrlib.Buffer[T] {
	b := harness.NewBuffer[T](scope, device, a.Batch, a.M, a.N)
	if scope.Err == nil {
		scope.Err = b.Upload(a)
	}
	return b
}

func onDevice[T qrlib.Float](device *qrlib.Device) checker[T] {
	through := func(f form) func(context.Context, *qrlib.Batch[T], *qrlib.Batch[T], *qrlib.Batch[T]) (Report, error) {
		return func(ctx context.Context, a, x, y *qrlib.Batch[T]) (Report, error) {
			var scope harness.Scope
			defer scope.Close()
			report, err := checkOnce(ctx, f, upload(&scope, device, a), upload(&scope, device, x), upload(&scope, device, y))
			return report, errors.Join(scope.Err, err)
		}
	}
	return checker[T]{through(compactForm), through(explicitForm)}
}

func TestGPUCheckerFailsWrongFactors(t *testing.T) {
	testWrongFactorsFail(t, onDevice[float32](gpu(t)), 100000)
}

func TestGPUCheckerIgnoresScale(t *testing.T) {
	testScales(t, onDevice[float32](gpu(t)), -90, 120)
	testScales(t, onDevice[float64](gpu(t)), -950, 1018)
}

func TestGPUCheckerAgreesWithTheHost(t *testing.T) {
	device := gpu(t)
	sizes := []qrlib.Shape{shape(2, 1, 1), shape(2, 7, 1), shape(2, 1, 7), shape(3, 33, 33), shape(2, 150, 70), shape(2, 70, 150)}
	for _, size := range sizes {
		for _, family := range []matgen.Family{matgen.Mixed, matgen.Zero, matgen.RankDef, matgen.Kahan} {
			requireAgreement[float32](t, device, size, matgen.Spec{Family: family, Cond: 12, Scale: 1e-25})
			requireAgreement[float64](t, device, size, matgen.Spec{Family: family, Cond: 12, Scale: 1e-285})
		}
	}
	requireAgreement[float32](t, device, shape(33000, 2, 2), matgen.Spec{}) // more than one chunk
	if !gputest.Simulated() {
		requireAgreement[float32](t, device, shape(1, 1100, 1030), matgen.Spec{}) // the wider blocks
	}
}

// The reflectors of minij have long runs of equal entries. Summed in one run, they would make
// the checker's own error exceed the float64 bounds.
func TestGPUCheckerPassesRightFactorsWithLongSums(t *testing.T) {
	device := gpu(t)
	sizes := []qrlib.Shape{shape(2, 2*shortSum+5, 20)}
	if !gputest.Simulated() {
		sizes = append(sizes, shape(3, 100000, 64), shape(1, shortSum+5, shortSum+5))
	}
	for _, size := range sizes {
		a, errA := matgen.Generate[float64](size, matgen.Spec{Family: matgen.MinIJ})
		f, errFactor := qrlib.Factor(t.Context(), a, qrlib.WithDevice(qrlib.CPU()))
		q, r, errQR := qrlib.QR(t.Context(), a, qrlib.WithDevice(qrlib.CPU()))
		if err := errors.Join(errA, errFactor, errQR); err != nil {
			t.Fatal(err)
		}
		compact, explicit := onDevice[float64](device).both(t, sample[float64]{a, f.H, f.Tau, q, r})
		if !compact.Promise() || !explicit.Promise() {
			t.Errorf("%v: H and tau have %v, and Q and R %v", size, compact, explicit)
		}
	}
}

func requireAgreement[T qrlib.Float](t *testing.T, device *qrlib.Device, size qrlib.Shape, spec matgen.Spec) {
	t.Helper()
	s := newSample[T](t, size, spec)
	// Errors of float32's size stand well above the rounding of both checkers.
	for _, b := range []*qrlib.Batch[T]{s.h, s.q} {
		for i := range b.Data {
			b.Data[i] *= T(1 + 1e-7*math.Sin(float64(i)))
		}
	}
	wantCompact, wantExplicit := onHost[T]().both(t, s)
	compact, explicit := onDevice[T](device).both(t, s)
	got, want := slices.Concat(compact.Matrices, explicit.Matrices), slices.Concat(wantCompact.Matrices, wantExplicit.Matrices)
	for i := range want {
		if !agree(got[i], want[i], 1e-4, 1e-14) {
			t.Fatalf("%T %v %v, report %d: the GPU has %#v and the host %#v", T(0), size, spec, i, got[i], want[i])
		}
	}
}

func TestComparerSeesOneBit(t *testing.T) {
	eachDevice(t, func(t *testing.T, device *qrlib.Device) {
		var scope harness.Scope
		defer scope.Close()
		zeros, x, y := qrlib.NewBatch[float32](4, 3, 5), qrlib.NewBatch[float32](4, 3, 5), qrlib.NewBatch[float32](4, 3, 5)
		x.Set(1, 2, 4, math.SmallestNonzeroFloat32)
		y.Set(3, 0, 0, float32(math.Copysign(0, -1)))
		same := upload(&scope, device, zeros)
		c, err := newComparer(t.Context(), [2]*qrlib.Buffer[float32]{same, upload(&scope, device, x)}, [2]*qrlib.Buffer[float32]{same, upload(&scope, device, y)})
		if scope.Keep(c, err); scope.Err != nil {
			t.Fatal(scope.Err)
		}
		if got, err := c.compare(t.Context()); err != nil || !slices.Equal(got, []int32{0, 1, 0, 1}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func BenchmarkGPUChecker(b *testing.B) {
	device := gpu(b)
	for _, size := range []qrlib.Shape{shape(100000, 8, 8), shape(640, 512, 512), shape(2, 4096, 4096), shape(1, 8192, 8192), shape(1, 1000000, 64)} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var scope harness.Scope
			defer scope.Close()
			// The work does not depend on the entries.
			a, tau := harness.NewBuffer[float32](&scope, device, size.Batch, size.M, size.N), harness.NewBuffer[float32](&scope, device, size.Batch, 1, size.K())
			for b.Loop() {
				err := errors.Join(scope.Err, matgen.Fill(b.Context(), a, matgen.Spec{Scale: 1e-3}), matgen.Fill(b.Context(), tau, matgen.Spec{}))
				if _, errCheck := CheckBuffers(b.Context(), a, a, tau); err != nil || errCheck != nil {
					b.Fatal(err, errCheck)
				}
			}
		})
	}
}
