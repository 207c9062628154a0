package harness

import "github.com/qrlab/qrlab/internal/cuda"

// GeneratorSpec is Spec in cuda/checking/generate.cu.
type GeneratorSpec struct {
	Cond, Scale, Epsilon float64
	Seed, First          int64
	Count, Family, M, N  int32
}

// Extent is Extent in cuda/checking/check.cu.
type Extent struct{ Count, M, N, Bands, BandRows int32 }

// Tally is Tally in cuda/checking/check.cu.
type Tally struct {
	InputNorm, DifferenceNorm, ColumnResidual, Orthogonality float64
	Exponent, NotFinite                                      int32
}

// The parts of a matrix that check_widen copies.
const (
	PartScaled = iota
	PartScaledUpper
	PartWhole
	PartReflectors
	PartIdentity
)

// assertions are what Go relies on in each kernel file.
var assertions = map[string]cuda.Assertion{
	GenerateFile: cuda.Layout[GeneratorSpec]("Spec"),
	CheckFile: cuda.All(
		cuda.Layout[Extent]("Extent"), cuda.Layout[Tally]("Tally"), cuda.Layout[cuda.Matrix]("Batch<double>"),
		cuda.Equal("SCALED", PartScaled), cuda.Equal("SCALED_UPPER", PartScaledUpper), cuda.Equal("WHOLE", PartWhole),
		cuda.Equal("REFLECTORS", PartReflectors), cuda.Equal("IDENTITY", PartIdentity)),
	TransposeFile: cuda.Layout[cuda.Matrix]("Batch<real>"),
}
