package qrlib

import (
	"testing"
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
			p.put(task{shape: Shape{Batch: i}}, &workers[i], c.bytes)
		}
		for i := range workers {
			kept := i >= len(workers)-c.kept
			if got := p.take(task{shape: Shape{Batch: i}}); (got == &workers[i]) != kept || (workers[i].closes == 1) == kept {
				t.Errorf("workers of %d bytes: number %d was closed %d times, and take gave %v", c.bytes, i, workers[i].closes, got)
			}
		}
		if len(p.idle) != 0 {
			t.Errorf("%d workers are still idle after being taken", len(p.idle))
		}
	}
}

func TestCallsOfOneShapeShareAPlan(t *testing.T) {
	for _, device := range Devices() {
		factor := func(options ...Option) *Factorization[float32] {
			f, err := Factor(t.Context(), NewBatch[float32](2, 3, 3), append(options, WithDevice(device))...)
			if err != nil {
				t.Fatal(err)
			}
			return f
		}
		first := factor()
		if factor(WithPositiveDiagonal()).schedule != first.schedule {
			t.Errorf("%v: the second call planned again", device)
		}
		if factor(WithPrecision(Fast)).schedule == first.schedule {
			t.Errorf("%v: a call in another precision got the same plan", device)
		}
		ReleaseMemory()
		if factor().schedule == first.schedule {
			t.Errorf("%v: the plan outlived ReleaseMemory", device)
		}
	}
}
