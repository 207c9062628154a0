package qrmlx

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/x448/float16"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// A tensor belongs to one instance of a back end.
var openBackend = sync.OnceValues(func() (backends.Backend, error) { return simplego.New("") })

func pureGo(t *testing.T) backends.Backend {
	t.Helper()
	backend, err := openBackend()
	check(t, err)
	return backend
}

func gaussian[T qrlib.Float](t *testing.T, seed uint64, dimensions ...int) *tensors.Tensor {
	t.Helper()
	size := 1
	for _, d := range dimensions {
		size *= d
	}
	a, err := matgen.Generate[T](qrlib.Shape{Batch: 1, M: 1, N: size}, matgen.Spec{Seed: seed})
	check(t, err)
	return tensors.FromFlatDataAndDimensions(a.Data, dimensions...)
}

func flat[T qrlib.Float](x *tensors.Tensor) []T { return tensors.MustCopyFlatData[T](x) }

func near[T qrlib.Float](got, want []T, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(x, y T) bool { return math.Abs(float64(x-y)) <= tolerance })
}

// eachDevice runs a test on the CPU and on every GPU.
func eachDevice(t *testing.T, test func(t *testing.T, on qrlib.Option)) {
	for _, device := range qrlib.Devices() {
		t.Run(device.String(), func(t *testing.T) { test(t, qrlib.WithDevice(device)) })
	}
}

func TestQRKeepsLeadingDimensions(t *testing.T) {
	eachDevice(t, func(t *testing.T, on qrlib.Option) {
		a := gaussian[float32](t, 1, 2, 3, 7, 4)
		before := flat[float32](a)
		q, r, err := QR(t.Context(), a, on)
		check(t, err)
		check(t, q.Shape().CheckDims(2, 3, 7, 4), r.Shape().CheckDims(2, 3, 4, 4))
		batch := func(data []float32, m int) *qrlib.Batch[float32] {
			return &qrlib.Batch[float32]{Shape: qrlib.Shape{Batch: 6, M: m, N: 4}, Data: data}
		}
		report, err := verify.CheckQR(t.Context(), batch(before, 7), batch(flat[float32](q), 7), batch(flat[float32](r), 4))
		if err != nil || !report.Promise() || !slices.Equal(before, flat[float32](a)) {
			t.Errorf("%v, %v, or the input changed", report, err)
		}
	})
}

func TestSixteenBitsAreWorkedInFloat32(t *testing.T) {
	var halves []float16.Float16
	var brains []bfloat16.BFloat16
	for _, x := range []float32{3, 1, 4, 2} {
		halves, brains = append(halves, float16.Fromfloat32(x)), append(brains, bfloat16.FromFloat32(x))
	}
	eachDevice(t, func(t *testing.T, on qrlib.Option) {
		for _, a := range []*tensors.Tensor{tensors.FromFlatDataAndDimensions(halves, 2, 2), tensors.FromFlatDataAndDimensions(brains, 2, 2)} {
			_, r, err := QR(t.Context(), a, on)
			check(t, err)
			if !near(flat[float32](r), []float32{-5, -2.2, 0, 0.4}, 2e-6) {
				t.Errorf("%v: R is %v", a.DType(), r)
			}
		}
	})
}

func TestOddTensors(t *testing.T) {
	freed := gaussian[float32](t, 1, 2, 2)
	check(t, freed.FinalizeAll())
	for _, test := range []struct {
		a    *tensors.Tensor
		want error
	}{
		{nil, qrlib.ErrShape}, {freed, qrlib.ErrShape}, {tensors.FromValue([]float32{1, 2}), qrlib.ErrShape},
		{tensors.FromValue([][]int32{{1}}), qrlib.ErrUnsupported}, {tensors.FromValue([][]complex64{{1}}), qrlib.ErrUnsupported},
		{tensors.FromFlatDataAndDimensions([]float32{}, 0, 3, 2), nil}, {tensors.FromFlatDataAndDimensions([]float64{}, 2, 3, 0), nil},
	} {
		if _, err := Factor(t.Context(), test.a); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
	}
	var some *qrlib.MatrixError
	_, r, err := QR(t.Context(), tensors.FromValue([][][]float64{{{2}}, {{math.NaN()}}}))
	if !errors.As(err, &some) || !slices.Equal(some.NotFinite, []int{1}) || flat[float64](r)[0] != 2 {
		t.Errorf("with one bad matrix: got %v, %v", r, err)
	}
}

