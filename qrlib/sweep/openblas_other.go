//go:build !linux && !darwin

package sweep

import (
	"errors"

	"github.com/qrlab/qrlab/qrlib"
)

var errNoOpenBLAS = errors.New("OpenBLAS is timed only on Linux and macOS")

func openBLASVersion() (string, error) { return "", errNoOpenBLAS }

func openBLASLAPACK[T qrlib.Float]() (lapack[T], error) { return lapack[T]{}, errNoOpenBLAS }

func openBLASSolver[T qrlib.Float]() (lapackSolver[T], error) {
	return lapackSolver[T]{}, errNoOpenBLAS
}
