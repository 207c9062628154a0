package qrlib

import (
	"cmp"
	"context"
	"errors"

	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Option is a choice about how a call works. A later one overrides an earlier
// one, and a zero argument restores the default.
type Option func(*config)

// config is the sum of a call's options.
type config = backend.Config

// WithDevice chooses where the work is done. The default is OpenDevice("auto").
func WithDevice(device *Device) Option { return func(c *config) { c.Device = device.inner() } }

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

// WithThreads limits the threads of the CPU back end. The default is GOMAXPROCS.
func WithThreads(threads int) Option { return func(c *config) { c.Threads = threads } }

// WithoutHopper plans as for a GPU that lacks thread-block clusters and the
// other features of compute capability 9.0.
func WithoutHopper() Option { return func(c *config) { c.NoHopper = true } }

// AsGPU plans within the limits of another GPU, one of [Targets], and runs that plan on the GPU that is
// there, with the instructions that the other has. It serves to test another card's path, and says little
// about that card's speed. The other GPU must not be of a later compute capability.
func AsGPU(target string) Option { return func(c *config) { c.AsGPU = target } }

// WithPivoting factors A·P = Q·R, taking at each step the remaining column of
// largest norm as LAPACK's geqp3 does, and finds the rank of each matrix.
func WithPivoting() Option { return func(c *config) { c.Pivot = true } }

// WithPositiveDiagonal changes the signs of Q's columns and R's rows so that no
// diagonal entry of R is negative, which makes the factors of a matrix of full
// rank unique. H and Tau keep LAPACK's signs.
func WithPositiveDiagonal() Option { return func(c *config) { c.Positive = true } }

// WithRankTolerance sets the size under which a pivot of the matrix with
// columns of unit length counts as zero. It must be under 1. Zero gives the default, a few
// times the factorization's own rounding error; docs/least-squares.md gives the rule.
func WithRankTolerance(tolerance float64) Option { return func(c *config) { c.Tolerance = tolerance } }

// WithRelativeRank decides the rank as NumPy does, in the columns' own units: a pivot
// counts as zero if it is under the tolerance times the longest column. The default
// tolerance is then max(M, N, 16)·ε. It drops a column that is only rounding error, and
// also one whose units make it that much shorter than another.
func WithRelativeRank() Option { return func(c *config) { c.RelativeRank = true } }

// WithMemoryLimit caps the GPU memory that a call on host data uses, in bytes.
// The batch then goes through in chunks that fit. The default follows the
// memory that is free.
func WithMemoryLimit(bytes int64) Option { return func(c *config) { c.MemoryLimit = bytes } }

// WithProgress has a call on host data report how many of its matrices are
// finished. Reports come one at a time, and the last has done equal to total.
func WithProgress(report func(done, total int)) Option {
	return func(c *config) { c.Progress = report }
}

// configureCall is configure for a call on host data, which finds its own device.
func configureCall[T Float](ctx context.Context, options []Option) (config, error) {
	c, err := configure[T](options)
	if err == nil && c.Device == nil {
		var device *Device
		device, err = OpenDevice("auto")
		c.Device = device.inner()
	}
	return c, cmp.Or(err, checkContext(ctx))
}

func checkContext(ctx context.Context) error {
	if ctx == nil {
		return errors.New("the context is nil; pass context.Background()")
	}
	return ctx.Err()
}

func configure[T Float](options []Option) (config, error) {
	return backend.Configure(element.Of[T](), options)
}
