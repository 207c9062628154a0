package gpu

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

func TestWorkspaceIsWithinTheInputAnd128MiB(t *testing.T) {
	for _, size := range [][3]int{
		{100000, 8, 8}, {20000, 32, 32}, {4000, 64, 64}, {1000, 128, 128}, {256, 256, 256}, {100, 300, 300}, {24, 768, 768}, {640, 512, 512},
		{60, 1024, 1024}, {1, 8192, 8192}, {1000, 512, 32}, {64, 4096, 128}, {1, 1000000, 64}, {64, 128, 1024},
		{640, 513, 513}, {9000, 511, 511}, {1, 16384, 16384}, {1, 100000, 1024}, {1, 30000, 4000}, {100, 4400, 512},
	} {
		shape := schedule.Shape{Batch: size[0], M: size[1], N: size[2]}
		for _, j := range []schedule.Job{{Op: schedule.Factor}, {Op: schedule.QR, Columns: shape.K(), Positive: true}} {
			s, err := schedule.PlanJob(j, shape, schedule.Options{}, schedule.Profiles["h100"])
			noError(t, err)
			needs, err := Inspect(s, Config{})
			noError(t, err)
			if limit := 4*shape.Batch*shape.M*shape.N + 128<<20; needs.Scratch > limit {
				t.Errorf("%v, %v: %d MiB of workspace, over %d", shape, j.Op, needs.Scratch>>20, limit>>20)
			}
		}
	}
}
