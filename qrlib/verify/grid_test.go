package verify

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/experimental"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

func mustRun(t *testing.T, g Grid) []Result {
	t.Helper()
	results, err := g.Run(t.Context())
	if err != nil || len(results) == 0 {
		t.Fatalf("%d results, %v", len(results), err)
	}
	return results
}

func TestTheGridHasEveryInput(t *testing.T) {
	// 8 families take 4 conds, 2 take 3 and 16 take none; dense, ones and gram take 6 more scales.
	if got, want := len(inputs(shape(1, 1024, 1024))), 8*4+2*3+16+6*(4+1+1); got != want {
		t.Errorf("%d inputs at 1024, want %d", got, want)
	}
	if got, want := len(inputs(shape(1, 2048, 2048))), 10*2+16+6*(2+1+1); got != want {
		t.Errorf("%d inputs at 2048, want %d", got, want)
	}
	if all, quick := len(Grid{}.sizes()), len(Grid{Quick: true}.sizes()); all != 24 || quick != 17 {
		t.Errorf("%d sizes, %d of them quick", all, quick)
	}
}

func TestTheLibraryPassesOnSmallSizes(t *testing.T) {
	eachDevice(t, func(t *testing.T, device *qrlib.Device) {
		for _, g := range []Grid{{Precisions: []qrlib.Precision{qrlib.Auto, qrlib.Fast}}, {Float64: true}} {
			g.Device, g.Filter = device, "3x3,33x33,7x1,1x7 batch=3"
			for _, r := range mustRun(t, g) {
				if r.Failure != "" || r.Skipped != "" || r.Matrices == 0 {
					t.Error(r)
				}
			}
		}
	})
}

// householder is a right panel for the tests to spoil.
func householder(p experimental.Panel[float32]) {
	a := qrlib.NewBatch[float32](1, p.Rows, p.Columns)
	for i := range a.Data {
		a.Data[i] = p.At(i/a.N, i%a.N)
	}
	f, _ := qrlib.Factor(context.Background(), a, qrlib.WithDevice(qrlib.CPU()))
	for i, x := range f.H.Data {
		p.Set(i/a.N, i%a.N, x)
	}
	copy(p.Tau, f.Tau.Data)
}

func TestTheGridCatchesFaults(t *testing.T) {
	var calls atomic.Int32
	for cause, spoil := range map[string]func(p experimental.Panel[float32]){
		"":               func(experimental.Panel[float32]) {},
		"residual":       func(p experimental.Panel[float32]) { p.Set(0, 0, 1.001*p.At(0, 0)) },
		"orthogonality":  func(p experimental.Panel[float32]) { p.Tau[0] *= 1.001 },
		"NaN":            func(p experimental.Panel[float32]) { p.Tau[0] = float32(math.NaN()) },
		"different bits": func(p experimental.Panel[float32]) { p.Tau[0] *= 1 + float32(calls.Add(1)%2)*0x1p-23 },
	} {
		panel := experimental.WithPanelFunc(func(p experimental.Panel[float32]) {
			householder(p)
			spoil(p)
		})
		results := mustRun(t, Grid{Device: qrlib.CPU(), Filter: "31 dense cond=2 batch=1", Options: []qrlib.Option{panel, qrlib.WithVariant(qrlib.CompactWY), qrlib.WithWidth(31)}})
		for _, r := range results {
			if (cause == "") != (r.Failure == "") || !strings.Contains(r.Failure, cause) {
				t.Errorf("got %v, want %q", r, cause)
			}
		}
		if s := Summarize(results); len(s) != 1 || s[0].Cases != 7 || (cause != "" && s[0].Failed != 7) {
			t.Errorf("%q: the summary is %+v", cause, s)
		}
	}
}

// A large batch holds several inputs, and each must be charged with its own matrices alone.
func TestInputsOfOneBatchAreToldApart(t *testing.T) {
	spoilZero := experimental.WithPanelFunc(func(p experimental.Panel[float32]) {
		if householder(p); p.At(0, 0) == 0 {
			p.Tau[0] = 1
		}
	})
	results := mustRun(t, Grid{Device: qrlib.CPU(), Filter: "3x3 batch=257 zero,identity,ones,hilbert", Options: []qrlib.Option{spoilZero}})
	for _, r := range results {
		if (r.Spec.Family == matgen.Zero) != (r.Failure != "") || r.Matrices < 32 {
			t.Errorf("%v, %d matrices", r, r.Matrices)
		}
	}
	if s := Summarize(results)[0]; s.Hardest.Spec.Family != matgen.Zero || results[0].Matrices == 257 {
		t.Errorf("the hardest case is %v, and the first had %d matrices", s.Hardest, results[0].Matrices)
	}
}

// Every batch up to 1100 is tried here, where the grid steps through them.
func TestBatchesReachEveryPath(t *testing.T) {
	g := Grid{Precisions: []qrlib.Precision{qrlib.Auto}}
	for _, size := range []qrlib.Shape{shape(1, 32, 32), shape(1, 512, 512), shape(1, 512, 32)} {
		paths, err := choosePaths[float32](g, "h100", size, maxBytesOnGPU)
		if err != nil {
			t.Fatal(err)
		}
		var reached []string
		for _, p := range paths {
			reached = append(reached, p.traits...)
		}
		for size.Batch = 1; size.Batch <= 1100; size.Batch++ {
			p, err := findPath[float32](g, "h100", size)
			if missed := slices.IndexFunc(p.traits, func(trait string) bool { return !slices.Contains(reached, trait) }); err != nil || missed >= 0 {
				t.Fatalf("%v: no batch of the grid has %v (error %v)", size, p.traits[max(missed, 0):], err)
			}
		}
	}
}

func TestGridsThatCannotRun(t *testing.T) {
	cpu := qrlib.CPU()
	for _, g := range []Grid{{Filter: "nothing"}, {Precisions: []qrlib.Precision{"fp8"}}, {Float64: true, Precisions: []qrlib.Precision{qrlib.TF32}}} {
		g.Device = cpu
		if _, err := g.Run(t.Context()); !errors.Is(err, qrlib.ErrOption) {
			t.Errorf("%+v: got %v", g, err)
		}
	}
	for _, r := range mustRun(t, Grid{Device: cpu, Filter: "2 ones", Options: []qrlib.Option{qrlib.WithVariant(qrlib.SharedPanel)}}) {
		if r.Skipped == "" || r.Failure != "" {
			t.Errorf("a GPU variant on the CPU: %v", r)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results, err := Grid{Device: cpu, Quick: true, Progress: func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	}}.Run(ctx)
	if !errors.Is(err, context.Canceled) || len(results) != 1 || results[0].Failure != "" {
		t.Errorf("an interrupted grid: %v, %v", results, err)
	}
}

func TestABadQFailsACaseWithGoodReflectors(t *testing.T) {
	r := Result{Bound: Promise[float32](100, 100)}
	r.judge(outcome{Report: Report{Matrices: []Errors{{}}}, explicit: []Errors{{Orthogonality: 5e-5}}, differs: []int32{0}}, 0, 1)
	if !strings.HasPrefix(r.Failure, "with Q formed, orthogonality 5e-05 is over") {
		t.Errorf("the failure is %q", r.Failure)
	}
}
