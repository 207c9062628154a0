package dense

// Threads is a Worker of either element type, for code that computes in float64.
type Threads interface {
	Wide() *Worker[float64]
	Split(count, work int, do func(w *Worker[float64], lo, hi int))
	Each(count int, do func(w *Worker[float64], index int))
}

// splitWork is the fewest multiplications that pay for waking a thread, when each
// reads memory of its own.
const splitWork = 1 << 17

// Split cuts the indices under count into runs of equal length, and shares them with the idle
// threads. Work is the multiplications of all runs together. The result must not depend on the cuts.
// A run may use only the worker that it is given, since w is busy and may be on another thread.
func (w *Worker[T]) Split(count, work int, do func(w *Worker[float64], lo, hi int)) {
	w.shareRuns(count, min(count, w.parts(work, splitWork)), do)
}

// Each is Split for large pieces of work that differ in size. They start in order.
func (w *Worker[T]) Each(count int, do func(w *Worker[float64], index int)) {
	w.shareRuns(count, count, func(w *Worker[float64], index, _ int) { do(w, index) })
}

func (w *Worker[T]) shareRuns(count, parts int, do func(w *Worker[float64], lo, hi int)) {
	w.splitting = splitJob[T]{count, parts, do}
	w.Share(&w.splitting, parts)
}

// splitJob cuts a range of indices into runs.
type splitJob[T Float] struct {
	count, parts int
	do           func(w *Worker[float64], lo, hi int)
}

// Do does one run.
func (job *splitJob[T]) Do(w *Worker[T], part int) {
	job.do(w.Wide(), job.count*part/job.parts, job.count*(part+1)/job.parts)
}
