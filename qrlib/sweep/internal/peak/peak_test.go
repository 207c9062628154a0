package peak

import "testing"

const rounds = 1000

// requireLanes checks that a loop did two operations a round in each lane of each chain.
func requireLanes[T float32 | float64](t *testing.T, l loop[T], lanes int) {
	t.Helper()
	if got, want := run(l, rounds), float64(2*rounds*chains*lanes); got != want {
		t.Errorf("%T: %g operations, want %g", T(0), got, want)
	}
}

func TestScalarLoopDoesWhatItCounts(t *testing.T) {
	requireLanes(t, scalarLoop[float32], 1)
	requireLanes(t, scalarLoop[float64], 1)
}
