package matgen

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

func fill[T qrlib.Float](t *testing.T, device *qrlib.Device, shape qrlib.Shape, specs ...Spec) *qrlib.Batch[T] {
	t.Helper()
	buffer, err := qrlib.NewBuffer[T](device, shape)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Close()
	if err := errors.Join(harness.Poison(buffer), Fill(t.Context(), buffer, specs[0], specs[1:]...)); err != nil {
		t.Fatal(err)
	}
	a, err := buffer.Download()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestGPUMakesTheSameMatrices(t *testing.T) {
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	// The last batch takes more than one chunk.
	for _, size := range [][3]int{{2, 1, 1}, {2, 1, 7}, {2, 7, 1}, {24, 13, 9}, {2, 37, 130}, {2, 130, 37}, {0, 3, 3}, {33000, 1, 2}} {
		shape := qrlib.Shape{Batch: size[0], M: size[1], N: size[2]}
		for _, family := range Families() {
			spec := Spec{Family: family, Cond: 3, Scale: 1e-20, Seed: math.MaxUint64 - 1}
			requireSame[float32](t, device, shape, spec)
			requireSame[float64](t, device, shape, spec, Spec{Family: Mixed})
		}
	}
}

func requireSame[T qrlib.Float](t *testing.T, device *qrlib.Device, shape qrlib.Shape, specs ...Spec) {
	t.Helper()
	got, want := fill[T](t, device, shape, specs...), fill[T](t, qrlib.CPU(), shape, specs...)
	for matrix := range shape.Batch {
		// Sums and cosines are exact only against the size of the whole column.
		for j := range shape.N {
			var size, difference float64
			for i := range shape.M {
				size = max(size, math.Abs(float64(want.At(matrix, i, j))))
				difference = max(difference, math.Abs(float64(got.At(matrix, i, j)-want.At(matrix, i, j))))
			}
			if !(difference <= (harness.Epsilon[T]()+1e-10)*size+0x1p-149) {
				t.Fatalf("%T %v %v: column %d of matrix %d, of size %g, differs by %g", T(0), shape, specs, j, matrix, size, difference)
			}
		}
	}
}

func TestFillStartsEachRunAtItsFirstMatrix(t *testing.T) {
	specs := []Spec{{Family: Mixed}, {Family: Gram, Seed: 2}}
	got := fill[float32](t, qrlib.CPU(), qrlib.Shape{Batch: 5, M: 4, N: 3}, specs...)
	if want := slices.Concat(mustGenerate[float32](t, 2, 4, 3, specs[0]).Data, mustGenerate[float32](t, 3, 4, 3, specs[1]).Data); !slices.Equal(got.Data, want) {
		t.Errorf("got %v, want %v", got.Data, want)
	}
}

func TestFillRefusesBadBuffers(t *testing.T) {
	closed, err := qrlib.NewBuffer[float32](qrlib.CPU(), qrlib.Shape{Batch: 1, M: 2, N: 2})
	if err = errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	if err := Fill(t.Context(), closed, Spec{}); !errors.Is(err, qrlib.ErrClosed) {
		t.Errorf("a closed buffer: got %v", err)
	}
	if err := Fill[float32](t.Context(), nil, Spec{}); !errors.Is(err, qrlib.ErrShape) {
		t.Errorf("no buffer: got %v", err)
	}
}
