// Package experimental plugs a reader's own code into a schedule, for learning
// and for trying ideas. It is outside qrlib's promise of compatibility.
//
// A custom panel takes the place of every panel step. The library still scales
// the columns, builds T, updates the rest of the matrix and restores the scale,
// so a panel's columns have 2-norms under 2¹⁴.
package experimental

import (
	"errors"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Panel is a block of columns to factor in place, as LAPACK's geqr2 does: R on
// and above the diagonal, the reflectors' tails below it, and their factors in Tau.
type Panel[T qrlib.Float] struct {
	Rows, Columns int // Rows is at least Columns
	Data          []T // row by row
	Tau           []T // one for each column, zero on entry
}

// At returns entry (i, j).
func (p Panel[T]) At(i, j int) T { return p.Data[i*p.Columns:][:p.Columns][j] }

// Set changes entry (i, j).
func (p Panel[T]) Set(i, j int, value T) { p.Data[i*p.Columns:][:p.Columns][j] = value }

// WithPanelFunc makes the CPU factor every panel with a Go function, which is
// called from several threads at once. If it panics, the call returns an error.
// T must be the element type of the matrices.
func WithPanelFunc[T qrlib.Float](factor func(Panel[T])) qrlib.Option {
	return func(c *backend.Config) {
		c.CPU.CustomPanel = func(data []T, rows, columns int, tau []T) error {
			if factor == nil {
				return errors.New("the function is nil")
			}
			factor(Panel[T]{rows, columns, data, tau})
			return nil
		}
	}
}

// WithPanelKernel makes a GPU factor every panel with CUDA source that has
//
//	#include "lib/panel.cuh"
//	extern "C" __global__ void custom_panel(Panel panel)
//
// It is launched with one block of 256 threads for each matrix, and 32 KiB of
// dynamic shared memory. It factors the panel.rows × panel.width entries
// panel.h(blockIdx.x, i, j) in place, and writes every panel.tau(blockIdx.x, 0, j).
// The type real is float or double, and any header that [qrlib.KernelSource]
// has may be included. The kernel also gets the matrices that hold NaN or Inf,
// whose results are ignored, so it must not loop until a value converges.
//
// Given with [WithPanelFunc], each device uses the form that it can run.
func WithPanelKernel(source string) qrlib.Option {
	// The newline makes empty source a compile error rather than no option at all.
	return func(c *backend.Config) { c.GPU.CustomPanel = source + "\n" }
}

// WithFallbackReport has the CPU report each panel of the cholesky-panel variant
// that is too ill-conditioned for it, and is factored by reflectors instead. The
// report is called from several threads at once. A GPU decides on the device,
// and reports nothing.
func WithFallbackReport(report func(matrix int, columns qrlib.Range)) qrlib.Option {
	return func(c *backend.Config) {
		if c.CPU.OnFallback = nil; report != nil {
			c.CPU.OnFallback = func(matrix int, columns schedule.Range) { report(matrix, qrlib.Range(columns)) }
		}
	}
}
