package cpu

import (
	"fmt"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// panelFor returns nil for a method that has no CPU form.
func panelFor[T Float](method schedule.Method) action[T] {
	switch method {
	case schedule.ReflectorMethod:
		return (*frame[T]).reflectorPanel
	case schedule.CholeskyMethod:
		return (*frame[T]).choleskyPanel
	case schedule.TSQRMethod:
		return (*frame[T]).tsqrPanel
	case schedule.CustomMethod:
		return (*frame[T]).customPanel
	case schedule.PivotingMethod:
		return (*frame[T]).pivotingPanel
	}
	return nil
}

// reflectorPanel applies one reflector at a time to the panel and to the step's columns.
func (f *frame[T]) reflectorPanel(s *schedule.Step) error {
	r := s.Reflectors
	panel := f.columns(r.Lo, schedule.Range{Lo: r.Lo, Hi: max(r.Hi, s.Columns.Hi)})
	if err := f.reflect(panel, f.tau[r.Lo:r.Hi]); err != nil {
		return err
	}
	if suitsLeaf(panel) {
		f.leafGram = r
	}
	f.keepV(s)
	return nil
}

// reflect factors the first len(tau) columns of a panel in place, and updates the rest.
func (f *frame[T]) reflect(panel dense.Matrix[T], tau []T) error {
	if suitsLeaf(panel) {
		return f.leaf(panel, tau)
	}
	for j := range tau {
		if err := f.ctx.Err(); err != nil {
			return err
		}
		column, rest := panel.Sub(j, j, panel.Rows-j, 1), panel.From(j, j+1)
		v := f.second.Matrix(column.Rows, 1)
		f.Copy(v, column)
		tail := v.Data[1:v.Rows]
		h := dense.MakeReflector(v.Data[0], sumOfSquares(tail))
		for i := range tail {
			tail[i] *= h.Scale
		}
		v.Data[0], tau[j] = h.Beta, h.Tau
		f.Copy(column, v)
		if h.Tau != 0 {
			v.Data[0] = 1
			w := f.first.Matrix(1, rest.Cols)
			f.Multiply(dense.Product[T]{C: w, A: v, B: rest, Alpha: h.Tau, TransposeA: true})
			f.subtract(rest, v, w)
		}
	}
	return nil
}

// sumOfSquares adds pairwise in float64, so that long sums stay accurate in either type.
func sumOfSquares[T Float](x []T) (sum float64) {
	const run = 128
	if len(x) > run {
		return sumOfSquares(x[:len(x)/2]) + sumOfSquares(x[len(x)/2:])
	}
	for _, y := range x {
		sum += float64(y) * float64(y)
	}
	return sum
}

// keepV copies a factored panel's vectors into the block's V.
func (f *frame[T]) keepV(s *schedule.Step) {
	r := s.Reflectors
	if s.Block.Empty() || (r.Hi == f.h.Cols && r.Hi == s.Block.Hi) {
		return // no step will read them
	}
	v := f.v(s.Block, r.Lo, r)
	f.Copy(v, f.columns(r.Lo, r))
	unitLower(v)
	f.v(s.Block, s.Block.Lo, r).Sub(0, 0, r.Lo-s.Block.Lo, r.Len()).Clear()
}

// unitLower gives the vectors of a factored panel their unit diagonal, and zeros above it.
func unitLower[T Float](v dense.Matrix[T]) {
	for j := range v.Cols {
		row := v.Row(j)
		row[j] = 1
		clear(row[j+1:])
	}
}

// customPanel hands a copy of the panel to the reader's function.
func (f *frame[T]) customPanel(s *schedule.Step) (err error) {
	r := s.Reflectors
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("custom panel, columns %d to %d: %w", r.Lo, r.Hi-1, err)
		}
	}()
	panel := f.columns(r.Lo, r)
	size := panel.Rows * panel.Cols
	own := dense.Wrap(f.panelBuffer.Slice(size), panel.Rows, panel.Cols)
	f.Copy(own, panel)
	tau := f.tau[r.Lo:r.Hi:r.Hi]
	clear(tau)
	if err := f.plan.custom(own.Data[:size:size], own.Rows, own.Cols, tau); err != nil {
		return err
	}
	f.Copy(panel, own)
	f.keepV(s)
	return nil
}
