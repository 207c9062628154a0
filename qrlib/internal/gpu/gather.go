package gpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// gatherV writes the step's Reflectors from H into its Block's V, with their
// ones and zeros, for a panel kernel that does not. Without a Block it does nothing.
func (f *frame) gatherV(s schedule.Step) {
	if s.Block.Empty() {
		return
	}
	offset := s.Reflectors.Lo - s.Block.Lo
	t := tilesOf(s.Matrices.Len(), f.Shape.M-s.Block.Lo, s.Reflectors.Len()).spread(f.Limits.Processors)
	kernel := f.kernel("updates/gather_v.cu", "gather_v").Asserting(tilesHeader)
	f.Launch(t.launch(kernel, f.h(s).at(s.Block.Lo, s.Reflectors.Lo), f.v(s).at(0, offset), int32(offset)))
}