// gradientOf differentiates Σ weightsQ∘Q + Σ weightsR∘R.
func gradientOf(t *testing.T, a, weightsQ, weightsR *tensors.Tensor, options ...qrlib.Option) *tensors.Tensor {
	t.Helper()
	f, err := Factor(t.Context(), a, options...)
	check(t, err)
	e, err := graph.NewExec(pureGo(t), func(in []*graph.Node) []*graph.Node {
		q, r := Attach(in[0], in[1], in[2], in[3])
		loss := graph.Add(graph.ReduceAllSum(graph.Mul(q, in[4])), graph.ReduceAllSum(graph.Mul(r, in[5])))
		return append(graph.Gradient(loss, in[0]), q, r)
	})
	check(t, err)
	out, err := e.Exec(a, f.Q, f.R, f.RInverse, weightsQ, weightsR)
	check(t, err)
	if !out[1].Equal(f.Q) || !out[2].Equal(f.R) {
		t.Error("Attach changed the factors' values")
	}
	return out[0]
}

func TestGradientMatchesCentralDifferences(t *testing.T) {
	eachDevice(t, func(t *testing.T, on qrlib.Option) {
		for _, dimensions := range [][]int{{1, 1}, {4, 4}, {6, 3}, {3, 6}, {5, 1}, {1, 5}, {1, 4, 3}, {2, 2, 3, 4}} {
			for _, options := range [][]qrlib.Option{{on}, {on, qrlib.WithPositiveDiagonal()}} {
				requireGradient(t, gaussian[float64](t, 1, dimensions...), options)
			}
		}
	})
}

func requireGradient(t *testing.T, a *tensors.Tensor, options []qrlib.Option) {
	t.Helper()
	q, r, err := QR(t.Context(), a, options...)
	check(t, err)
	weightsQ, weightsR := gaussian[float64](t, 2, q.Shape().Dimensions...), gaussian[float64](t, 3, r.Shape().Dimensions...)
	weights := append(flat[float64](weightsQ), flat[float64](weightsR)...)
	loss := func(entry int, step float64) (sum float64) {
		moved := flat[float64](a)
		moved[entry] += step
		q, r, err := QR(t.Context(), tensors.FromFlatDataAndDimensions(moved, a.Shape().Dimensions...), options...)
		check(t, err)
		for i, x := range append(flat[float64](q), flat[float64](r)...) {
			sum += weights[i] * x
		}
		return sum
	}
	const step = 1e-6
	want := make([]float64, a.Size())
	for entry := range want {
		want[entry] = (loss(entry, step) - loss(entry, -step)) / (2 * step)
	}
	if got := flat[float64](gradientOf(t, a, weightsQ, weightsR, options...)); !near(got, want, 1e-6) {
		t.Errorf("%v: got %.6f, want %.6f", a.Shape(), got, want)
	}
}

func TestGradientOfAWideMatrix(t *testing.T) {
	eachDevice(t, func(t *testing.T, on qrlib.Option) {
		a, one := tensors.FromValue([][]float32{{1, 2, 3}, {4, 5, 6}}), tensors.FromScalar(float32(1))
		got := flat[float32](gradientOf(t, a, one, one, on, qrlib.WithPositiveDiagonal()))
		if want := []float32{-2.154287, 1.212678, 1.212678, 1.569348, 0.727607, 0.727607}; !near(got, want, 1e-5) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestNoGradientWithoutFullRank(t *testing.T) {
	sound := [][]float32{{1e-20, 2e20}, {3e-20, 4e20}} // units do not matter
	for _, singular := range [][][]float32{{{1, 2}, {3, 6}}, {{0, 1}, {0, 2}}} {
		if _, err := Factor(t.Context(), tensors.FromValue([][][]float32{sound, singular})); err == nil || !strings.Contains(err.Error(), "matrix 1") {
			t.Errorf("%v: got %v", singular, err)
		}
	}
}

func TestAttachNamesBothShapes(t *testing.T) {
	_, err := graph.ExecOnce(pureGo(t), func(a, other *graph.Node) *graph.Node {
		q, _ := Attach(a, other, other, other)
		return q
	}, gaussian[float32](t, 1, 5, 2), gaussian[float32](t, 1, 3, 3))
	if err == nil || !strings.Contains(err.Error(), "5, 2") && !strings.Contains(err.Error(), "5 2") {
		t.Errorf("got %v", err)
	}
}
