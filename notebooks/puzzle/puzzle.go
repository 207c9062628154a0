// Package puzzle holds the checks of the course's CUDA puzzles. Each runs the
// reader's kernel on a few inputs, on every machine of package kernel, compares
// it with float64 arithmetic, draws what it wrote and prints a verdict.
package puzzle

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/qrlab/qrlab/notebooks/kernel"
)

// Puzzle is a kernel to be written.
type Puzzle struct {
	name string
	// trials makes fresh inputs. The first trial is small enough to draw.
	trials func() []trial
	// deal explains, for the picture, a good way to share the first trial's input among threads.
	deal deal
	// racy marks a puzzle about a missing barrier, which a GPU may pass by luck.
	racy bool
}

// trial is one launch, and what it should leave.
type trial struct {
	name    string
	call    kernel.Call
	outputs []output
}

// output is a row-major array that the kernel writes.
type output struct {
	name    string
	columns int // 0 for a vector
	got     []float32
	want    []float64
}

// tolerance is relative to 1 + |want|. The inputs are of order 1, and well conditioned.
const tolerance = 1e-4

// untouched fills an output before the launch. It is a NaN that no arithmetic makes.
var untouched = math.Float32frombits(0x7fc0cafe)

func blank(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = untouched
	}
	return x
}

func (o output) written(i int) bool { return math.Float32bits(o.got[i]) != math.Float32bits(untouched) }

// right reports whether entry i is as wanted. A wanted NaN is an entry to be left alone.
func (o output) right(i int) bool {
	if math.IsNaN(o.want[i]) {
		return !o.written(i)
	}
	return math.Abs(float64(o.got[i])-o.want[i]) <= tolerance*(1+math.Abs(o.want[i]))
}

// fault describes the first wrong entry.
func (o output) fault() error {
	var wrong []int
	for i := range o.got {
		if !o.right(i) {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	i := wrong[0]
	entry := fmt.Sprintf("%s[%d]", o.name, i)
	if o.columns > 0 {
		entry = fmt.Sprintf("%s(%d, %d)", o.name, i/o.columns, i%o.columns)
	}
	count := fmt.Sprintf("(wrong entries: %d of %d)", len(wrong), len(o.got))
	switch {
	case !o.written(i):
		return fmt.Errorf("%s was never written, and should be %.6g %s", entry, o.want[i], count)
	case math.IsNaN(o.want[i]):
		return fmt.Errorf("%s was written, but lies past the end %s", entry, count)
	}
	return fmt.Errorf("%s is %.6g, but should be %.6g %s", entry, o.got[i], o.want[i], count)
}

func (t trial) fault() error {
	for _, o := range t.outputs {
		if err := o.fault(); err != nil {
			return fmt.Errorf("with %s, %w", t.name, err)
		}
	}
	return nil
}

// numbers are seeded multiples of 1/8 from −2 to 2, never 0, which every format holds exactly.
func numbers(n int, seed uint64) []float32 {
	random := rand.New(rand.NewPCG(uint64(n), seed))
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(1+random.IntN(16)) / 8 * float32(1-2*random.IntN(2))
	}
	return x
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i := range x {
		wide[i] = float64(x[i])
	}
	return wide
}

// each makes a trial for each size.
func each(trialOf func(size int) trial, sizes ...int) func() []trial {
	return func() (trials []trial) {
		for _, size := range sizes {
			trials = append(trials, trialOf(size))
		}
		return trials
	}
}

func call(blocks, threads int, args ...any) kernel.Call {
	return kernel.Call{Blocks: blocks, Threads: threads, Args: args}
}
