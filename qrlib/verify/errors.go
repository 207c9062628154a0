// Package verify measures the errors of a QR factorization in float64, on the
// host or on a GPU, and runs the library through a grid of hard inputs.
//
// The checker shares no arithmetic with the code that it checks, and takes
// factors from any source.
package verify

import (
	"fmt"
	"math"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// Errors are the errors of one factorization, or bounds on them. Norms are
// matrix 1-norms unless marked. All are NaN if the matrix or its factors hold
// NaN or Inf.
type Errors struct {
	// Residual is ‖R − QᵀA‖ / ‖A‖ over all m rows, and 0 when A = R = 0.
	Residual float64
	// ColumnResidual is the largest ‖rⱼ − Qᵀaⱼ‖₂ / ‖aⱼ‖₂: it sees the ruin of a
	// small column. It leaves out columns so small that rounding them
	// underflows, with a norm under 1e-31 in float32 or 1e-292 in float64.
	ColumnResidual float64
	// Orthogonality is ‖QᵀQ − I‖ of the thin Q.
	Orthogonality float64
}

// Within reports whether no error exceeds its bound. NaN is within no bound.
func (e Errors) Within(bound Errors) bool {
	return e.Residual <= bound.Residual && e.ColumnResidual <= bound.ColumnResidual && e.Orthogonality <= bound.Orthogonality
}

// String gives the three errors on one line.
func (e Errors) String() string {
	return fmt.Sprintf("residual %.2g, column residual %.2g, orthogonality %.2g", e.Residual, e.ColumnResidual, e.Orthogonality)
}

// worse takes the larger of each error, and NaN if either is.
func (e Errors) worse(other Errors) Errors {
	return Errors{max(e.Residual, other.Residual), max(e.ColumnResidual, other.ColumnResidual), max(e.Orthogonality, other.Orthogonality)}
}

func notFinite() Errors { return Errors{math.NaN(), math.NaN(), math.NaN()} }

// gateCap is the size beyond which the gate grows no wider.
const gateCap = 4096

// Gate is the bound that any usable factorization of an m×n matrix keeps: a
// residual of 20·N·ε and an orthogonality of 100·N·ε, where N is max(m, n) but
// at most 4096. It does not bound the column residual.
func Gate[T qrlib.Float](m, n int) Errors {
	unit := float64(min(max(m, n), gateCap)) * harness.Epsilon[T]()
	return Errors{Residual: 20 * unit, ColumnResidual: math.Inf(1), Orthogonality: 100 * unit}
}

// Promise is the bound that precision Auto keeps. In float32 it is the gate,
// and with N = max(m, n) both residuals at most 1e-5·max(1, √(N/1024)) and an
// orthogonality of max(2·N·ε, 2e-6). In float64, where the checker rounds as
// much as what it checks, it is the gate, for the column residual too.
func Promise[T qrlib.Float](m, n int) Errors {
	gate := Gate[T](m, n)
	if harness.IsFloat64[T]() {
		gate.ColumnResidual = gate.Residual
		return gate
	}
	size := float64(max(m, n))
	residual := 1e-5 * max(1, math.Sqrt(size/1024))
	return Errors{
		Residual:       min(residual, gate.Residual),
		ColumnResidual: residual,
		Orthogonality:  min(max(2*size*harness.Epsilon[T](), 2e-6), gate.Orthogonality),
	}
}

// Bound is what a precision is held to: the [Promise] for Auto, and the [Gate]
// for Fast and FP32. Any other mode gives whatever error its arithmetic does,
// and must only be finite.
func Bound[T qrlib.Float](precision qrlib.Precision, m, n int) Errors {
	switch precision {
	case "", qrlib.Auto:
		return Promise[T](m, n)
	case qrlib.Fast, qrlib.FP32:
		return Gate[T](m, n)
	}
	return Errors{math.Inf(1), math.Inf(1), math.Inf(1)}
}

// Report holds the errors of a batch.
type Report struct {
	// Errors has the worst of each error over the batch.
	Errors
	// Matrices has each matrix's own.
	Matrices []Errors

	gate, promise Errors
	checked       bool
}

func newReport[T qrlib.Float](shape qrlib.Shape, matrices []Errors) Report {
	r := Report{Matrices: matrices, gate: Gate[T](shape.M, shape.N), promise: Promise[T](shape.M, shape.N), checked: true}
	for _, e := range matrices {
		r.Errors = r.worse(e)
	}
	return r
}

// Gate reports whether every matrix is within the [Gate].
func (r Report) Gate() bool { return r.checked && r.Within(r.gate) }

// Promise reports whether every matrix is within the [Promise].
func (r Report) Promise() bool { return r.checked && r.Within(r.promise) }

// String gives the worst errors and the verdict.
func (r Report) String() string {
	switch {
	case !r.checked:
		return "not checked"
	case r.Promise():
		return r.Errors.String() + ": keeps auto's promise"
	case r.Gate():
		return r.Errors.String() + ": passes the gate, but not auto's promise"
	}
	return r.Errors.String() + ": fails the gate"
}

// smallestColumn is the norm under which the column residual leaves a column
// out: the smallest normal number over ε.
func smallestColumn[T qrlib.Float]() float64 {
	if harness.IsFloat64[T]() {
		return 1e-292
	}
	return 1e-31
}

// relative is difference/norm, and 0 where there is no difference.
func relative(difference, norm float64) float64 {
	if difference == 0 {
		return 0
	}
	return difference / norm
}
