package gpu

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// The benchmarks' shapes keep the limit without rounds.
func TestWorkspaceIsWithinTheInputAnd128MiB(t *testing.T) {
	for _, size := range [][3]int{
		{100000, 8, 8}, {20000, 32, 32}, {4000, 64, 64}, {1000, 128, 128}, {256, 256, 256}, {100, 300, 300}, {24, 768, 768}, {640, 512, 512},
		{60, 1024, 1024}, {1, 8192, 8192}, {1000, 512, 32}, {64, 4096, 128}, {1, 1000000, 64}, {64, 128, 1024},
		{640, 513, 513}, {9000, 511, 511}, {1, 16384, 16384}, {1, 100000, 1024}, {1, 30000, 4000}, {100, 4400, 512},
	} {
		expectWorkspaceWithinLimit(t, schedule.Shape{Batch: size[0], M: size[1], N: size[2]}, false, "h100", 1)
	}
}

// These leave room for H and one V, which the factorization and Q must therefore share.
func TestWorkspaceOfATallFloat64QIsWithinTheLimit(t *testing.T) {
	for _, size := range [][2]int{{200000, 65}, {180000, 73}, {200000, 513}, {100000, 2049}} {
		expectWorkspaceWithinLimit(t, schedule.Shape{Batch: 1, M: size[0], N: size[1]}, true, "h100", 1)
	}
}

func TestRoundsKeepTheWorkspaceOfAnyLargeBatchWithinTheLimit(t *testing.T) {
	const entries, mostRounds = 1 << 30, 100
	for _, card := range []string{"h100", "rtx4090", "t4"} {
		for _, size := range [][2]int{{2, 1}, {40, 2000}, {200, 100}, {257, 65}, {257, 73}, {513, 129}, {5000, 1}, {5000, 73}} {
			for _, double := range []bool{false, true} {
				expectWorkspaceWithinLimit(t, schedule.Shape{Batch: entries / size[0] / size[1], M: size[0], N: size[1]}, double, card, mostRounds)
			}
		}
	}
}

func expectWorkspaceWithinLimit(t *testing.T, shape schedule.Shape, double bool, card string, mostRounds int) {
	t.Helper()
	options := schedule.Options{Element: elementOf(double)}
	for _, j := range []schedule.Job{{Op: schedule.Factor}, {Op: schedule.QR, Columns: shape.K(), Positive: true}} {
		s, err := schedule.PlanJob(j, shape, options, schedule.Profiles[card])
		noError(t, err)
		needs, err := Inspect(s, Config{})
		noError(t, err)
		limit, rounds := options.ElementSize()*shape.Batch*shape.M*shape.N+128<<20, typicalCall(s).roundsFor(Config{})
		if needs.Scratch > limit || rounds > mostRounds {
			t.Errorf("%v, %v on %s, float64 %v: %d MiB of workspace in %d rounds; the limit is %d",
				shape, j.Op, card, double, needs.Scratch>>20, rounds, limit>>20)
		}
	}
}
