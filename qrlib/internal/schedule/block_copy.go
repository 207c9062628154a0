package schedule

// Rows that do not start on 16 bytes move one entry at a time. A block's columns are read and written
// several times before they are finished, so resident updates pass them on through an aligned copy.

// CopiedStrips is the width of that copy, in strips of SweepWidth columns.
const CopiedStrips = blockOfMany

// paysToCopy reports whether the steps of this part should use the copy. With few matrices
// only latency counts. The copy and the kept panels together must not outgrow the input.
func (s residentPart) paysToCopy(steps []Step) bool {
	if s.Shape.N*s.Options.ElementSize()%VectorBytes == 0 || s.hasFew() {
		return false
	}
	squares := CopiedStrips * ceilDiv(s.Shape.M, SweepWidth)
	for _, step := range steps {
		if step.Packs { // its T and its V
			squares += 1 + ceilDiv(s.Shape.M-step.Reflectors.Lo, SweepWidth)
		}
	}
	return squares*SweepWidth*SweepWidth <= s.Shape.M*s.Shape.N
}

// copyBlocks marks which steps of one lane write the copy, and which read it. An update writes
// it if its columns are whole strips that fit, are among the k reflectors, and go to a Cholesky panel.
func copyBlocks(steps []Step, k int) {
	var copied Range
	for i := range steps {
		s := &steps[i]
		if s.Kind == Panel {
			s.ReadsBlock = copied.Lo <= s.Reflectors.Lo && s.Reflectors.Hi <= copied.Hi
			continue
		}
		s.ReadsBlock = copied.Lo <= s.Columns.Lo && s.Columns.Hi <= copied.Hi
		fits := s.Columns.Len()%SweepWidth == 0 && s.Columns.Len() <= CopiedStrips*SweepWidth
		s.WritesBlock = fits && s.Columns.Hi <= k && steps[i+1].Method == CholeskyMethod
		copied = Range{}
		if s.WritesBlock {
			copied = s.Columns
		}
	}
}
