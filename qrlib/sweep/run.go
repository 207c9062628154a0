package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// Config says how to run cases. The zero Config times them on the default
// device, in silence, and writes no file.
type Config struct {
	Device *qrlib.Device
	// Budget is the time to spend on the repeats of each case, after the warm-up.
	// The default is 0.1 s on a GPU and 0.5 s on the CPU.
	Budget time.Duration
	// Options apply to this library's cases, before each case's own choices.
	// They are not recorded.
	Options []qrlib.Option

	// HostToHost also times a call on host memory, transfers and all.
	HostToHost bool
	// Profile also times each step of a factorization.
	Profile bool
	// Ceilings also measures the device's limits, which give each case its floor.
	Ceilings bool

	// Label names the run in each record; see [Record.RunLabel].
	Label string
	// Output is a results file, to which each record is appended as it is made.
	// A case that the file shows to have run on this model of device, under this
	// label, is not run again, unless Again is set.
	Output string
	Again  bool
	// Reused, if set, is given each record that is taken from Output and not timed.
	Reused func(Record)
	// PassedOver, if set, is given each case that [Compile] leaves out, with the reason.
	PassedOver func(Case, error)

	// Progress, if set, hears how far each stage ("compiling", "timing") is.
	Progress func(stage string, done, total int)
}

// Run times and checks the cases, and returns a record for each distinct one,
// in order. A case that cannot run has its reason recorded, and wrong factors
// show in the record's errors. An error is for a sweep that could not go on,
// and comes with the records so far.
func Run(ctx context.Context, cases []Case, config Config) (records []Record, err error) {
	if cases, err = validated(cases); err != nil {
		return nil, err
	}
	b, err := newBench(config)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, b.Close()) }()
	j, err := openJournal(config.Output)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, j.Close()) }()

	earlier := func(c Case) (Record, bool) {
		r, found := j.earlier[measurement{c, b.deviceName, config.Label}]
		return r, found && !config.Again
	}
	var pending []Case
	for _, c := range cases {
		if r, found := earlier(c); !found || !r.Ran() {
			pending = append(pending, c)
		}
	}
	// A kernel that does not compile here is the reason of each case that needs it.
	_ = Compile(ctx, b.Device.String(), pending, b.Config)
	for _, c := range cases {
		b.Progress("timing", len(records), len(cases))
		r, found := earlier(c)
		if !found || !r.Ran() {
			oldReason := r.Reason
			if r, err = b.measure(ctx, c); err != nil {
				return records, err
			}
			r.RunLabel = config.Label
			if !found || r.Reason != oldReason {
				err = j.append(r)
			}
		} else if config.Reused != nil {
			config.Reused(r)
		}
		if records = append(records, r); err != nil {
			return records, err
		}
	}
	b.Progress("timing", len(records), len(cases))
	return records, nil
}

func validated(cases []Case) ([]Case, error) {
	cases = distinct(cases)
	for _, c := range cases {
		if err := c.validate(); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// Compile fills the kernel cache with all that the cases need on a target of
// [qrlib.Targets], the checker's and the generator's kernels included. It needs
// no GPU, and of the config uses only Options, Progress and PassedOver. Cases
// that cannot run on the target are passed over.
func Compile(ctx context.Context, target string, cases []Case, config Config) error {
	cases, err := validated(cases)
	if err != nil {
		return err
	}
	var kernels []cuda.Kernel
	for _, c := range cases {
		more, err := c.kernels(target, config.Options)
		if err != nil && !errors.Is(err, qrlib.ErrUnsupported) && !errors.Is(err, qrlib.ErrOption) {
			return fmt.Errorf("%v: %w", c, err)
		}
		if err != nil && config.PassedOver != nil {
			config.PassedOver(c, err)
		}
		kernels = append(kernels, more...)
	}
	return harness.Compile(ctx, target, kernels, config.Progress)
}

func (c Case) kernels(target string, options []qrlib.Option) ([]cuda.Kernel, error) {
	if c.DType == Float64 {
		return kernelsOf[float64](c, target, options)
	}
	return kernelsOf[float32](c, target, options)
}

func kernelsOf[T qrlib.Float](c Case, target string, options []qrlib.Option) ([]cuda.Kernel, error) {
	if c.Implementation != QRLab {
		return append(harness.OwnKernels[T](), transposeKernel[T]()), nil
	}
	if c.InSolves() {
		kernels, err := harness.KernelsOf[T](target, c.solverJob(), c.Shape(), c.rightHandSides(), c.options(options))
		return append(kernels, harness.OwnKernels[T]()...), err
	}
	_, kernels, err := harness.Describe[T](target, c.Shape(), c.Op == OpQR, c.options(options))
	return append(kernels, harness.OwnKernels[T]()...), err
}
