package qrlib

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/settings"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// Option is a choice about how a call works. A later one overrides an earlier
// one, and a zero argument restores the default.
type Option func(*config)

// config is the sum of a call's options.
type config struct {
	planning
	hidden      settings.Settings
	device      *Device
	pivot       bool
	positive    bool
	tolerance   float64
	memoryLimit int64
	progress    func(done, total int)
}

// planning is the part of a config that shapes the schedule.
type planning struct {
	schedule.Options
	threads  int
	noHopper bool
}

// WithDevice chooses where the work is done. The default is OpenDevice("auto").
func WithDevice(device *Device) Option { return func(c *config) { c.device = device } }

// WithPrecision chooses the arithmetic of the large products. The default,
// Auto, has the accuracy of the element type.
func WithPrecision(precision Precision) Option {
	return func(c *config) { c.Precision = schedule.Precision(precision) }
}

// WithVariant chooses the algorithm. The default is the fastest for the shape
// and the device.
func WithVariant(variant Variant) Option {
	return func(c *config) { c.Variant = schedule.Variant(variant) }
}

// WithTBuilder chooses how a blocked variant forms T.
func WithTBuilder(builder TBuilder) Option {
	return func(c *config) { c.Builder = schedule.TBuilder(builder) }
}

// WithWidth sets the number of columns in a panel, from 1 to 128.
func WithWidth(columns int) Option { return func(c *config) { c.Width = columns } }

// WithInnerWidth sets the number of columns in an inner panel or leaf, for the
// variants that divide their panels.
func WithInnerWidth(columns int) Option { return func(c *config) { c.InnerWidth = columns } }

// WithDeflation stops each matrix once the Frobenius norm of what is left to
// factor is under tolerance·‖A‖, and sets that block and its tau to zero.
func WithDeflation(tolerance float64) Option { return func(c *config) { c.Deflation = tolerance } }

const maxThreads = 4096

// WithThreads limits the threads of the CPU back end. The default is GOMAXPROCS.
func WithThreads(threads int) Option { return func(c *config) { c.threads = threads } }

// WithoutHopper plans as for a GPU that lacks thread-block clusters and the
// other features of compute capability 9.0.
func WithoutHopper() Option { return func(c *config) { c.noHopper = true } }

// WithPivoting factors A·P = Q·R, taking at each step the remaining column of
// largest norm as LAPACK's geqp3 does, and finds the rank of each matrix.
func WithPivoting() Option { return func(c *config) { c.pivot = true } }

// WithPositiveDiagonal changes the signs of Q's columns and R's rows so that no
// diagonal entry of R is negative, which makes the factors of a matrix of full
// rank unique. H and Tau keep LAPACK's signs.
func WithPositiveDiagonal() Option { return func(c *config) { c.positive = true } }

// WithRankTolerance sets the size under which a pivot of the matrix with
// columns of unit length counts as zero. The default is max(M, N, 8)·ε, and
// at most 1/32.
func WithRankTolerance(tolerance float64) Option { return func(c *config) { c.tolerance = tolerance } }

// WithMemoryLimit caps the GPU memory that a call on host data uses, in bytes.
// The batch then goes through in chunks that fit. The default follows the
// memory that is free.
func WithMemoryLimit(bytes int64) Option { return func(c *config) { c.memoryLimit = bytes } }

// WithProgress has a call on host data report how many of its matrices are
// finished. Reports come one at a time, and the last has done equal to total.
func WithProgress(report func(done, total int)) Option {
	return func(c *config) { c.progress = report }
}

func init() {
	settings.Option = func(edit func(*settings.Settings)) any {
		return Option(func(c *config) { edit(&c.hidden) })
	}
}

// configureCall is configure for a call on host data, which finds its own device.
func configureCall[T Float](ctx context.Context, options []Option) (config, error) {
	c, err := configure[T](options)
	if err == nil && c.device == nil {
		c.device, err = OpenDevice("auto")
	}
	return c, cmp.Or(err, checkContext(ctx))
}

func checkContext(ctx context.Context) error {
	if ctx == nil {
		return errors.New("the context is nil; pass context.Background()")
	}
	return ctx.Err()
}

// tolerances gives the thresholds for matrices of a shape.
func (c config) tolerances(shape Shape) triangle.Tolerances {
	// Beyond this, the rule would call clearly distinct columns dependent.
	const largestDefault = 1.0 / 32
	// Even a 2×2 matrix leaves a few ε of rounding in a pivot.
	const leastSize = 8
	standard := min(float64(max(shape.M, shape.N, leastSize))*c.Element.Epsilon(), largestDefault)
	return triangle.Tolerances{Rank: cmp.Or(c.tolerance, standard), Noise: 8 * c.Element.Epsilon()}
}

// configure applies the options and checks those that the planner does not see.
func configure[T Float](options []Option) (config, error) {
	var c config
	for _, apply := range options {
		if apply != nil {
			apply(&c)
		}
	}
	c.Element = element.Of[T]()
	c.CustomPanel = c.hidden.PanelFunc != nil || c.hidden.PanelSource != ""
	switch {
	case c.threads < 0:
		return c, fmt.Errorf("%w: thread count %d is negative", ErrOption, c.threads)
	case c.threads > maxThreads:
		return c, fmt.Errorf("%w: thread count %d is over %d", ErrOption, c.threads, maxThreads)
	case c.memoryLimit < 0:
		return c, fmt.Errorf("%w: memory limit %d is negative", ErrOption, c.memoryLimit)
	case !(c.tolerance >= 0 && c.tolerance < 1):
		return c, fmt.Errorf("%w: rank tolerance %g is outside [0, 1)", ErrOption, c.tolerance)
	}
	return c, nil
}
