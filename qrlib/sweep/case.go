package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// PeersOf lists the peers that run on a device.
func PeersOf(device *qrlib.Device) []string {
	if device.IsGPU() {
		return []string{CuSOLVER, CuBLAS}
	}
	return []string{OpenBLAS, Gonum}
}

// Shape is the shape of the case's batch.
func (c Case) Shape() qrlib.Shape { return qrlib.Shape{Batch: c.Batch, M: c.M, N: c.N} }

func (c Case) spec() matgen.Spec {
	return matgen.Spec{Family: matgen.Family(c.Family), Cond: c.Cond, Seed: c.Seed}
}

// options puts the case's own choices after some others.
func (c Case) options(others []qrlib.Option) []qrlib.Option {
	return append(slices.Clone(others),
		qrlib.WithVariant(qrlib.Variant(c.Variant)), qrlib.WithPrecision(qrlib.Precision(c.Precision)),
		qrlib.WithTBuilder(qrlib.TBuilder(c.Builder)), qrlib.WithWidth(c.Width), qrlib.WithInnerWidth(c.InnerWidth),
		qrlib.WithThreads(c.Threads))
}

// withDefaults fills in the empty fields, and clears those that a peer lacks.
func (c Case) withDefaults() Case {
	c.Implementation, c.Op, c.DType = cmp.Or(c.Implementation, QRLab), cmp.Or(c.Op, OpFactor), cmp.Or(c.DType, Float32)
	c.Family = cmp.Or(c.Family, string(matgen.Dense))
	if c.Implementation == QRLab {
		c.Variant, c.Precision = cmp.Or(c.Variant, string(qrlib.AutoVariant)), cmp.Or(c.Precision, string(qrlib.Auto))
		return c
	}
	c.Variant, c.Builder, c.Width, c.InnerWidth, c.Precision = "", "", 0, 0, string(qrlib.FP32)
	if c.DType == Float64 {
		c.Precision = string(qrlib.FP64)
	}
	return c
}

// validate finds what is wrong on any device, such as a misspelt name. What
// merely does not go together is left for the run to record.
func (c Case) validate() error {
	if err := cmp.Or(
		oneOf("implementation", c.Implementation, implementations...),
		oneOf("op", c.Op, Ops()...), oneOf("dtype", c.DType, Float32, Float64),
	); err != nil {
		return fmt.Errorf("%w: %w", qrlib.ErrOption, err)
	}
	if err := c.spec().Validate(); err != nil {
		return err
	}
	if min(c.Batch, c.M, c.N) < 1 || c.Bytes() > maxBytes {
		return fmt.Errorf("%w: cannot time a batch of %s", qrlib.ErrOption, c.ShapeLabel())
	}
	if c.Threads < 0 || c.Threads > maxThreads {
		return fmt.Errorf("%w: thread count %d is outside 0 to %d", qrlib.ErrOption, c.Threads, maxThreads)
	}
	if c.Implementation != QRLab {
		return nil
	}
	c.Batch, c.M, c.N, c.InnerWidth = 1, 1, 1, min(c.InnerWidth, 0)
	if _, err := c.kernels(harness.CPUTarget, nil); errors.Is(err, qrlib.ErrOption) {
		return err
	}
	return nil
}

func oneOf(kind, word string, choices ...string) error {
	if slices.Contains(choices, word) {
		return nil
	}
	return fmt.Errorf("unknown %s %q; choose from %s", kind, word, strings.Join(choices, ", "))
}

// implementations are those that [Run] can time.
var implementations = []string{QRLab, CuSOLVER, CuBLAS, OpenBLAS, Gonum}

func isBuiltIn(implementation string) bool { return slices.Contains(implementations, implementation) }

// IsPeer reports whether the case is of one of the other libraries that [Run] can time.
func (c Case) IsPeer() bool { return c.Implementation != QRLab && isBuiltIn(c.Implementation) }

// Bounds on a case, far beyond any machine, that keep its sizes within an int.
const (
	maxBytes   = 1 << 50
	maxThreads = 4096
)

// Failed reports whether the library broke its word: precision "auto" must
// keep its promise, "fast" and "fp32" must pass the gate, and every mode must
// give finite factors. Nothing is asked of a peer or of the doubling T builder.
func (r Record) Failed() bool {
	if !r.Ran() || r.Unchecked || r.Implementation != QRLab || r.Builder == string(qrlib.Doubling) {
		return false
	}
	switch qrlib.Precision(r.Precision) {
	case qrlib.Auto:
		return !r.Promise
	case qrlib.Fast, qrlib.FP32:
		return !r.Gate
	}
	return !(r.Residual >= 0 && r.Orthogonality >= 0)
}

// Emulated reports whether the CPU stood in for tensor cores. The errors are then
// those of the precision mode, but the time is not.
func (r Record) Emulated() bool {
	native := []qrlib.Precision{"", qrlib.Auto, qrlib.Fast, qrlib.FP32, qrlib.FP64}
	return r.Implementation == QRLab && !r.GPU && !slices.Contains(native, qrlib.Precision(r.Precision))
}

// judge sets Gate from the errors, for a record that came without that verdict.
func (r *Record) judge(hasOrthogonality bool) {
	gate := verify.Gate[float32](r.M, r.N)
	if r.DType == Float64 {
		gate = verify.Gate[float64](r.M, r.N)
	}
	r.Gate = r.Residual <= gate.Residual && (!hasOrthogonality || r.Orthogonality <= gate.Orthogonality)
}
