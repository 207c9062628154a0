package cpu

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

const (
	// Each panel waits for the block of the one before, so a matrix has work for a
	// thread in every panelsPerThread panels, and none for two under pipelineWork multiplications.
	panelsPerThread, pipelineWork = 4, 1 << 22
	// pollsPerYield is how often a waiting thread looks before it lets another goroutine run.
	pollsPerYield = 1000
)

// leftLookingJob factors a matrix one panel at a time, each a cache line wide. A panel
// is copied from A, meets the blocks of all earlier panels while it stays in the cache,
// adds a block of its own, and is written to H. So A is read once and H written once.
//
// Threads take panels in order, and each waits only for the block that it needs next.
type leftLookingJob[T Float] struct {
	owner    *frame[T]
	layout   blockLayout
	store    []T          // the blocks, as simd.Kernels.Reflect reads them
	finished atomic.Int64 // blocks that are in the store
	stopped  atomic.Bool  // the rest will never be
	status   atomic.Int32
}

// leftLooking is the one step of a schedule with schedule.LeftLookingMethod.
func (f *frame[T]) leftLooking(*schedule.Step) error {
	shape, job := f.plan.schedule.Shape, &f.left
	layout := layoutOf[T](shape)
	*job = leftLookingJob[T]{owner: f, layout: layout, store: f.vBuffer.Slice(layout.size())}
	panels, threads := ceilDiv(shape.N, layout.line), 1
	if shape.M*shape.N >= pipelineWork/shape.K() {
		threads = panels / panelsPerThread
	}
	f.ShareAmong(job, panels, threads)
	if status := schedule.Status(job.status.Load()); status&schedule.NotFinite != 0 {
		f.refuse()
	} else {
		f.batch.status[f.index] = status
	}
	return nil
}

// Do takes one panel from A to H.
func (job *leftLookingJob[T]) Do(w *dense.Worker[T], p int) {
	f := job.owner
	if w != f.Worker {
		f = borrowFrame(f.ctx, w)
		defer f.release()
	}
	if job.stopped.Load() || f.ctx.Err() != nil {
		job.stopped.Store(true)
		return
	}
	line := job.layout.line
	panel, units := f.panelBuffer.Slice(job.layout.rows*line), f.scales.buffer.Slice(line)
	job.gather(f, panel, units, p)
	if !finite(units) {
		job.status.Or(int32(schedule.NotFinite))
		job.stopped.Store(true)
		return
	}
	if !job.update(f, panel, p) || job.finish(f, panel, units, p) != nil {
		job.stopped.Store(true)
		return
	}
	peakBound := float64(slices.Max(units)) * powerOfTwo[float64](schedule.ScaleTarget(job.owner.a.Rows))
	if peakBound > safePeak[T]() && !job.representable(p) {
		job.status.Or(int32(schedule.Overflow))
	}
}

// await reports whether block b arrives. The wait is shorter than a sleep and a waking would be.
func (job *leftLookingJob[T]) await(b int) bool {
	for polls := 1; job.finished.Load() <= int64(b); polls++ {
		if job.stopped.Load() {
			return false
		}
		if polls%pollsPerYield == 0 {
			runtime.Gosched()
		}
	}
	return true
}
