package course

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/sweep"
)

func TestOneSlowRoundWidensTheSpreadAndMovesNoMedian(t *testing.T) {
	var rounds [][]sweep.Record
	for _, ms := range []float64{90, 2, 3} {
		rounds = append(rounds, []sweep.Record{{MS: ms, MinMS: ms - 1, MaxMS: ms + 1, Repeats: 5, Steps: []sweep.StepTime{{MS: ms / 2}}}})
	}
	if r := combineRounds(rounds)[0]; r.MS != 3 || r.MinMS != 1 || r.MaxMS != 91 || r.Repeats != 15 || r.Steps[0].MS != 1.5 {
		t.Errorf("got %g ms from %g to %g in %d repeats, with the steps %v", r.MS, r.MinMS, r.MaxMS, r.Repeats, r.Steps)
	}
}
