package gpu

import (
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// sectorEntries is SECTOR in cuda/cholesky/seams.cuh, for float32.
const sectorEntries = 8

var seamAssertions = cuda.Equal("SECTOR * sizeof(real)", sectorEntries*wordBytes)

// seam is where a panel leaves its last columns for the next, from its first row on. Only plans that copy their blocks have one.
func (f *frame) seam(s schedule.Step) view {
	if !slices.ContainsFunc(f.Steps, func(step schedule.Step) bool { return step.ReadsBlock }) {
		return view{}
	}
	return f.temporary(s, "seam", f.Shape.M, sectorEntries).at(s.Reflectors.Lo, 0)
}

// fillsSectors reports whether a panel may write the entries beside its rows of H.
func (f *frame) fillsSectors(s schedule.Step) bool {
	h, end := f.h(s), max(s.Reflectors.Hi, s.Columns.Hi)
	if h.Data == f.a(s).Data || f.Shape.N-end < sectorEntries {
		return false
	}
	if s.ReadsInput { // before each row lies the end of the previous one, unless the caller keeps something else there
		return h.RowStride == int64(f.Shape.N)
	}
	// An update by earlier panels may have left the columns on the right in H.
	return s.ReadsBlock && !slices.ContainsFunc(f.Steps, func(step schedule.Step) bool {
		return step.Kind == schedule.Update && !step.WritesBlock && step.Reflectors.Hi <= s.Reflectors.Lo && step.Columns.Hi > end
	})
}
