package dense

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

// Worker is one thread of a Run, with its scratch memory.
type Worker[T Float] struct {
	// Thread numbers the worker within its Run, from zero.
	Thread  int
	Kernels *simd.Kernels[T]

	path  simd.Path
	wide  *Worker[float64]
	team  *team[T]
	offer offer[T]
	jobs[T]
	expected [2][]T // what Expect has yet to fetch
	packedA  Buffer[T]
	packedB  Buffer[T]
	partials Buffer[T]
	totals   Buffer[float64]
}

// jobs holds a worker's own jobs, so that sharing one allocates nothing.
type jobs[T Float] struct {
	product   productJob[T]
	copying   copyJob[T]
	measuring peaksJob[T]
	splitting splitJob[T]
}

// Job is work in independent parts. Its result must not depend on who does them.
type Job[T Float] interface {
	Do(w *Worker[T], part int)
}

// team is the state that the threads of one Run share.
type team[T Float] struct {
	threads int
	next    atomic.Int64 // the first task that nobody has taken
	busy    atomic.Int64 // threads that may still take or hold a task
	failure atomic.Pointer[error]
	offers  chan *offer[T] // unbuffered: a send succeeds only if a thread is idle
}

// offer is a Job under way.
type offer[T Float] struct {
	job     Job[T]
	parts   int
	next    atomic.Int64
	helpers sync.WaitGroup
}

// Run calls task for each index below count, on the given number of threads.
// A thread that finds no task left helps the others with what they Share. Run
// stops early, and returns the cause, when a task fails or ctx is cancelled.
func Run[T Float](ctx context.Context, path simd.Path, threads, count int, task func(w *Worker[T], index int) error) error {
	t := &team[T]{threads: max(threads, 1), offers: make(chan *offer[T])}
	t.busy.Store(int64(t.threads))
	work := func(thread int) {
		w := Take[Worker[T]]()
		w.Thread, w.Kernels, w.path, w.team = thread, simd.For[T](path), path, t
		t.work(ctx, w, count, task)
		w.team, w.jobs, w.expected = nil, jobs[T]{}, [2][]T{}
		Release(w)
	}
	var others sync.WaitGroup
	for thread := 1; thread < t.threads; thread++ {
		others.Go(func() { work(thread) })
	}
	work(0)
	others.Wait()
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (t *team[T]) work(ctx context.Context, w *Worker[T], count int, task func(*Worker[T], int) error) {
	for t.failure.Load() == nil {
		index := int(t.next.Add(1)) - 1
		if index >= count {
			break
		}
		err := ctx.Err()
		if err == nil {
			err = task(w, index)
		}
		if err != nil {
			failure := err
			t.failure.CompareAndSwap(nil, &failure)
		}
	}
	if t.busy.Add(-1) == 0 {
		close(t.offers)
	}
	for o := range t.offers {
		o.work(w)
		o.helpers.Done()
	}
}

// Wide returns a worker for float64 products on the same thread. It has no helpers.
func (w *Worker[T]) Wide() *Worker[float64] {
	if w.wide == nil {
		w.wide = &Worker[float64]{team: new(team[float64])}
	}
	w.wide.Kernels = simd.For[float64](w.path)
	return w.wide
}

// idle counts the threads that have run out of tasks.
func (w *Worker[T]) idle() int {
	if w.offer.job != nil {
		return 0 // within a part, whose helpers are already taken
	}
	return max(w.team.threads-int(w.team.busy.Load()), 0)
}

// parts is the number of pieces to cut work into, none smaller than least: two
// for each thread at hand, so that one that wakes late holds nobody up.
func (w *Worker[T]) parts(work, least int) int {
	if work < 2*least || w.idle() == 0 {
		return 1
	}
	return min(work/least, 2*(w.idle()+1))
}

// Share does every part of a job, with the help of the idle threads.
func (w *Worker[T]) Share(job Job[T], parts int) { w.ShareAmong(job, parts, parts) }

// ShareAmong is Share on at most so many threads. Parts start in order, so one may
// wait for an earlier one. A thread that falls idle meanwhile joins in.
func (w *Worker[T]) ShareAmong(job Job[T], parts, threads int) {
	wanted, o := min(threads, parts, w.team.threads)-1, &w.offer
	if wanted <= 0 || o.job != nil {
		for part := range parts {
			job.Do(w, part)
		}
		return
	}
	o.job, o.parts = job, parts
	o.next.Store(0)
	helpers := 0
	for part := o.take(); part < parts; part = o.take() {
		for helpers < wanted && part+1 < parts && w.team.recruit(o) {
			helpers++
		}
		job.Do(w, part)
	}
	o.helpers.Wait()
	o.job = nil
}

// recruit hands an offer to a thread, if one is waiting.
func (t *team[T]) recruit(o *offer[T]) bool {
	o.helpers.Add(1)
	select {
	case t.offers <- o:
		return true
	default:
		o.helpers.Done()
		return false
	}
}

// take returns the first part that nobody has.
func (o *offer[T]) take() int { return int(o.next.Add(1)) - 1 }

func (o *offer[T]) work(w *Worker[T]) {
	for part := o.take(); part < o.parts; part = o.take() {
		o.job.Do(w, part)
	}
}
