package filejob

import (
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// Accuracy sums up the checks of all chunks.
type Accuracy struct {
	verify.Errors // the worst of each
	// OverGate are the matrices whose errors exceed the gate, but for those in
	// Subnormal, whose entries are so small that R cannot be stored in full precision.
	OverGate, Subnormal Tally
}

// Tally counts matrices and remembers the first.
type Tally struct{ Count, First int }

func (t *Tally) add(matrix int) {
	if t.Count++; t.Count == 1 {
		t.First = matrix
	}
}

func addReport[T qrlib.Float](sum *Accuracy, report verify.Report, a *qrlib.Batch[T], first int) {
	sum.Residual = max(sum.Residual, report.Residual)
	sum.ColumnResidual = max(sum.ColumnResidual, report.ColumnResidual)
	sum.Orthogonality = max(sum.Orthogonality, report.Orthogonality)
	gate := verify.Gate[T](a.M, a.N)
	smallestNormal := 0x1p-126
	if sizeOf[T]() == 8 {
		smallestNormal = 0x1p-1022
	}
	isNormal := func(x T) bool { return math.Abs(float64(x)) >= smallestNormal }
	for matrix, errors := range report.Matrices {
		switch {
		case errors.Within(gate):
		case slices.ContainsFunc(a.Matrix(matrix), isNormal):
			sum.OverGate.add(first + matrix)
		default:
			sum.Subnormal.add(first + matrix)
		}
	}
}
