package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// plainUpTo is the most rows for which a T formed in float32 keeps the promised orthogonality.
const plainUpTo = 20

// reflectBlock computes C −= V·T·VᵀC, with Tᵀ for Qᵀ.
func (f *frame[T]) reflectBlock(s *schedule.Step) error {
	lo, width := s.Reflectors.Lo, s.Reflectors.Len()
	c := f.matrix(s.Target).From(lo, s.Columns.Lo)
	v, t := f.vBuffer.Matrix(c.Rows, width), f.tBuffer.Matrix(width, width)
	f.Copy(v, f.h.Sub(lo, lo, c.Rows, width))
	unitLower(v)

	if f.promisesOrthogonality() && f.h.Rows > plainUpTo {
		f.formWideT(t, v, f.tau[lo:lo+width])
	} else {
		f.formT(t, v, f.tau[lo:lo+width])
	}
	projected, w := f.first.Matrix(width, c.Cols), f.second.Matrix(width, c.Cols)
	f.project(projected, v, c)
	f.Multiply(dense.Product[T]{C: w, A: t, B: projected, Alpha: 1, TransposeA: s.Transposed})
	f.subtract(c, v, w)
	return nil
}

// promisesOrthogonality reports whether the job's result is a float32 Q, or a product with one.
func (f *frame[T]) promisesOrthogonality() bool {
	op := f.plan.schedule.Job.Op
	return element.Of[T]() == element.Float32 && (op == schedule.QR || op == schedule.FormQ || op == schedule.ApplyQ)
}

// formWideT is formT in float64, rounded once. I − V·T·Vᵀ is orthogonal only as far as
// T⁻¹ + T⁻ᵀ is VᵀV, and an error there reaches every entry of Q.
func (f *frame[T]) formWideT(t, v dense.Matrix[T], tau []T) {
	n, shares := v.Cols, rowShares(v.Rows)
	partials := f.wide[0].Slice(shares * n * n)
	f.gram = gramJob[T]{ctx: f.ctx, panel: v, partials: partials}
	f.Share(&f.gram, shares)
	for share := 1; share < shares; share++ {
		subtractScaled(partials[:n*n], -1, partials[share*n*n:][:n*n])
	}

	wide := borrowFrame(f.ctx, f.Wide())
	defer wide.release()
	wideT, wideTau := wide.tBuffer.Matrix(n, n), wide.third.Matrix(1, n)
	dense.Convert(wideTau, dense.Wrap(tau, 1, n))
	wideT.Clear()
	wide.blockInverse(wideT, dense.Wrap(partials, n, n), wideTau.Row(0))
	dense.Convert(t, wideT)
}
