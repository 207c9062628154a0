package main

import (
	"context"
	"fmt"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/matgen"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// trialShape is small, yet on a GPU it takes a panel, an update and a register
// tile: the kernels that most shapes need.
var trialShape = qrlib.Shape{Batch: 1, M: 288, N: 224}

// tryDevice factors one matrix, compiling what that needs, and checks the result.
func tryDevice(ctx context.Context, device *qrlib.Device) error {
	a, err := matgen.Generate[float32](trialShape, matgen.Spec{})
	if err != nil {
		return err
	}
	f, err := qrlib.Factor(ctx, a, qrlib.WithDevice(device))
	if err != nil {
		return err
	}
	report, err := verify.Check(ctx, a, f.H, f.Tau)
	if err == nil && !report.Promise() {
		return fmt.Errorf("a trial factorization came out wrong: %v", report)
	}
	return err
}
