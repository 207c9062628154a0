package dense

// Threads is a thread that computes in T, and the idle ones of its team.
type Threads[T Float] interface {
	Own() *Worker[T]
	Split(count, work int, do func(w *Worker[T], lo, hi int))
	Each(count int, do func(w *Worker[T], index int))
}

// splitWork is the fewest multiplications that pay for waking a thread, when each
// reads memory of its own.
const splitWork = 1 << 17

// Own is the worker itself.
func (w *Worker[T]) Own() *Worker[T] { return w }

// Split cuts the indices under count into runs of equal length, and shares them with the idle
// threads. Work is the multiplications of all runs together. The result must not depend on the cuts.
// A run may use only the worker that it is given, since w is busy and may be on another thread.
func (w *Worker[T]) Split(count, work int, do func(w *Worker[T], lo, hi int)) {
	w.shareRuns(count, min(count, w.parts(work, splitWork)), do)
}

// Each is Split for large pieces of work that differ in size. They start in order.
func (w *Worker[T]) Each(count int, do func(w *Worker[T], index int)) {
	w.shareRuns(count, count, func(w *Worker[T], index, _ int) { do(w, index) })
}

func (w *Worker[T]) shareRuns(count, parts int, do func(w *Worker[T], lo, hi int)) {
	w.splitting = splitJob[T]{count, parts, do}
	w.Share(&w.splitting, parts)
}

// splitJob cuts a range of indices into runs.
type splitJob[T Float] struct {
	count, parts int
	do           func(w *Worker[T], lo, hi int)
}

// Do does one run.
func (job *splitJob[T]) Do(w *Worker[T], part int) {
	job.do(w, job.count*part/job.parts, job.count*(part+1)/job.parts)
}

// InFloat64 lends the worker and its team to code that computes in float64.
func (w *Worker[T]) InFloat64() Threads[float64] { return wideThreads[T]{w} }

// wideThreads hands out the Wide form of each worker.
type wideThreads[T Float] struct{ w *Worker[T] }

func (t wideThreads[T]) Own() *Worker[float64] { return t.w.Wide() }

func (t wideThreads[T]) Split(count, work int, do func(w *Worker[float64], lo, hi int)) {
	t.w.Split(count, work, func(w *Worker[T], lo, hi int) { do(w.Wide(), lo, hi) })
}

func (t wideThreads[T]) Each(count int, do func(w *Worker[float64], index int)) {
	t.w.Each(count, func(w *Worker[T], index int) { do(w.Wide(), index) })
}
