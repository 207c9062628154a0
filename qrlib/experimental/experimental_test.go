package experimental_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/experimental"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// householder is the textbook's panel.
func householder(p experimental.Panel[float32]) {
	for k := range p.Columns {
		var tail float64
		for i := k + 1; i < p.Rows; i++ {
			tail = math.Hypot(tail, float64(p.At(i, k)))
		}
		if tail < 0x1p-40 {
			continue
		}
		pivot := p.At(k, k)
		beta := float32(-math.Copysign(math.Hypot(float64(pivot), tail), float64(pivot)))
		p.Tau[k] = (beta - pivot) / beta
		p.Set(k, k, beta)
		for i := k + 1; i < p.Rows; i++ {
			p.Set(i, k, p.At(i, k)/(pivot-beta))
		}
		for j := k + 1; j < p.Columns; j++ {
			w := p.At(k, j)
			for i := k + 1; i < p.Rows; i++ {
				w += p.At(i, k) * p.At(i, j)
			}
			p.Set(k, j, p.At(k, j)-p.Tau[k]*w)
			for i := k + 1; i < p.Rows; i++ {
				p.Set(i, j, p.At(i, j)-p.Tau[k]*w*p.At(i, k))
			}
		}
	}
}

// oneThread is the same on a GPU, as slowly as it can be done.
const oneThread = `
#include "lib/panel.cuh"
#include "lib/reflector.cuh"

extern "C" __global__ void custom_panel(Panel panel) {
  if (threadIdx.x > 0) return;
  const auto a = [&](int i, int j) -> real& { return panel.h(blockIdx.x, i, j); };
  for (int k = 0; k < panel.width; k++) {
    real square = 0;
    for (int i = k + 1; i < panel.rows; i++) square += a(i, k) * a(i, k);
    const Reflector<real> r = make_reflector(a(k, k), square);
    a(k, k) = r.beta, panel.tau(blockIdx.x, 0, k) = r.tau;
    for (int i = k + 1; i < panel.rows; i++) a(i, k) *= r.scale;
    for (int j = k + 1; j < panel.width; j++) {
      real w = a(k, j);
      for (int i = k + 1; i < panel.rows; i++) w += a(i, k) * a(i, j);
      a(k, j) -= r.tau * w;
      for (int i = k + 1; i < panel.rows; i++) a(i, j) -= r.tau * w * a(i, k);
    }
  }
}`

// passes factors with the options, and reports whether the result keeps the gate.
func passes(options ...qrlib.Option) (bool, error) {
	ctx := context.Background()
	a, err := matgen.Generate[float32](qrlib.Shape{Batch: 3, M: 90, N: 70}, matgen.Spec{Cond: 6, Scale: 1e25})
	if err != nil {
		return false, err
	}
	f, err := qrlib.Factor(ctx, a, options...)
	if err != nil {
		return false, err
	}
	report, err := verify.Check(ctx, a, f.H, f.Tau)
	return report.Gate(), err
}

func ExampleWithPanelFunc() {
	fmt.Println(passes(qrlib.WithDevice(qrlib.CPU()), experimental.WithPanelFunc(householder)))
	// Output: true <nil>
}

// With both forms given, the same program runs on any machine.
func ExampleWithPanelKernel() {
	fmt.Println(passes(experimental.WithPanelKernel(oneThread), experimental.WithPanelFunc(householder)))
	// Output: true <nil>
}

func ExampleWithFallbackReport() {
	// The second matrix has two equal columns.
	a, _ := qrlib.WrapBatch([]float32{1, 2, 3, 1, 5, 7, 1, 1, 2, 2, 3, 3}, 2, 3, 2)
	_, err := qrlib.Factor(context.Background(), a, qrlib.WithDevice(qrlib.CPU()), qrlib.WithVariant(qrlib.CholeskyPanel),
		experimental.WithFallbackReport(func(matrix int, columns qrlib.Range) { fmt.Println("matrix", matrix, "columns", columns) }))
	fmt.Println(err)
	// Output:
	// matrix 1 columns 0:2
	// <nil>
}

// A named variant either uses the reader's panel or refuses it: one that ignored
// it would pass with a broken panel too.
func testEveryVariant(t *testing.T, device *qrlib.Device, right, broken qrlib.Option) {
	t.Helper()
	for _, v := range qrlib.Variants() {
		good, err := passes(qrlib.WithDevice(device), qrlib.WithVariant(v.Name), right)
		if errors.Is(err, qrlib.ErrUnsupported) && v.Name != qrlib.AutoVariant && v.Name != qrlib.CompactWY {
			continue
		}
		if bad, _ := passes(qrlib.WithDevice(device), qrlib.WithVariant(v.Name), broken); !good || bad {
			t.Errorf("%s: the right panel passes: %v (%v); the broken one: %v", v.Name, good, err, bad)
		}
	}
}

func wantError(t *testing.T, mention string, options ...qrlib.Option) {
	t.Helper()
	if _, err := passes(options...); err == nil || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, want an error about %q", err, mention)
	}
}

func TestPanelFunc(t *testing.T) {
	cpu := qrlib.WithDevice(qrlib.CPU())
	testEveryVariant(t, qrlib.CPU(), experimental.WithPanelFunc(householder), experimental.WithPanelFunc(func(experimental.Panel[float32]) {}))
	wantError(t, "out of range", cpu, experimental.WithPanelFunc(func(p experimental.Panel[float32]) { p.At(0, p.Columns) }))
	wantError(t, "nil", cpu, experimental.WithPanelFunc[float32](nil))
	wantError(t, "float32", cpu, experimental.WithPanelFunc(func(experimental.Panel[float64]) {}))
	wantError(t, "needs a GPU", cpu, experimental.WithPanelKernel(oneThread))
}

func TestPanelKernel(t *testing.T) {
	gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	gpu := qrlib.WithDevice(device)
	wantError(t, "no_such_function", gpu, experimental.WithPanelKernel(strings.Replace(oneThread, "make_reflector", "no_such_function", 1)))
	wantError(t, "custom_panel", gpu, experimental.WithPanelKernel(""))
	wantError(t, "only on the CPU", gpu, experimental.WithPanelFunc(householder))
	testEveryVariant(t, device, experimental.WithPanelKernel(oneThread), experimental.WithPanelKernel(strings.Replace(oneThread, "a(k, j) -=", "a(k, j) +=", 1)))
}
