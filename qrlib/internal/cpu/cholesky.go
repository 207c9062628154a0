package cpu

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	// The most by which a panel may magnify the float64 rounding of its Gram
	// matrix: to under one float32 rounding, or to a few float64 ones.
	maxGrowth32, maxGrowth64 = 0x1p28, 0x1p4
	// gramNoise bounds the relative error of the Gram matrix's entries.
	gramNoise = 0x1p-44

	// wideRows rows are widened to float64 at a time.
	wideRows = 128
	// A panel's rows are cut into at most maxShares shares for the threads, each
	// of at least shareRows rows.
	maxShares, shareRows = 32, 2048
)

// choleskyPanel is CholeskyQR with the Householder form recovered. It writes
// nothing until the guard has passed, so a panel that fails starts afresh.
func (f *frame[T]) choleskyPanel(s *schedule.Step) error {
	panel, r := f.columns(s.Reflectors.Lo, s.Reflectors), &f.recovery
	n := panel.Cols
	r.reset(n)
	shares := rowShares(panel.Rows)
	f.gram = gramJob[T]{ctx: f.ctx, panel: panel, partials: f.wide[0].Slice(shares * n * n)}
	f.Share(&f.gram, shares)
	for i := range shares * n {
		subtractScaled(r.gram.Row(i%n), -1, f.gram.partials[i*n:][:n])
	}
	dense.Convert(r.top, panel.Sub(0, 0, n, n))
	r.eliminate(panel.Rows)
	if err := f.ctx.Err(); err != nil {
		return err
	}
	if !r.trustworthy(byType[T](maxGrowth32, maxGrowth64), dense.NegligibleSquare[T]()) {
		if f.plan.onFallback != nil {
			f.plan.onFallback(f.index, s.Reflectors)
		}
		return f.reflectorPanel(s)
	}
	f.recoverVectors(panel, f.tau[s.Reflectors.Lo:])
	f.keepV(s)
	return nil
}

// trustworthy is the guard. Column j of V combines the panel's columns with the
// weights in column j of U⁻¹, so an error in the Gram matrix reaches vⱼᵀvⱼ
// magnified by Σᵢ (U⁻¹)ᵢⱼ²·Gᵢᵢ. A tail under that noise may be exactly zero, which
// only Householder can tell.
func (r *recovery) trustworthy(maxGrowth, negligible float64) bool {
	for j, tail := range r.tails {
		growth := 0.0
		for i, square := range r.squares[:j+1] {
			growth += r.inverse.At(i, j) * r.inverse.At(i, j) * square
		}
		noise := max(gramNoise*growth, negligible*r.inverse.At(j, j)*r.inverse.At(j, j))
		if r.tau[j] != 0 && !(growth <= maxGrowth && tail > noise) {
			return false
		}
	}
	return true
}

// recoverVectors replaces the panel that f.recovery has eliminated by its Householder form.
func (f *frame[T]) recoverVectors(panel dense.Matrix[T], tau []T) {
	r, n := &f.recovery, panel.Cols
	dense.Convert(panel, r.top)
	for j, t := range r.tau {
		tau[j] = T(t)
	}
	f.gram = gramJob[T]{ctx: f.ctx, panel: panel.From(n, 0), inverse: r.inverse}
	f.Share(&f.gram, rowShares(panel.Rows-n))
}

func rowShares(rows int) int { return min(max(rows/shareRows, 1), maxShares) }

// gramJob passes over a panel in float64, a share of the rows at a time. It
// multiplies them by inverse, if there is one, or else sums each share's Gram matrix.
type gramJob[T Float] struct {
	ctx      context.Context
	panel    dense.Matrix[T]
	inverse  dense.Matrix[float64]
	partials []float64
}

// Do works on one share.
func (job *gramJob[T]) Do(w *dense.Worker[T], share int) {
	f := borrowFrame(job.ctx, w)
	defer f.release()
	rows, n := job.panel.Rows, job.panel.Cols
	lo, hi := rows*share/rowShares(rows), rows*(share+1)/rowShares(rows)
	for i := lo; i < hi && job.ctx.Err() == nil; i += wideRows {
		block := job.panel.Sub(i, 0, min(wideRows, hi-i), n)
		wide := f.wide[0].Matrix(block.Rows, n)
		dense.Convert(wide, block)
		if job.inverse.Empty() {
			gram := dense.Wrap(job.partials[share*n*n:], n, n)
			w.Wide().Multiply(dense.Product[float64]{C: gram, A: wide, B: wide, Alpha: 1, TransposeA: true, Add: i > lo})
			continue
		}
		v := f.wide[1].Matrix(block.Rows, n)
		w.Wide().Multiply(dense.Product[float64]{C: v, A: wide, B: job.inverse, Alpha: 1})
		dense.Convert(block, v)
	}
}
