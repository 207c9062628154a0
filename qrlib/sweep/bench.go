package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// The method's constants.
const (
	gpuBudget, cpuBudget = 100 * time.Millisecond, 500 * time.Millisecond

	// A pass on a GPU goes through as many distinct inputs as fit these limits.
	maxInputs     = 50
	maxInputBytes = 256 << 20

	// A case that has spent its budget goes on to fewRepeats, unless that takes
	// it over overrun times the budget.
	fewRepeats, maxRepeats = 5, 101
	overrun                = 4
)

// bench is what the cases of one sweep share.
type bench struct {
	Config
	deviceName string       // as records give it
	gpu        *cuda.Device // nil, with the next two, on the CPU
	stopwatch  *cuda.Stopwatch
	peers      *cuda.Peers

	ceilings map[ceilingKey]Ceilings
	tooSlow  map[Case]error // what probing cuBLAS found, by shape and type
	// The latest input made on the host: neighbouring cases share theirs.
	hostCase  Case
	hostInput any
}

func newBench(config Config) (b *bench, err error) {
	if config.Budget < 0 {
		return nil, fmt.Errorf("%w: the budget %v is negative", qrlib.ErrOption, config.Budget)
	}
	b = &bench{Config: config, ceilings: map[ceilingKey]Ceilings{}, tooSlow: map[Case]error{}}
	if b.Progress == nil {
		b.Progress = func(string, int, int) {}
	}
	if b.Device, err = harness.OrAuto(b.Device); err != nil {
		return nil, err
	}
	if b.deviceName, err = harness.DeviceName(b.Device, b.Options); err != nil {
		return nil, err
	}
	if b.gpu, err = harness.GPU(b.Device); b.gpu == nil {
		b.Budget = cmp.Or(b.Budget, cpuBudget)
		return b, err
	}
	b.Budget = cmp.Or(b.Budget, gpuBudget)
	if b.stopwatch, err = b.gpu.NewStopwatch(); err != nil {
		return nil, err
	}
	b.peers = b.gpu.NewPeers(b.stopwatch.Stream())
	return b, nil
}

func (b *bench) Close() error {
	if b.gpu == nil {
		return nil
	}
	return cmp.Or(b.peers.Close(), b.stopwatch.Close())
}

// measure makes the record of a case. It fails only if no other case could run either.
func (b *bench) measure(ctx context.Context, c Case) (Record, error) {
	blank := Record{
		Version: FormatVersion, Case: c, Device: b.deviceName, GPU: b.gpu != nil,
		Libraries: libraries(b.Device, c.Implementation), Commit: commit(), Time: time.Now().UTC().Truncate(time.Second),
	}
	r, measure := blank, measureAs[float32]
	if c.DType == Float64 {
		measure = measureAs[float64]
	}
	err := cmp.Or(ctx.Err(), measure(ctx, b, &r))
	if err == nil || ctx.Err() != nil {
		return r, ctx.Err()
	}
	if b.gpu != nil && b.gpu.Synchronize() != nil { // a kernel's fault leaves the GPU unusable
		return r, fmt.Errorf("%v: %w", c, err)
	}
	r, nan := blank, math.NaN()
	r.Reason, r.MS, r.Residual, r.ColumnResidual, r.Orthogonality = err.Error(), nan, nan, nan, nan
	return r, nil
}

// trial is a case made ready to time.
type trial struct {
	inputs int
	// pass makes one call on each input, and returns the time of them all.
	pass func() (time.Duration, error)
	// times are those of the passes made so far that count.
	times []time.Duration
	// check measures the outputs of the latest pass. If it is nil, describe does that.
	check func() (verify.Report, error)
	// describe, if set, adds to the record what else there is to know.
	describe func(*Record) error
}

func measureAs[T qrlib.Float](ctx context.Context, b *bench, r *Record) (err error) {
	if err := afford[T](b, r.Case); err != nil {
		return err
	}
	var scope harness.Scope
	defer func() { err = cmp.Or(err, scope.Close()) }()
	prepare := ourTrial[T]
	switch name := r.Implementation; {
	case r.InSolves():
		prepare = solverTrial[T]
	case name == QRLab:
	case !slices.Contains(PeersOf(b.Device), name):
		return fmt.Errorf("%s does not run on %s", name, b.Device.Name())
	case b.gpu != nil:
		prepare = gpuPeerTrial[T]
	default:
		prepare = cpuPeerTrial[T]
	}
	t, err := prepare(ctx, b, &scope, r.Case)
	if err != nil {
		return err
	}
	if t.times, err = repeat(ctx, b.Budget, t.times, t.pass); err != nil {
		return err
	}
	r.Inputs, r.Repeats = t.inputs, len(t.times)
	perCall := func(pass time.Duration) float64 { return milliseconds(pass) / float64(t.inputs) }
	r.MS, r.MinMS, r.MaxMS = perCall(median(t.times)), perCall(slices.Min(t.times)), perCall(slices.Max(t.times))

	if t.check != nil {
		report, err := t.check()
		if err != nil {
			return err
		}
		r.setErrors(report)
	}
	if t.describe != nil {
		err = t.describe(r)
	}
	if err == nil && b.Ceilings && !r.InSolves() {
		r.Ceilings, err = ceilingsFor[T](ctx, b, r.Case)
	}
	return err
}

