package dense

import (
	"math"

	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Reflector is I − Tau·v·vᵀ with v = (1, Scale·tail). It maps (pivot, tail) to (Beta, 0).
type Reflector[T Float] struct{ Beta, Tau, Scale T }

// MakeReflector follows LAPACK's signs. A negligible tail gives the identity,
// and its zero Scale clears the tail.
func MakeReflector[T Float](pivot T, tailSquare float64) Reflector[T] {
	if tailSquare <= NegligibleSquare[T]() {
		return Reflector[T]{Beta: pivot}
	}
	alpha := float64(pivot)
	beta := -math.Copysign(math.Sqrt(alpha*alpha+tailSquare), alpha)
	return Reflector[T]{Beta: T(beta), Tau: T((beta - alpha) / beta), Scale: T(1 / (alpha - beta))}
}

// NegligibleSquare is the squared norm up to which a scaled tail counts as zero.
func NegligibleSquare[T Float]() float64 {
	if element.Of[T]() == element.Float32 {
		return schedule.NegligibleSquare32
	}
	return schedule.NegligibleSquare64
}
