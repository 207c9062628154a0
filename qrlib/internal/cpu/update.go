package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// vectorScale is the factor by which a GPU lifts V and U before rounding them
// to float16, to keep small entries and low halves normal.
const vectorScale = 0x1p14

// roundingFor emulates a mode for a product whose left operand is V or U.
//
// BF16x9 rounds nothing: three bfloat16 terms hold a float32 exactly, so their
// nine products add up to the exact product that a fused multiply-add uses.
func roundingFor(mode schedule.Precision) dense.Rounding {
	switch mode {
	case schedule.TF32, schedule.TF32x3:
		return dense.Rounding{A: simd.TF32, B: simd.TF32, Split: mode == schedule.TF32x3}
	case schedule.FP16, schedule.FP16x3:
		return dense.Rounding{A: simd.Float16.ScaledBy(vectorScale), B: simd.Float16, Split: mode == schedule.FP16x3}
	case schedule.BF16x3:
		return dense.Rounding{A: simd.BFloat16, B: simd.BFloat16, Split: true}
	}
	return dense.Rounding{}
}

// update computes C −= V·(Tᵀ(VᵀC)), or C −= U·(VᵀC).
func (f *frame[T]) update(s *schedule.Step) error {
	r := s.Reflectors
	v, c := f.v(s.Block, r.Lo, r), f.columns(r.Lo, s.Columns)
	w := f.first.Matrix(r.Len(), c.Cols)
	f.Multiply(dense.Product[T]{C: w, A: v, B: c, Alpha: 1, TransposeA: true, Rounding: roundingFor(s.Products.Project), ShortRuns: true})
	if s.Form == schedule.WYForm {
		v = f.u(s.Block, r.Lo, r)
	} else {
		projected := w
		w = f.second.Matrix(r.Len(), c.Cols)
		f.project(w, f.t(s.Block, r), projected)
	}
	f.Multiply(dense.Product[T]{C: c, A: v, B: w, Alpha: -1, Add: true, Rounding: roundingFor(s.Products.Apply)})
	return nil
}
