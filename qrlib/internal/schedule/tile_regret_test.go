package schedule

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// The most by which ChooseTile's way may be slower than the fastest that an H100 was timed on.
const meanRegretBound, worstRegretBound = 0.07, 0.30

func TestChosenTilesAreNearTheFastest(t *testing.T) {
	shapes, limits := readTileTimes(t, "testdata/tile_times.csv"), Profiles["h100"]
	each := regrets(shapes, h100Costs)
	for i, s := range shapes {
		problem := s.problem()
		chosen, _ := ChooseTile(Shape{Batch: s.perSM * limits.Processors, M: problem.M, N: problem.N}, problem.ElementSize, WholeTile, limits)
		if len(s.ways) < 2 || !slices.ContainsFunc(s.ways, func(w timedTile) bool { return w.Tile == chosen }) {
			t.Errorf("%v: the chosen %+v was not timed beside others; measure again", s, chosen)
		}
		if each[i] > worstRegretBound {
			t.Errorf("%v: the chosen way is %.1f%% slower than the fastest, over %g%%", s, 100*each[i], 100*worstRegretBound)
		}
	}
	if mean := stat.Mean(each, nil); mean > meanRegretBound {
		t.Errorf("the chosen ways are on average %.1f%% slower than the fastest, over %g%%", 100*mean, 100*meanRegretBound)
	}
}
