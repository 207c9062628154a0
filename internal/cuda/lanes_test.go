package cuda

import (
	"slices"
	"testing"
)

func TestLanesAreIssuedInTurn(t *testing.T) {
	r, err := record(func(r *Recorder) {
		r.Step(0)
		second := r.Step(0)
		r.Step(1, second)
		r.Step(2)
		r.Step(2)
		r.Join()
		r.Step(2)
	}, nil)
	// Index 0 is the work before the first step.
	if got, want := breadthFirst(r.steps), []int{0, 1, 4, 2, 5, 3, 6, 7}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
