package filejob

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib"
)

func TestTheSampleIsAllOfASmallInputAndTheEndsOfALargeOne(t *testing.T) {
	for shape, want := range map[qrlib.Shape]int{
		{Batch: 5, M: 2, N: 2}:           5,
		{Batch: 32768, M: 32, N: 32}:     32768,
		{Batch: 1 << 20, M: 32, N: 32}:   32768,
		{Batch: 100, M: 2048, N: 2048}:   8,
		{Batch: 100, M: 20000, N: 20000}: 2,
	} {
		runs, end, sampled := sampledRuns(shape), 0, 0
		for _, r := range runs {
			if r.first < end {
				t.Errorf("%v: the runs %v overlap", shape, runs)
			}
			end, sampled = r.first+r.count, sampled+r.count
		}
		if runs[0].first != 0 || end != shape.Batch || sampled != want {
			t.Errorf("%v: the runs %v hold %d matrices, want %d", shape, runs, sampled, want)
		}
	}
}
