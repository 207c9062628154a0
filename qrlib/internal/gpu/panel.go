package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const warpThreads = 32

const mostWarps = 32 // of a block

// panelArgument is Panel in cuda/lib/panel.cuh.
type panelArgument struct {
	H, Tau, V          view
	Rows, Width, Above int32
}

// panelArgument describes a plain Panel step: one that only factors its Reflectors, in H.
func (f *frame) panelArgument(s schedule.Step) panelArgument {
	if !s.Columns.Empty() || s.ReadsInput || s.Unscales || s.Packs {
		f.Fail(fmt.Errorf("%w: panel method %s only factors its own columns, in place", schedule.ErrUnsupported, s.Method))
	}
	first := s.Reflectors.Lo
	p := panelArgument{
		H: f.h(s).at(first, first), Tau: f.tau(s).at(0, first),
		Rows: int32(f.Shape.M - first), Width: int32(s.Reflectors.Len()),
	}
	if !s.Block.Empty() {
		above := first - s.Block.Lo
		p.V, p.Above = f.v(s).at(above, above), int32(above)
	}
	return p
}

// from drops the matrices before this one.
func (p panelArgument) from(matrix int) panelArgument {
	p.H, p.Tau, p.V = p.H.from(matrix), p.Tau.from(matrix), p.V.from(matrix)
	return p
}

// inWaves launches a panel kernel in which the blocks of a matrix wait for one
// another, for as many matrices at a time as are resident together. Its first
// arguments are the panel, deflation's flags and a zeroed counter for each matrix.
func (f *frame) inWaves(s schedule.Step, wave, blocks int, l cuda.Launch) {
	matrices, rest := s.Matrices.Len(), l.Args
	counters := f.scratch(s, "panel counters", matrices*wordBytes)
	f.Zero(counters, matrices*wordBytes)
	l.Kernel = l.Kernel.Asserting(panelHeader, deflationHeader, warpHeader)
	l.Cooperative = blocks > 1
	for first := 0; first < matrices; first += wave {
		part := s
		part.Matrices.Lo += first
		l.Grid.X = min(wave, matrices-first) * blocks
		l.Args = append([]any{f.panelArgument(s).from(first), f.stopped(part), counters.Add(first * wordBytes)}, rest...)
		f.Launch(l)
	}
}
