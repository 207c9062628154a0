package triangle

import (
	"context"
	"unsafe"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
)

// lazyPivoting chooses the pivots of the plain recurrence, without its pass over the matrix for each.
//
// What is left of a column only gets shorter, so a key that is out of date is an upper bound.
// A step therefore brings up to date only the contenders: the columns whose keys are above the
// longest that it knows. All the others wait for a block of reflectors, and meet it by matrix products.
type lazyPivoting[T Float] struct {
	*factors[T]
	rule  pivoting
	block blockReflector[T]
	met   []int // by place: the number of reflectors that the column has met, as of which its key holds
	// spent counts how often a column has met one of the block's reflectors ahead of the others.
	spent      int
	contenders []int // their places, at the present step
}

const (
	// lazyBlock is the most reflectors in a block. On random columns the contenders grow as its square.
	lazyBlock = 16
	// mostSpent ends a block early, once the contenders would have met this many reflectors
	// for each column that is left. Matrix products then cost less, and threads can share them.
	mostSpent = 6
	// leastProduct is the fewest reflectors for which matrix products pay.
	leastProduct = 3
	// chunkColumns columns stay in the cache from one product to the next.
	chunkColumns = 32
	// plainBytes is the size of what is left of a matrix when the plain recurrence takes over.
	plainBytes = 64 << 10
)

// factor takes the steps from first on, and returns the one at which it stopped.
// Once little is left of the matrix, the plain recurrence is faster.
func (l *lazyPivoting[T]) factor(ctx context.Context, f *factors[T], rule pivoting, first int) int {
	end := first
	for end < f.steps() && !f.suitsPlainSteps(end) {
		end++
	}
	if end > first {
		l.factors, l.rule = f, rule
		if k := l.takeSteps(ctx, first, end); k < end {
			return k
		}
	}
	return f.factor(ctx, rule, end)
}

// suitsPlainSteps reports whether what is left at step k stays near the first-level cache.
func (f *factors[T]) suitsPlainSteps(k int) bool {
	return f.rows-k <= longestSum && (f.rows-k)*(len(f.order)-k)*int(unsafe.Sizeof(T(0))) <= plainBytes
}

// takeSteps takes those from first up to end, and returns the one at which it stopped.
func (l *lazyPivoting[T]) takeSteps(ctx context.Context, first, end int) int {
	l.met = resize(l.met, len(l.order))
	for j := range l.met {
		l.met[j] = first
	}
	l.block.start(l.factors, first, lazyBlock)
	l.updateAll()
	k := first
	for ; k < end && ctx.Err() == nil; k++ {
		best, found := l.choose(k)
		if !found {
			break
		}
		l.swap(k, best)
		l.keys[best], l.met[best] = l.keys[k], l.met[k]
		l.makeReflector(k)
		l.block.add()
		if l.block.width() == lazyBlock {
			l.updateAll()
		}
	}
	l.updateAll()
	return k
}

// choose finds the place of pivot k, and leaves its column up to date.
func (l *lazyPivoting[T]) choose(k int) (best int, found bool) {
	largest := l.findLargest(k)
	for {
		if best, found = l.chooseNear(l.rule, k, largest); !found || l.met[best] == k {
			return best, found
		}
		l.catchUp(best) // after which it may no longer tie
	}
}

// findLargest returns the largest key at step k.
func (l *lazyPivoting[T]) findLargest(k int) float64 {
	largest := l.catchUp(l.largestKey(k))
	contenders, owed := l.contenders[:0], 0
	for j, key := range l.keys[k:] {
		if key > largest {
			contenders, owed = append(contenders, k+j), owed+k-l.met[k+j]
		}
	}
	l.contenders = contenders
	if l.spent+owed > mostSpent*(l.n-k) {
		l.updateAll()
		return l.keys[l.largestKey(k)]
	}
	for _, j := range contenders {
		if l.keys[j] > largest {
			largest = max(largest, l.catchUp(j))
		}
	}
	return largest
}

// catchUp brings one place up to date, and returns its key.
func (l *lazyPivoting[T]) catchUp(j int) float64 {
	if k := l.block.end; l.met[j] < k {
		l.block.applyEach(j, l.met[j])
		l.measure(j, k, l.rule.weighted)
		l.spent, l.met[j] = l.spent+k-l.met[j], k
	}
	return l.keys[j]
}

// updateAll brings every later place up to date, and starts a new block.
func (l *lazyPivoting[T]) updateAll() {
	k := l.block.end
	if l.block.acting >= leastProduct {
		l.block.prepare()
	}
	later := len(l.order) - k
	l.threads.Split(later, later*(l.rows-k)*max(l.block.acting, 1), func(w *dense.Worker[T], from, to int) {
		for lo := from; lo < to; lo += chunkColumns {
			l.updateChunk(w, k+lo, k+min(lo+chunkColumns, to))
		}
	})
	l.block.start(l.factors, k, lazyBlock)
	l.spent = 0
}

// updateChunk brings the places from lo up to hi up to date.
func (l *lazyPivoting[T]) updateChunk(w *dense.Worker[T], lo, hi int) {
	if l.block.acting >= leastProduct {
		l.block.apply(w, lo, hi, l.met)
	} else {
		for j := lo; j < hi; j++ {
			l.block.applyEach(j, l.met[j])
		}
	}
	for j := lo; j < hi; j++ {
		l.met[j] = l.block.end
	}
	for j := lo; j < min(hi, l.n); j++ {
		l.measure(j, l.block.end, l.rule.weighted)
	}
}
