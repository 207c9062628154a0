package dense

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/precision"
)

// onEveryPath calls test with a worker of each path that has two helpers.
func onEveryPath[T Float](t *testing.T, test func(w *Worker[T], random *rand.Rand) error) {
	t.Helper()
	for _, path := range simd.Paths() {
		if err := Run(t.Context(), path, 3, 1, func(w *Worker[T], _ int) error { return test(w, rand.New(rand.NewPCG(1, 1))) }); err != nil {
			t.Errorf("%s, %T: %v", path.Name, T(0), err)
		}
	}
}

// integers makes a matrix whose products are exact, with NaN in the gaps between its rows.
func integers[T Float](random *rand.Rand, rows, cols int, transposed bool) Matrix[T] {
	if transposed {
		rows, cols = cols, rows
	}
	stride := cols + []int{0, 3, 300}[random.IntN(3)]
	m := Matrix[T]{slices.Repeat([]T{T(math.NaN())}, rows*stride+random.IntN(2)*simd.MaxLanes), rows, cols, stride}
	for i := range rows * cols {
		m.Set(i/cols, i%cols, T(random.IntN(9)-4))
	}
	return m
}

func clone[T Float](m Matrix[T]) Matrix[T] {
	m.Data = slices.Clone(m.Data)
	return m
}

func same[T Float](x, y []T) bool {
	return slices.EqualFunc(x, y, func(a, b T) bool { return a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b)) })
}

// expected is C after a product whose terms are given by multiply.
func expected[T Float](p Product[T], multiply func(a, b T) float64) []T {
	c := clone(p.C)
	for i := range c.Rows {
		for j := range c.Cols {
			sum := 0.0
			for k := range p.depth() {
				sum += float64(p.Alpha) * multiply(subOf(p.A, p.TransposeA, i, k, 1, 1).Data[0], subOf(p.B, p.TransposeB, k, j, 1, 1).Data[0])
			}
			if p.Add {
				sum += float64(c.At(i, j))
			}
			c.Set(i, j, T(sum))
		}
	}
	return c.Data
}

func TestMultiply(t *testing.T) {
	onEveryPath(t, func(w *Worker[float32], random *rand.Rand) error { return multipliesExactly(w, random, false) })
	onEveryPath(t, func(w *Worker[float32], random *rand.Rand) error { return multipliesExactly(w, random, true) })
	onEveryPath(t, func(w *Worker[float64], random *rand.Rand) error { return multipliesExactly(w, random, false) })
}

func multipliesExactly[T Float](w *Worker[T], random *rand.Rand, short bool) error {
	sizes := [][3]int{{0, 3, 2}, {3, 0, 2}, {2, 3, 0}, {70, 500, 130}, {700, 17, 200}, {5, 21, 2*segmentDepth + 1}, {70, 53, 1100}}
	for cols := 1; cols <= 100; cols++ {
		sizes = append(sizes, [3]int{1 + random.IntN(20), cols, 1 + random.IntN(150)})
	}
	for _, size := range sizes {
		rows, cols, depth := size[0], size[1], size[2]
		p := Product[T]{Alpha: -2, Add: random.IntN(2) == 0, TransposeA: random.IntN(2) == 0, TransposeB: random.IntN(4) == 0, ShortRuns: short}
		p.C, p.A, p.B = integers[T](random, rows, cols, false), integers[T](random, rows, depth, p.TransposeA), integers[T](random, depth, cols, p.TransposeB)
		want := expected(p, func(a, b T) float64 { return float64(a * b) })
		if w.Multiply(p); !same(p.C.Data, want) {
			return fmt.Errorf("wrong product of size %v", size)
		}
		if rows > 0 && !p.Add && !p.TransposeA && !p.TransposeB {
			clear(p.C.Row(0))
			if w.CombineRows(p.C.Row(0), p.Alpha, p.A.Row(0), &p.B, 0); !same(p.C.Data, want) {
				return fmt.Errorf("wrong combination of size %v", size)
			}
		}
	}
	return nil
}

// Equal terms are the worst case of a sum: within a binade, every addition rounds the same way.
func TestShortRunsAddEqualTermsClosely(t *testing.T) {
	onEveryPath(t, func(w *Worker[float32], random *rand.Rand) error {
		const depth, cols = 4096, 200
		terms := make([]float32, cols)
		for j := range terms {
			terms[j] = 1 + random.Float32()
		}
		ones, sums := Wrap(slices.Repeat([]float32{1}, depth), depth, 1), make([]float32, cols)
		w.Multiply(Product[float32]{
			C: Wrap(sums, 1, cols), A: ones, B: Wrap(slices.Repeat(terms, depth), depth, cols), Alpha: 1, TransposeA: true, ShortRuns: true,
		})
		for j, sum := range sums {
			// A level of k equal terms errs by about k/4 half-units at most, and the levels have 32, 4 and 32.
			if off := math.Abs(float64(sum/depth)/float64(terms[j]) - 1); off > (8+1+8)*0x1p-24 {
				return fmt.Errorf("the sum of %d times %g is off by %.1e", depth, terms[j], off)
			}
		}
		return nil
	})
}

func TestSubtractPacked(t *testing.T) {
	onEveryPath(t, subtractsPacked[float32])
	onEveryPath(t, subtractsPacked[float64])
}

