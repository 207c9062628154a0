package gpu

import (
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// A factorization's workspace may have the input's size and spareWorkspace more. A batch that
// would need more goes through in rounds: each runs all the steps on some of the matrices.
const spareWorkspace = 128 << 20

// roundsFor is how many rounds keep the call's workspace within that limit. At most, each has one matrix.
func (c call) roundsFor(config Config) int {
	s := c.schedule
	if s.Job.Op != schedule.Factor && s.Job.Op != schedule.QR {
		return 1
	}
	limit := s.Shape.Batch*s.Shape.M*s.Shape.N*s.Options.ElementSize() + spareWorkspace
	rounds := 1
	for rounds < s.Shape.Batch {
		needs, err := c.inspectRounds(config, rounds)
		if err != nil || needs.Scratch <= limit { // recording the call will meet the error again
			break
		}
		rounds = min(ceilDiv(rounds*needs.Scratch, limit), s.Shape.Batch)
	}
	return rounds
}

// record lists the launches of every round.
func (f *frame) record() {
	for round := range f.rounds {
		f.of(schedule.Range{Lo: round * f.Shape.Batch / f.rounds, Hi: (round + 1) * f.Shape.Batch / f.rounds}).recordSteps()
	}
}

// of is the frame of one round, whose matrices count from zero. Each step keeps its share of them, which may be none.
func (f *frame) of(matrices schedule.Range) *frame {
	round, s := *f, *f.Schedule
	round.Schedule, s.Shape.Batch, s.Steps = &s, matrices.Len(), slices.Clone(f.Steps)
	scaled := func(matrix int) int { return matrix * matrices.Len() / f.Shape.Batch }
	for i, step := range s.Steps {
		s.Steps[i].Matrices = schedule.Range{Lo: scaled(step.Matrices.Lo), Hi: scaled(step.Matrices.Hi)}
	}
	for name := range operand.Count {
		if !f.reused[name] {
			round.operands[name] = f.operands[name].from(matrices.Lo)
		}
	}
	return &round
}
