package sweep

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/matgen"
)

// The operations of the suite "solves". All but OpSolvePlan are calls on host
// data, with their transfers and the allocation of their results.
const (
	OpHostFactor    = "host-factor"    // qrlib.Factor
	OpPivot         = "pivot"          // qrlib.Factor with pivoting
	OpSolve         = "solve"          // qrlib.LeastSquares with one right-hand side
	OpSolveRepeated = "solve-repeated" // the same, with the first column of A again as its last
	OpSolveMany     = "solve-256"      // qrlib.LeastSquares with 256 right-hand sides
	OpTransferMany  = "transfer-256"   // only the upload of those, and the download of a new X
	OpSolvePlan     = "solve-plan"     // a qrlib.SolvePlan on device data, with one right-hand side
)

const manyRightHandSides = 256

var solverOps = []string{OpHostFactor, OpPivot, OpSolve, OpSolveRepeated, OpSolveMany, OpTransferMany, OpSolvePlan}

// Ops lists the operations that can be timed.
func Ops() []string { return append([]string{OpFactor, OpQR}, solverOps...) }

// InSolves reports whether the operation is one of the suite "solves".
func (c Case) InSolves() bool { return slices.Contains(solverOps, c.Op) }

func (c Case) solves() bool { return c.InSolves() && c.Op != OpHostFactor && c.Op != OpPivot }

func (c Case) rightHandSides() int {
	if c.Op == OpSolveMany || c.Op == OpTransferMany {
		return manyRightHandSides
	}
	return 1
}

// solverJob is the operation whose kernels include all that the case needs.
func (c Case) solverJob() schedule.Op {
	switch c.Op {
	case OpHostFactor, OpTransferMany:
		return schedule.Factor
	case OpPivot:
		return schedule.Pivot
	}
	return schedule.Solve
}

// OverFactor is the time of r over that of [OpHostFactor] on the same input, by the
// same method. It reports whether r is a pivoting or a solve with one right-hand
// side on host data, and that other record is there.
func OverFactor(records []Record, r Record) (ratio float64, found bool) {
	factor, found := timeOf(records, r, OpHostFactor)
	return r.MS / factor, found && r.Ran() && (r.Op == OpPivot || r.Op == OpSolve || r.Op == OpSolveRepeated)
}

// OverOneSolve is the time of r, a record of [OpSolveMany], less that of
// [OpTransferMany], over that of [OpSolve]. It reports whether all are there.
func OverOneSolve(records []Record, r Record) (ratio float64, found bool) {
	one, found := timeOf(records, r, OpSolve)
	transfer, moved := timeOf(records, r, OpTransferMany)
	return max(r.MS-transfer, 0) / one, found && (moved || !r.GPU) && r.Ran() && r.Op == OpSolveMany
}

// timeOf finds the record that differs from r only in its operation.
func timeOf(records []Record, r Record, op string) (ms float64, found bool) {
	r.Op = op
	at := slices.IndexFunc(records, func(other Record) bool { return other.Ran() && other.measurement() == r.measurement() })
	if at < 0 {
		return 0, false
	}
	return records[at].MS, true
}

// system is the input of a case of the suite "solves". It must not be changed.
type system[T qrlib.Float] struct {
	a, b *qrlib.Batch[T] // b is nil for a factorization
	// shortest has the norm of each matrix's minimum-norm solution for the first
	// right-hand side, if A is wide.
	shortest []float64
	repeated bool
}

func newSystem[T qrlib.Float](ctx context.Context, b *bench, c Case) (s system[T], err error) {
	if s.a, err = hostInput[T](b, c); err != nil || !c.solves() {
		return s, err
	}
	if s.repeated = c.Op == OpSolveRepeated && c.N > 1; s.repeated {
		s.a = s.a.Clone()
		for row := range slices.Chunk(s.a.Data, c.N) {
			row[c.N-1] = row[0]
		}
	}
	shape := qrlib.Shape{Batch: c.Batch, M: c.M, N: c.rightHandSides()}
	if s.b, err = matgen.Generate[T](shape, matgen.Spec{Seed: c.Seed + 1}); err == nil && c.M < c.N {
		err = s.plantShortest(ctx)
	}
	return s, err
}

