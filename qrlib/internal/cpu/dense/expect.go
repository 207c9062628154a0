package dense

import "github.com/qrlab/qrlab/qrlib/internal/cpu/simd"

const (
	// A strip kernel that has taken termsPerLine entries of A has run for as long
	// as memory takes over a line. More than linesAtOnce would stall the processor.
	termsPerLine, linesAtOnce = 64, 20
	// ExpectedBytes is the most that a block can have and still wait in the cache.
	ExpectedBytes = 1 << 20
)

// Expect names two blocks of one length that will be needed next. The worker's
// products bring them into the cache a little at a time, behind their arithmetic.
func (w *Worker[T]) Expect(first, second []T) {
	if w.Kernels.Prefetch != nil {
		w.expected = [2][]T{first, second}
	}
}

func (w *Worker[T]) fetchExpected(terms int) {
	lines := min(terms/termsPerLine, linesAtOnce, len(w.expected[1])/simd.Line[T]())
	if lines == 0 {
		return
	}
	for i, block := range w.expected {
		w.Kernels.Prefetch(block, lines)
		w.expected[i] = block[lines*simd.Line[T]():]
	}
}
