package backend

import (
	"testing"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

type countedCloser struct{ closes int }

func (c *countedCloser) Close() error {
	c.closes++
	return nil
}

func TestPoolStaysWithinItsBounds(t *testing.T) {
	for _, c := range []struct {
		bytes int64
		kept  int
	}{{0, maxIdleWorkers}, {maxIdleBytes / 3, 3}, {maxIdleBytes + 1, 0}} {
		var p pool
		workers := make([]countedCloser, 100)
		for i := range workers {
			p.put(task{shape: schedule.Shape{Batch: i}}, &workers[i], c.bytes)
		}
		for i := range workers {
			kept := i >= len(workers)-c.kept
			if got := p.take(task{shape: schedule.Shape{Batch: i}}); (got == &workers[i]) != kept || (workers[i].closes == 1) == kept {
				t.Errorf("workers of %d bytes: number %d was closed %d times, and take gave %v", c.bytes, i, workers[i].closes, got)
			}
		}
		if len(p.idle) != 0 {
			t.Errorf("%d workers are still idle after being taken", len(p.idle))
		}
	}
}