func (r *Record) setErrors(report verify.Report) {
	r.Residual, r.ColumnResidual, r.Orthogonality = report.Residual, report.ColumnResidual, report.Orthogonality
	r.Gate, r.Promise = report.Gate(), report.Promise()
}

// repeat adds to the times of a pass until the budget is spent. There is then at least one.
func repeat(ctx context.Context, budget time.Duration, times []time.Duration, pass func() (time.Duration, error)) ([]time.Duration, error) {
	start := time.Now()
	for _, t := range times {
		start = start.Add(-t)
	}
	for {
		spent, count := time.Since(start), len(times)
		if count == maxRepeats || (count >= fewRepeats && spent >= budget) || (count > 0 && spent/overrun >= budget) {
			return times, nil
		}
		t, err := pass()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		times = append(times, t)
	}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// milliseconds is never zero, even where the clock is too coarse for a call.
func milliseconds(t time.Duration) float64 { return float64(max(t, 1)) / float64(time.Millisecond) }

// wallTime times work by the host's clock.
func wallTime(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// inputCount is the number of distinct inputs in a pass on a GPU.
func (c Case) inputCount() int {
	return min(max(maxInputBytes/(c.Batch*c.M*c.N*c.elementSize()), 1), maxInputs)
}

// hostInput is the input of a case, in host memory. It must not be changed.
func hostInput[T qrlib.Float](b *bench, c Case) (*qrlib.Batch[T], error) {
	input := Case{DType: c.DType, Batch: c.Batch, M: c.M, N: c.N, Family: c.Family, Cond: c.Cond, Seed: c.Seed}
	if input != b.hostCase {
		b.hostCase, b.hostInput = Case{}, nil
		a, err := matgen.Generate[T](c.Shape(), c.spec())
		if err != nil {
			return nil, err
		}
		b.hostCase, b.hostInput = input, a
	}
	return b.hostInput.(*qrlib.Batch[T]), nil
}

// operands are the input and the two outputs of a case, for several inputs end to end.
type operands[T qrlib.Float] struct {
	op      string
	a, x, y *qrlib.Buffer[T] // A, H and tau, or A, Q and R
}

// newOperands allocates the operands of a case, and generates its inputs.
func newOperands[T qrlib.Float](ctx context.Context, b *bench, scope *harness.Scope, c Case, inputs int) (operands[T], error) {
	buffer := func(m, n int) *qrlib.Buffer[T] { return harness.NewBuffer[T](scope, b.Device, inputs*c.Batch, m, n) }
	o, k := operands[T]{op: c.Op, a: buffer(c.M, c.N)}, min(c.M, c.N)
	if c.Op == OpQR {
		o.x, o.y = buffer(c.M, k), buffer(k, c.N)
	} else {
		o.x, o.y = buffer(c.M, c.N), buffer(1, k)
	}
	if scope.Err != nil {
		return o, scope.Err
	}
	if b.gpu != nil {
		return o, matgen.Fill(ctx, o.a, c.spec(), c.laterSpecs(inputs)...)
	}
	a, err := hostInput[T](b, c)
	if err != nil {
		return o, err
	}
	return o, o.a.Upload(a)
}

// laterSpecs are those of the inputs after the first. Most families need none:
// one spec runs on through all the inputs. OneRepeated must start again in
// each, or only the first would have the matrix that sets it apart.
func (c Case) laterSpecs(inputs int) []matgen.Spec {
	if matgen.Family(c.Family) != matgen.OneRepeated {
		return nil
	}
	specs := make([]matgen.Spec, inputs-1)
	for i := range specs {
		specs[i] = c.spec()
		specs[i].Seed += uint64(i + 1)
	}
	return specs
}

func (o operands[T]) check(ctx context.Context) (verify.Report, error) {
	if o.op == OpQR {
		return verify.CheckQRBuffers(ctx, o.a, o.x, o.y)
	}
	return verify.CheckBuffers(ctx, o.a, o.x, o.y)
}
