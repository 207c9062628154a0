package course

import (
	"slices"
	"strings"
	"testing"
)

func TestATeamSumsWithinEachGroup(t *testing.T) {
	var sums, seconds []float64
	err := RunTeam(3, 2, func(t *Thread) {
		x := float64(10*t.Group + t.Lane)
		sum, second := t.Sum(x), t.From(1, x)
		sums, seconds = append(sums, sum), append(seconds, second)
	})
	if err != nil || !slices.Equal(sums, []float64{3, 3, 3, 33, 33, 33}) || !slices.Equal(seconds, []float64{1, 1, 1, 11, 11, 11}) {
		t.Errorf("got %v and %v (%v)", sums, seconds, err)
	}
}

func TestOnlyABarrierOrdersATeam(t *testing.T) {
	for barrier, want := range map[bool]int{true: 4, false: 1} {
		written, seen := 0, 0
		err := RunTeam(2, 2, func(t *Thread) {
			if written++; barrier {
				t.Sync()
			}
			if t.Lane+t.Group == 0 {
				seen = written
			}
		})
		if err != nil || seen != want {
			t.Errorf("barrier %v: the first thread saw %d writes, want %d (%v)", barrier, seen, want, err)
		}
	}
}

func TestABarrierThatSomeSkipIsADeadlock(t *testing.T) {
	err := RunTeam(2, 1, func(t *Thread) {
		if t.Lane == 0 {
			t.Sync()
		}
	})
	if err == nil || !strings.Contains(err.Error(), "deadlock") {
		t.Errorf("got %v", err)
	}
}
