package schedule

import "github.com/qrlab/qrlab/qrlib/internal/element"

// Variant names a preset of panel method, T builder, update form and widths.
type Variant string

// AutoVariant is the fastest schedule for the shape and device.
const AutoVariant Variant = "auto"

// Precision says how the large products of an update are computed.
type Precision string

// The precision modes. Auto and Fast are policies, and never appear in a step.
// FP64 is the arithmetic of every float64 schedule, and cannot be asked for.
const (
	Auto   Precision = "auto"
	Fast   Precision = "fast"
	FP32   Precision = "fp32"
	TF32   Precision = "tf32"
	TF32x3 Precision = "tf32x3"
	BF16x3 Precision = "bf16x3"
	BF16x9 Precision = "bf16x9"
	FP16   Precision = "fp16"
	FP16x3 Precision = "fp16x3"
	FP64   Precision = "fp64"
)

// Precisions lists the modes that can be asked for.
var Precisions = []Precision{Auto, Fast, FP32, TF32, TF32x3, BF16x3, BF16x9, FP16, FP16x3}

// TBuilder names a way to form T from S = VᵀV and tau.
type TBuilder string

// The T builders.
const (
	Recurrence   TBuilder = "recurrence"
	Substitution TBuilder = "substitution"
	Doubling     TBuilder = "doubling"
	BlockInverse TBuilder = "block-inverse"
)

// TBuilders lists the T builders.
var TBuilders = []TBuilder{Recurrence, Substitution, Doubling, BlockInverse}

// MaxWidth is the widest block that a user can ask for: a T of that order
// still fits the shared memory of every supported GPU.
const MaxWidth = 128

// Options are the user's choices. A zero field leaves the choice to the planner.
type Options struct {
	Element    element.Type
	Variant    Variant
	Precision  Precision
	Builder    TBuilder
	Width      int // columns of an outer panel
	InnerWidth int // columns of an inner panel or leaf
	// Deflation is the tolerance, relative to ‖A‖ in the Frobenius norm, under
	// which the rest of a matrix is dropped. Zero turns deflation off.
	Deflation float64
	// CustomPanel makes every Panel step use the reader's own panel.
	CustomPanel bool
}

// ElementSize is the size of one matrix entry in bytes.
func (o Options) ElementSize() int { return o.Element.Size() }
