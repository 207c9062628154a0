// Package backend stands between the public API and the two executors. A call's
// options add up to a [Config], which plans a job; an [Engine] runs the schedule
// on a device; and [Perform] does both for data in host memory.
//
// Package qrlib and the packages built on it all import this one, so those can
// make and read options without that being part of the public API.
package backend

import (
	"cmp"
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Config is the sum of a call's options.
type Config struct {
	Planning
	Device       *Device
	Pivot        bool
	Positive     bool
	Tolerance    float64
	RelativeRank bool
	MemoryLimit  int64
	Progress     func(done, total int)

	// These have no option in package qrlib. Package experimental and tests set them.
	CPU cpu.Config
	GPU gpu.Config
}

// Planning is the part of a Config that shapes the schedule.
type Planning struct {
	schedule.Options
	Threads  int
	NoHopper bool
	AsGPU    string // one of schedule.Profiles, or empty
}

const maxThreads = 4096

// Configure applies the options, and checks those that the planner does not see.
func Configure[Option ~func(*Config)](of element.Type, options []Option) (Config, error) {
	var c Config
	for _, apply := range options {
		if apply != nil {
			apply(&c)
		}
	}
	c.Element = of
	c.CustomPanel = c.CPU.CustomPanel != nil || c.GPU.CustomPanel != ""
	switch {
	case c.Threads < 0:
		return c, fmt.Errorf("%w: thread count %d is negative", schedule.ErrOption, c.Threads)
	case c.Threads > maxThreads:
		return c, fmt.Errorf("%w: thread count %d is over %d", schedule.ErrOption, c.Threads, maxThreads)
	case c.MemoryLimit < 0:
		return c, fmt.Errorf("%w: memory limit %d is negative", schedule.ErrOption, c.MemoryLimit)
	case !(c.Tolerance >= 0 && c.Tolerance < 1):
		return c, fmt.Errorf("%w: rank tolerance %g is outside [0, 1)", schedule.ErrOption, c.Tolerance)
	}
	return c, nil
}

// Automatic drops the choices of algorithm and arithmetic, and the reports of progress.
func (c Config) Automatic() Config {
	c.Options, c.Progress = schedule.Options{Element: c.Element}, nil
	c.CPU, c.GPU = cpu.Config{Path: c.CPU.Path}, gpu.Config{}
	return c
}

// Job is an operation with the parameters that the options give it. Columns are
// those of Q or of B.
func (c Config) Job(op schedule.Op, shape schedule.Shape, columns int) schedule.Job {
	job := schedule.Job{Op: op, Columns: columns}
	switch op {
	case schedule.Factor:
		job.Columns = 0
	case schedule.QR:
		job.Columns, job.Positive = shape.K(), c.Positive
	case schedule.Pivot:
		job.Columns, job.Tolerances = 0, c.tolerances(shape)
	case schedule.Solve, schedule.SolveFactored:
		job.Tolerances = c.tolerances(shape)
	}
	return job
}

// tolerances gives the thresholds for matrices of a shape.
func (c Config) tolerances(shape schedule.Shape) schedule.Tolerances {
	epsilon := c.Element.Epsilon()
	// A factorization leaves a few ε of error in a unit column, which grows slowly with the number of
	// reflectors. The rest of this is a margin for data that were rounded before they came here.
	roundings := 64 * max(1, math.Sqrt(float64(shape.K())/1024))
	// Float32 sums are kept short, so there the height does not matter. Float64 has digits to spare, and a GPU
	// sums up to 1024 rows, or a sixteenth of them, in one run: on equal terms that errs by a quarter of its length.
	if rows := max(shape.M, shape.N); c.Element == element.Float64 {
		roundings = max(roundings, float64(min(rows, 1024)), float64(rows/16))
	}
	standard := roundings * epsilon
	if c.RelativeRank { // NumPy's, but no tighter than a small matrix's own rounding
		standard = min(float64(max(shape.M, shape.N, 16))*epsilon, 0.5)
	}
	return schedule.Tolerances{Rank: cmp.Or(c.Tolerance, standard), Noise: 8 * epsilon, Relative: c.RelativeRank}
}
