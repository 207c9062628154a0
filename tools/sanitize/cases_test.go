// Package sanitize_test holds the cases that the script run passes through
// compute-sanitizer: small odd shapes that between them launch every kernel.
package sanitize_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"testing"
	"time"

	kernels "github.com/qrlab/qrlab/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/sweep"
	"github.com/qrlab/qrlab/qrlib/verify"
)

var (
	part  = flag.Int("part", 0, "run only the cases whose index leaves this remainder")
	parts = flag.Int("parts", 1, "the number of parts that the cases are dealt into")
)

// operation does something with a batch on the GPU.
type operation[T qrlib.Float] func(ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error

type sanitizerCase struct {
	name string
	run  func(context.Context, *qrlib.Device) error
}

func newCase[T qrlib.Float](name string, op operation[T], family matgen.Family, m, n int, options ...qrlib.Option) sanitizerCase {
	return sanitizerCase{fmt.Sprintf("%s/%T/%s/%dx%d", name, T(0), family, m, n), func(ctx context.Context, device *qrlib.Device) error {
		a, err := matgen.Generate[T](qrlib.Shape{Batch: 3, M: m, N: n}, matgen.Spec{Family: family})
		if err != nil {
			return err
		}
		return op(ctx, a, append(options, qrlib.WithDevice(device)))
	}}
}

func passesGate(report verify.Report, err error) error {
	if err == nil && !report.Gate() {
		return errors.New(report.String())
	}
	return err
}

func factor[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error {
	f, err := qrlib.Factor(ctx, a, options...)
	if err != nil {
		return err
	}
	return passesGate(verify.Check(ctx, a, f.H, f.Tau))
}

func formQ[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error {
	q, r, err := qrlib.QR(ctx, a, options...)
	if err != nil {
		return err
	}
	return passesGate(verify.CheckQR(ctx, a, q, r))
}

func applyQ[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error {
	f, err := qrlib.Factor(ctx, a, options...)
	if err != nil {
		return err
	}
	q, full := f.FullQ(ctx)
	_, left := f.ApplyQT(ctx, qrlib.Left, a)
	_, right := f.ApplyQ(ctx, qrlib.Right, q)
	_, solved := f.Solve(ctx, a)
	return errors.Join(full, left, right, solved)
}

func solve[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error {
	b, err := matgen.Generate[T](qrlib.Shape{Batch: a.Batch, M: a.M, N: 3}, matgen.Spec{Seed: 1})
	if err == nil {
		_, err = qrlib.LeastSquares(ctx, a, b, options...)
	}
	return err
}

// algebra multiplies A by its transpose from the left, and solves with its triangle from each side.
func algebra[T qrlib.Float](ctx context.Context, a *qrlib.Batch[T], options []qrlib.Option) error {
	gram, multiplied := qrlib.Multiply(ctx, qrlib.Trans, qrlib.NoTrans, a, a, options...)
	_, left := qrlib.SolveTriangular(ctx, qrlib.Left, qrlib.NoTrans, gram, gram, options...)
	_, right := qrlib.SolveTriangular(ctx, qrlib.Right, qrlib.NoTrans, gram, a, options...)
	return errors.Join(multiplied, left, right)
}

// generateAndCheck makes matrices, and checks their factors, on the device.
func generateAndCheck(ctx context.Context, device *qrlib.Device) error {
	shape := qrlib.Shape{Batch: 3, M: 99, N: 71}
	shapes := []qrlib.Shape{shape, shape, {Batch: 3, M: 1, N: 71}, {Batch: 3, M: 71, N: 71}}
	var buffers []*qrlib.Buffer[float32]
	for _, shape := range shapes {
		buffer, err := qrlib.NewBuffer[float32](device, shape)
		if err != nil {
			return err
		}
		defer buffer.Close()
		buffers = append(buffers, buffer)
	}
	plan, err := qrlib.NewPlan[float32](device, shape)
	if err != nil {
		return err
	}
	defer plan.Close()
	a, out, tau, r := buffers[0], buffers[1], buffers[2], buffers[3]
	return errors.Join(
		matgen.Fill(ctx, a, matgen.Spec{Family: matgen.RandSVD, Cond: 2}),
		plan.Run(ctx, a, out, tau), passesGate(verify.CheckBuffers(ctx, a, out, tau)),
		plan.RunQR(ctx, a, out, r), passesGate(verify.CheckQRBuffers(ctx, a, out, r)),
	)
}

// manyTiny has enough matrices for them to pass through shared memory.
func manyTiny(m, n int) func(context.Context, *qrlib.Device) error { return manyOf(4301, m, n) }

func manyOf(batch, m, n int) func(context.Context, *qrlib.Device) error {
	return func(ctx context.Context, device *qrlib.Device) error {
		a, err := matgen.Generate[float32](qrlib.Shape{Batch: batch, M: m, N: n}, matgen.Spec{})
		if err != nil {
			return err
		}
		return factor(ctx, a, []qrlib.Option{qrlib.WithDevice(device)})
	}
}

func verifyOneSize(ctx context.Context, device *qrlib.Device) error {
	results, err := verify.Grid{Device: device, Quick: true, Filter: "33x33 batch=3 ones"}.Run(ctx)
	for _, result := range results {
		if result.Failure != "" {
			err = errors.Join(err, errors.New(result.String()))
		}
	}
	return err
}

// peerEntry is the kernel that only timePeer launches.
const peerEntry = "transpose"

func timePeer(ctx context.Context, device *qrlib.Device) error {
	if gputest.Simulated() {
		return fmt.Errorf("%w: the simulator has no peers", qrlib.ErrUnsupported)
	}
	peer := sweep.Case{Implementation: sweep.CuBLAS, Batch: 3, M: 45, N: 37}
	records, err := sweep.Run(ctx, []sweep.Case{peer}, sweep.Config{Device: device, Budget: time.Nanosecond})
	if err == nil && !records[0].Gate {
		return fmt.Errorf("the peer failed: %s", records[0].Reason)
	}
	return err
}

func variantCases() (cases []sanitizerCase) {
	for _, v := range qrlib.Variants() {
		name, variant := string(v.Name), qrlib.WithVariant(v.Name)
		cases = append(cases, newCase(name, factor[float32], matgen.Dense, 171, 139, variant))
		if _, err := qrlib.Describe[float64]("h100", qrlib.Shape{Batch: 3, M: 99, N: 71}, variant); err == nil {
			cases = append(cases, newCase(name, factor[float64], matgen.Dense, 99, 71, variant))
		}
	}
	return cases
}

func optionCases() (cases []sanitizerCase) {
	plain := qrlib.WithVariant("compact-wy")
	for _, builder := range qrlib.TBuilders() {
		cases = append(cases, newCase(string(builder), factor[float32], matgen.Dense, 45, 37, plain, qrlib.WithTBuilder(builder)))
	}
	for _, mode := range []qrlib.Precision{qrlib.TF32x3, qrlib.FP16x3} {
		for _, variant := range []qrlib.Variant{"compact-wy", "fused-update"} {
			options := []qrlib.Option{qrlib.WithVariant(variant), qrlib.WithPrecision(mode)}
			cases = append(cases, newCase(fmt.Sprint(variant, ",", mode), factor[float32], matgen.Dense, 99, 71, options...))
		}
	}
	// Each way in which a sweep reads V: rounded to TF32, as float32 for either kind of format, and as one of two terms.
	for _, mode := range []qrlib.Precision{qrlib.TF32, "tf32x3:fp16", "bf16x3:tf32", "fp16x3:fp16"} {
		options := []qrlib.Option{qrlib.WithVariant("streamed-update"), qrlib.WithPrecision(mode)}
		cases = append(cases, newCase(fmt.Sprint("sweep,", mode), factor[float32], matgen.Dense, 301, 139, options...))
	}
	return append(cases, newCase("deflation", factor[float32], matgen.RankDef, 75, 71, plain, qrlib.WithWidth(7), qrlib.WithDeflation(1e-6)))
}

// allCases also has the shapes and inputs that take other paths: tiny, tall,
// aligned, and too ill-conditioned for a Cholesky panel.
func allCases() []sanitizerCase {
	return slices.Concat(variantCases(), optionCases(), []sanitizerCase{
		newCase("tsqr", factor[float32], matgen.Dense, 2101, 7, qrlib.WithVariant("tsqr")),
		newCase("grid-panel", factor[float32], matgen.Dense, 2101, 7, qrlib.WithVariant("grid-panel")),
		newCase("q", formQ[float32], matgen.Dense, 7, 5),
		newCase("q", formQ[float32], matgen.Dense, 45, 37),
		newCase("q", formQ[float32], matgen.Dense, 301, 211),
		newCase("q", formQ[float32], matgen.Dense, 300, 212, qrlib.WithPositiveDiagonal()),
		newCase("q", formQ[float32], matgen.Ones, 1101, 71),
		newCase("q", formQ[float32], matgen.Ones, 1101, 99),
		newCase("sweep", factor[float32], matgen.Dense, 301, 99, qrlib.WithVariant("streamed-update"), qrlib.WithPrecision(qrlib.FP32)),
		newCase("resident", formQ[float32], matgen.Repeated, 600, 200, qrlib.WithVariant(qrlib.ResidentUpdate)),
		newCase("resident,fp16", factor[float32], matgen.Upper, 120, 201, qrlib.WithVariant(qrlib.ResidentUpdate), qrlib.WithPrecision(qrlib.FP16)),
		newCase("resident,two blocks", factor[float32], matgen.Dense, 500, 260, qrlib.WithVariant(qrlib.ResidentUpdate)),
		newCase("resident,one team,head", factor[float32], matgen.Dense, 290, 3001, qrlib.WithVariant(qrlib.ResidentUpdate)),
		newCase("resident,head", factor[float32], matgen.Dense, 520, 1900, qrlib.WithVariant(qrlib.ResidentUpdate)),
		newCase("wide", formQ[float32], matgen.Dense, 700, 580, qrlib.WithVariant(qrlib.WideUpdate)),
		newCase("wide,fp16", factor[float32], matgen.Upper, 220, 401, qrlib.WithVariant(qrlib.WideUpdate), qrlib.WithPrecision(qrlib.FP16)),
		newCase("q", formQ[float32], matgen.Repeated, 700, 64),
		newCase("q", formQ[float32], matgen.Dense, 701, 21),
		newCase("q,sweeps", formQ[float32], matgen.Dense, 4101, 99),
		newCase("zero tails", factor[float32], matgen.Band, 99, 99, qrlib.WithVariant(qrlib.CholeskyPanel)),
		newCase("t4", formQ[float32], matgen.Dense, 601, 99, qrlib.AsGPU("t4")),
		newCase("rtx4090", factor[float32], matgen.Ones, 1101, 68, qrlib.AsGPU("rtx4090")),
		newCase("q", formQ[float64], matgen.Dense, 301, 99),
		newCase("apply", applyQ[float32], matgen.Dense, 99, 71),
		newCase("pivot", applyQ[float32], matgen.RankDef, 45, 37, qrlib.WithPivoting()),
		newCase("solve", solve[float32], matgen.Dense, 13, 5),
		newCase("solve", solve[float32], matgen.Dense, 45, 12),
		newCase("solve", solve[float32], matgen.RankDef, 1101, 71),
		newCase("solve", solve[float64], matgen.Dense, 45, 37),
		newCase("solve", solve[float64], matgen.Dense, 71, 501),
		newCase("algebra", algebra[float32], matgen.Dense, 301, 71),
		newCase("algebra", algebra[float64], matgen.Dense, 45, 37),
		newCase("solve", solve[float32], matgen.RankDef, 45, 301),
		newCase("solve", solve[float32], matgen.RankDef, 261, 257),
		{"many resident strips", manyOf(265, 330, 140)},
		{"carried columns", manyOf(17, 2050, 131)},
		{"a copy and seams", manyOf(66, 320, 321)},
		{"many tiny, unaligned", manyTiny(7, 5)},
		{"many tiny, padded", manyTiny(6, 6)},
		{"generate and check", generateAndCheck},
		{"verify", verifyOneSize},
		{"peer", timePeer},
	})
}

func TestCases(t *testing.T) {
	gpu := gputest.Require(t)
	device, err := qrlib.OpenDevice("cuda")
	if err != nil {
		t.Fatal(err)
	}
	cases, ran := allCases(), 0
	for i := *part; i < len(cases); i += *parts {
		t.Run(cases[i].name, func(t *testing.T) {
			ran++
			if err := cases[i].run(t.Context(), device); errors.Is(err, qrlib.ErrUnsupported) {
				t.Skip(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	// Other devices plan otherwise, and may lack the features of some kernels.
	if ran < len(cases) || gpu.Capability != 90 {
		return
	}
	for _, entry := range allEntries(t) {
		if !slices.Contains(gpu.Entries(), entry) && (entry != peerEntry || !gputest.Simulated()) {
			t.Errorf("no case launches the kernel %s", entry)
		}
	}
}

var entryName = regexp.MustCompile(`extern "C" __global__ void\s+(?:__\w+__\((?:[^()]|\([^()]*\))*\)\s+)*(\w+)\(`)

func allEntries(t *testing.T) (entries []string) {
	t.Helper()
	files, err := fs.Glob(kernels.Sources, "*/*.cu")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text, err := fs.ReadFile(kernels.Sources, file)
		matches := entryName.FindAllSubmatch(text, -1)
		if len(matches) == 0 {
			t.Fatalf("no kernel found in %s (%v)", file, err)
		}
		for _, match := range matches {
			entries = append(entries, string(match[1]))
		}
	}
	return entries
}

// TestEveryFileHasAKernel also tells the script which kernels are ours.
func TestEveryFileHasAKernel(t *testing.T) {
	for _, entry := range allEntries(t) {
		t.Log("entry", entry)
	}
}
