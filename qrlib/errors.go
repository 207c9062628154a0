package qrlib

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// The kinds of error, for [errors.Is].
var (
	// ErrShape marks an argument that is nil, malformed or of the wrong shape.
	ErrShape = backend.ErrShape
	// ErrOption marks an option that is wrong whatever the shape and device.
	ErrOption = schedule.ErrOption
	// ErrUnsupported marks a variant, shape and device that cannot go together.
	ErrUnsupported = schedule.ErrUnsupported
	// ErrClosed marks the use of a plan or buffer after Close.
	ErrClosed = cuda.ErrClosed
	// ErrNoGPU marks a GPU that was asked for but is missing, or lacks its
	// driver or a library.
	ErrNoGPU = cuda.ErrUnavailable
	// ErrOutOfMemory marks a GPU that is too full. It stays usable.
	ErrOutOfMemory = cuda.ErrOutOfMemory
)

// Status is what became of one matrix.
type Status int32

// The outcomes of a matrix.
const (
	OK        Status = 0
	NotFinite Status = 1 // the input holds NaN or Inf
	Overflow  Status = 2 // the result is too large for the element type
	Singular  Status = 4 // the R of a triangular solve has a zero on its diagonal
)

// String describes the outcome in a word or two.
func (s Status) String() string {
	switch s {
	case OK:
		return "ok"
	case NotFinite:
		return "not finite"
	case Overflow:
		return "overflow"
	case Singular:
		return "singular"
	}
	return "status " + strconv.Itoa(int(s))
}

// statusOf reduces an executor's flags to one outcome.
func statusOf(flags schedule.Status) Status {
	if flags&schedule.NotFinite != 0 {
		return NotFinite
	}
	if flags&schedule.Singular != 0 {
		return Singular
	}
	return Status(flags)
}

// MatrixError lists, by index in the batch, the matrices that have no result.
// It is returned together with the results of all the others, which are valid.
type MatrixError struct {
	NotFinite []int // their input holds NaN or Inf
	Overflow  []int // their result is too large for the element type
	Singular  []int // in a triangular solve, their R has a zero on its diagonal
}

// Error names the first few matrices of each kind.
func (e *MatrixError) Error() string {
	var parts []string
	if len(e.NotFinite) > 0 {
		parts = append(parts, "NaN or Inf in "+nameMatrices(e.NotFinite))
	}
	if len(e.Overflow) > 0 {
		parts = append(parts, "the result overflows in "+nameMatrices(e.Overflow)+"; scale the input down")
	}
	if len(e.Singular) > 0 {
		parts = append(parts, "a zero on the diagonal of R in "+nameMatrices(e.Singular)+"; LeastSquares takes a singular system")
	}
	return strings.Join(parts, "; ")
}

// statusError is a *MatrixError if any matrix failed, and otherwise nil.
func statusError(flags []schedule.Status) error {
	var e MatrixError
	for i, f := range flags {
		switch statusOf(f) {
		case NotFinite:
			e.NotFinite = append(e.NotFinite, i)
		case Overflow:
			e.Overflow = append(e.Overflow, i)
		case Singular:
			e.Singular = append(e.Singular, i)
		}
	}
	if e.NotFinite == nil && e.Overflow == nil && e.Singular == nil {
		return nil
	}
	return &e
}

func nameMatrices(indices []int) string {
	const named = 8
	if len(indices) == 1 {
		return fmt.Sprintf("matrix %d", indices[0])
	}
	var words []string
	for _, i := range indices[:min(len(indices), named)] {
		words = append(words, strconv.Itoa(i))
	}
	text := "matrices " + strings.Join(words, ", ")
	if len(indices) > named {
		text += fmt.Sprintf(" and %d more", len(indices)-named)
	}
	return text
}
