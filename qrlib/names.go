package qrlib

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Variant names one way to do the factorization. [Variants] describes them all.
type Variant string

// The variants. Those from WholeShared on differ in where a GPU keeps the
// data, and have no CPU form.
const (
	AutoVariant   Variant = "auto"
	Unblocked     Variant = "unblocked"
	CompactWY     Variant = "compact-wy"
	WY            Variant = "wy"
	TwoLevel      Variant = "two-level"
	Recursive     Variant = "recursive"
	CholeskyPanel Variant = "cholesky-panel"
	TSQR          Variant = "tsqr"

	WholeShared    Variant = "whole-shared"
	GlobalPanel    Variant = "global-panel"
	SharedPanel    Variant = "shared-panel"
	FusedUpdate    Variant = "fused-update"
	GridPanel      Variant = "grid-panel"
	RegisterPanel  Variant = "register-panel"
	ClusterPanel   Variant = "cluster-panel"
	ColumnPipeline Variant = "column-pipeline"
	RegisterTile   Variant = "register-tile"
	StreamedUpdate Variant = "streamed-update"
	LookAhead      Variant = "look-ahead"
	ResidentUpdate Variant = "resident-update"
	WideUpdate     Variant = "wide-update"

	HouseholderLookAhead Variant = "householder-look-ahead"
)

// Precision says how the two large products of an update are computed.
// [Precisions] describes the modes, and [PrecisionPair] gives each product its
// own. Float64 data takes only Auto.
type Precision string

// The precision modes. Auto and Fast are policies that choose among the others.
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
	// FP64 appears in the steps of a float64 schedule, and cannot be asked for.
	FP64 Precision = "fp64"
)

// PrecisionPair is the precision that computes VᵀC in the mode project, and V·W
// in the mode apply. Its name is "project:apply" or, if they are equal, that one
// mode's. The policies Auto and Fast cannot be paired with a mode.
func PrecisionPair(project, apply Precision) Precision {
	return Precision(schedule.Products{Project: schedule.Precision(project), Apply: schedule.Precision(apply)}.Precision())
}

// Modes gives the halves of a [PrecisionPair], and any other precision twice.
func (p Precision) Modes() (project, apply Precision) {
	products := schedule.Precision(p).Products()
	return Precision(products.Project), Precision(products.Apply)
}

// ParsePrecision reads the name of a policy, a mode or a pair of modes. An
// unknown one gives an error that wraps [ErrOption].
func ParsePrecision(name string) (Precision, error) {
	if err := schedule.Precision(name).Validate(); err != nil {
		return "", fmt.Errorf("%w: %w", ErrOption, err)
	}
	return PrecisionPair(Precision(name).Modes()), nil
}

// TBuilder names a way to form the T of I − V·T·Vᵀ from VᵀV and tau.
type TBuilder string

// The T builders.
const (
	// Recurrence adds one column at a time, as LAPACK's larft does.
	Recurrence TBuilder = "recurrence"
	// Substitution solves for all columns of a triangular inverse at once.
	Substitution TBuilder = "substitution"
	// Doubling sums a finite Neumann series. It loses accuracy on some inputs,
	// such as a matrix of ones, and is never chosen automatically.
	Doubling TBuilder = "doubling"
	// BlockInverse inverts small diagonal blocks and joins them in pairs.
	BlockInverse TBuilder = "block-inverse"
)
