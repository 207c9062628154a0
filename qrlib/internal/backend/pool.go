package backend

import (
	"io"
	"slices"
	"sync"
)

// The most that is kept between calls on host data, over all devices.
const (
	maxIdleWorkers = 32
	maxIdleBytes   = 2 << 30
)

// idleWorkers lets a call on host data reuse the plan, workspace and graphs of
// an earlier one. A worker in use is not in it.
var idleWorkers pool

// pool keeps idle things by task, and closes the oldest to stay within bounds.
type pool struct {
	mutex sync.Mutex
	idle  []idler // oldest first
}

type idler struct {
	task   task
	worker io.Closer
	bytes  int64
}

// take removes and returns a worker for the task, or nil.
func (p *pool) take(t task) io.Closer {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i := len(p.idle) - 1; i >= 0; i-- {
		if p.idle[i].task == t {
			found := p.idle[i].worker
			p.idle = slices.Delete(p.idle, i, i+1)
			return found
		}
	}
	return nil
}

func (p *pool) put(t task, worker io.Closer, bytes int64) {
	if bytes > maxIdleBytes {
		_ = worker.Close() // see trim
		return
	}
	p.mutex.Lock()
	p.idle = append(p.idle, idler{t, worker, bytes})
	p.mutex.Unlock()
	p.trim(maxIdleWorkers, maxIdleBytes)
}

// trim closes the oldest workers until the rest are within the bounds.
func (p *pool) trim(count int, bytes int64) {
	p.mutex.Lock()
	first := len(p.idle)
	for ; first > 0 && len(p.idle)-first < count && p.idle[first-1].bytes <= bytes; first-- {
		bytes -= p.idle[first-1].bytes
	}
	evicted := slices.Clone(p.idle[:first])
	p.idle = slices.Delete(p.idle, 0, first)
	p.mutex.Unlock()
	for _, e := range evicted {
		_ = e.worker.Close() // a device that cannot free memory fails its next call too
	}
}

// ReleaseMemory closes every idle worker.
func ReleaseMemory() { idleWorkers.trim(0, 0) }
