package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// pivotingPanel factors the whole of a scaled matrix, and moves each column's scale with it.
func (f *frame[T]) pivotingPanel(*schedule.Step) error {
	order, exponents := entries[int32](f, operand.Order), f.exponents(operand.ScalesOfA)
	c, target := &f.scales, schedule.ScaleTarget(f.h.Rows)
	peaks := f.first.Slice(len(order))
	copy(peaks, c.peaks)
	for j, peak := range peaks {
		exponents[j] = int32(scaleExponent(peak, target))
	}
	f.direct.Factor(f.ctx, f.Worker, f.h, exponents, f.plan.schedule.Job.Tolerances.Noise, f.tau, order)
	for j, column := range order {
		c.peaks[j] = peaks[column]
		exponents[j] = int32(scaleExponent(c.peaks[j], target))
	}
	c.setFactors(target)
	return nil
}

// findPivots leaves a matrix that failed its order, and gives it rank zero.
func (f *frame[T]) findPivots(s *schedule.Step) error {
	find, k := triangle.Pivot[T], len(f.tau)
	if f.batch.status[f.index] != schedule.OK {
		k = 0
	} else if s.Method == schedule.PivotingMethod {
		find = triangle.RankOfPivoted[T]
	}
	order, kept, rank := entries[int32](f, operand.Order), entries[int32](f, operand.Kept), entries[int32](f, operand.Rank)
	rank[0] = find(f.ctx, f.triangle.On(f.InFloat64()), f.r(), k, f.plan.schedule.Job.Tolerances, order, kept)
	return nil
}