// solverTrial prepares a case of the suite "solves", and warms it up.
func solverTrial[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, c Case) (t trial, err error) {
	s, err := newSystem[T](ctx, b, c)
	if err != nil {
		return t, err
	}
	options := append(c.options(b.Options), qrlib.WithDevice(b.Device))
	warmUps := 1
	switch {
	case c.Implementation != QRLab:
		t, err = solverPeerTrial(ctx, b, s, c)
	case c.Op == OpHostFactor:
		t = factorTrial(ctx, b, s.a, options)
	case c.Op == OpPivot:
		t = factorTrial(ctx, b, s.a, append(options, qrlib.WithPivoting()))
	case c.Op == OpTransferMany:
		t, err = transferTrial(b, scope, s)
	case c.Op == OpSolvePlan:
		if t, err = solvePlanTrial(ctx, b, scope, s, options); b.gpu != nil {
			warmUps = cuda.RunsToGraph
		}
	default:
		t = leastSquaresTrial(ctx, s, options)
	}
	t.inputs = 1
	for i := 0; i < warmUps && err == nil; i++ {
		_, err = t.pass()
	}
	return t, err
}

// hostPass times a call that allocates its result.
func hostPass(call func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		runtime.GC() // the previous result is not this call's to collect
		return wallTime(func() error { return unlessMatrices(call()) })
	}
}

func factorTrial[T qrlib.Float](ctx context.Context, b *bench, a *qrlib.Batch[T], options []qrlib.Option) trial {
	var f *qrlib.Factorization[T]
	return trial{
		pass: hostPass(func() (err error) {
			f, err = qrlib.Factor(ctx, a, options...)
			return err
		}),
		describe: func(r *Record) error { return judgeFactorization(ctx, b.Device, r, a, f) },
	}
}

func leastSquaresTrial[T qrlib.Float](ctx context.Context, s system[T], options []qrlib.Option) trial {
	var solution *qrlib.Solution[T]
	return trial{
		pass: hostPass(func() (err error) {
			solution, err = qrlib.LeastSquares(ctx, s.a, s.b, options...)
			return err
		}),
		describe: func(r *Record) error { return s.judge(ctx, r, solution.X) },
	}
}

func transferTrial[T qrlib.Float](b *bench, scope *harness.Scope, s system[T]) (trial, error) {
	up, down := harness.NewBuffer[T](scope, b.Device, s.b.Batch, s.b.M, s.b.N), harness.NewBuffer[T](scope, b.Device, s.b.Batch, s.a.N, s.b.N)
	return trial{
		pass: hostPass(func() error {
			uploaded := up.Upload(s.b)
			_, downloaded := down.Download()
			return cmp.Or(uploaded, downloaded)
		}),
		describe: func(r *Record) error {
			r.Unchecked = true
			return nil
		},
	}, scope.Err
}

func solvePlanTrial[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, s system[T], options []qrlib.Option) (trial, error) {
	plan, err := qrlib.NewSolvePlan[T](b.Device, s.a.Shape, s.b.N, options...)
	scope.Keep(plan, err)
	a, rhs := uploaded(scope, b.Device, s.a), uploaded(scope, b.Device, s.b)
	x := harness.NewBuffer[T](scope, b.Device, s.a.Batch, s.a.N, s.b.N)
	pass := func() (time.Duration, error) {
		if err := harness.Poison(x); err != nil { // what is checked must come from the last pass
			return 0, err
		}
		if b.gpu != nil {
			return b.stopwatch.Time(func() error { return plan.Enqueue(a.View(), rhs.View(), x.View(), uintptr(b.stopwatch.Stream())) })
		}
		return wallTime(func() error {
			_, err := plan.Run(ctx, a, rhs, x)
			return unlessMatrices(err)
		})
	}
	describe := func(r *Record) error {
		solution, err := x.Download()
		if err == nil {
			err = s.judge(ctx, r, solution)
		}
		if err != nil || !b.Profile {
			return err
		}
		p, err := plan.Profile(ctx, a, rhs)
		if err == nil {
			r.Steps = stepTimes(p)
		}
		return err
	}
	return trial{pass: pass, describe: describe}, scope.Err
}

// uploaded copies a batch to a new buffer in a scope.
func uploaded[T qrlib.Float](scope *harness.Scope, device *qrlib.Device, from *qrlib.Batch[T]) *qrlib.Buffer[T] {
	buffer := harness.NewBuffer[T](scope, device, from.Batch, from.M, from.N)
	if scope.Err == nil {
		scope.Err = buffer.Upload(from)
	}
	return buffer
}