func subtractsPacked[T Float](w *Worker[T], random *rand.Rand) error {
	var packed Packed[T]
	for range 100 {
		rows, cols, depth := 1+random.IntN(20), 1+random.IntN(110), 1+random.IntN(48)
		p := Product[T]{
			C: integers[T](random, rows, cols, false), A: integers[T](random, rows, depth, false), B: integers[T](random, depth, cols, false), Alpha: -1, Add: true,
		}
		want := expected(p, func(a, b T) float64 { return float64(a * b) })
		w.Pack(&packed, p.B)
		if w.SubtractPacked(p.C, p.A, &packed); !same(p.C.Data, want) {
			return fmt.Errorf("the product of %d×%d and %d×%d is wrong", rows, depth, depth, cols)
		}
	}
	return nil
}

// With one term to each sum, the result shows the rounded operands themselves.
func TestRoundingAppliesToBothOperands(t *testing.T) {
	onEveryPath(t, func(w *Worker[float32], random *rand.Rand) error {
		for _, split := range []bool{false, true} {
			p := Product[float32]{Alpha: 1, Rounding: Rounding{A: simd.BFloat16, B: simd.BFloat16, Split: split}}
			p.C, p.A, p.B = integers[float32](random, 70, 53, false), integers[float32](random, 70, 1, false), integers[float32](random, 1, 53, false)
			for _, operand := range [][]float32{p.A.Data, p.B.Data} {
				for i := range operand {
					operand[i] = float32(1024+random.IntN(1024)) / 1024 // 11 bits, so that every sum is exact
				}
			}
			want := expected(p, func(a, b float32) float64 {
				aHigh, aLow := precision.BFloat16.Split(a)
				bHigh, bLow := precision.BFloat16.Split(b)
				if !split {
					aLow, bLow = 0, 0
				}
				return float64(aHigh*bHigh + aHigh*bLow + aLow*bHigh)
			})
			if w.Multiply(p); !same(p.C.Data, want) {
				return fmt.Errorf("wrong product with split %t", split)
			}
		}
		return nil
	})
}

func TestElementwise(t *testing.T) {
	onEveryPath(t, copiesScalesAndMeasures[float32])
	onEveryPath(t, copiesScalesAndMeasures[float64])
}

func copiesScalesAndMeasures[T Float](w *Worker[T], random *rand.Rand) error {
	for cols := 1; cols <= 50; cols++ {
		rows := 1 + random.IntN(40) + cols/50*3*partEntries/cols // the last is shared
		src, copied, factors := integers[T](random, rows, cols, false), integers[T](random, rows, cols, false), integers[T](random, 2, cols, false)
		src.Set(random.IntN(rows), random.IntN(cols), T(math.NaN()))
		scaled, peaks := clone(copied), make([]T, cols+1)
		wantCopied, wantScaled, wantPeaks := clone(copied), clone(copied), slices.Clone(peaks)
		for i := range rows {
			for j, x := range src.Row(i) {
				wantCopied.Set(i, j, x)
				wantScaled.Set(i, j, x*factors.At(0, j)*factors.At(1, j))
				wantPeaks[j] = max(wantPeaks[j], x, -x)
			}
		}
		w.Copy(copied, src)
		w.Scale(scaled, src, factors.Row(0), factors.Row(1))
		w.Peaks(peaks, src)
		if !same(copied.Data, wantCopied.Data) || !same(scaled.Data, wantScaled.Data) || !same(peaks, wantPeaks) {
			return fmt.Errorf("wrong result for %d×%d", rows, cols)
		}
	}
	return nil
}

// meeting is a job whose two parts end only if they run at the same time.
type meeting struct {
	place chan struct{}
	met   atomic.Bool
}

func (m *meeting) Do(*Worker[float32], int) {
	select {
	case m.place <- struct{}{}:
	case <-m.place:
		m.met.Store(true)
	case <-time.After(10 * time.Millisecond):
	}
}

func TestIdleThreadsHelp(t *testing.T) {
	onEveryPath(t, func(w *Worker[float32], _ *rand.Rand) error {
		m := &meeting{place: make(chan struct{})}
		for range 500 { // a helper may not have started yet
			if w.Share(m, 2); m.met.Load() {
				return nil
			}
		}
		return errors.New("no thread ever helped")
	})
}

func TestRunStopsAtAFailure(t *testing.T) {
	var calls atomic.Int64
	err := Run(t.Context(), simd.Paths()[0], 3, 1000, func(*Worker[float32], int) error {
		calls.Add(1)
		return context.DeadlineExceeded
	})
	if !errors.Is(err, context.DeadlineExceeded) || calls.Load() > 3 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

// crowd is a job that lasts until so many threads have done a part of it.
type crowd struct {
	seen   atomic.Int64 // a bit for each thread
	wanted int
}

func (c *crowd) size() int { return bits.OnesCount64(uint64(c.seen.Load())) }

func (c *crowd) Do(w *Worker[float32], _ int) {
	if c.seen.Or(1 << w.Thread); c.size() < c.wanted {
		time.Sleep(time.Millisecond)
	}
}

func TestThreadsJoinAJobUnderWay(t *testing.T) {
	c := &crowd{wanted: 3}
	err := Run(t.Context(), simd.Paths()[0], 6, 6, func(w *Worker[float32], index int) error {
		if index == 0 {
			w.ShareAmong(c, 10000, c.wanted)
		}
		for c.size() == 0 { // nobody is idle when the job starts
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if err != nil || c.size() != c.wanted {
		t.Errorf("got %v, with %d threads", err, c.size())
	}
}
