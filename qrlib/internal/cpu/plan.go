// Package cpu carries out schedules on the processor's cores. Each thread takes
// whole matrices through every step, so that a matrix stays in its cache; threads
// that run out of matrices help the others.
package cpu

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Float is an element type.
type Float = dense.Float

// Limits describes the CPU to the planner. Zero threads means all of them.
func Limits(threads int) schedule.Limits {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return schedule.Limits{Name: "CPU", Processors: threads}
}

// Paths lists the instruction sets that this processor runs, the fastest first:
// some of "avx512" and "avx2", then "portable".
func Paths() []string {
	var names []string
	for _, path := range simd.Paths() {
		names = append(names, path.Name)
	}
	return names
}

// DefaultPath is the instruction set of a plan that names none.
func DefaultPath() (string, error) {
	path, err := simd.Choose("")
	return path.Name, err
}

// PanelFunc is a reader's own panel. It factors a rows×cols row-major panel in
// place as geqrf does, with rows ≥ cols, and fills the cols entries of tau.
type PanelFunc[T Float] = func(panel []T, rows, cols int, tau []T) error

// Config holds what a schedule cannot. Its functions are called from several
// threads at once.
type Config struct {
	// Path is one of Paths. Empty means that of QRLAB_SIMD, or else the fastest.
	Path string
	// CustomPanel is a PanelFunc of the plan's element type, for the steps whose
	// method is schedule.CustomMethod.
	CustomPanel any
	// OnFallback, if set, hears of each Cholesky panel whose guard trips.
	OnFallback func(matrix int, reflectors schedule.Range)
}

// Plan is a schedule that is ready to run. It is safe for concurrent use.
type Plan[T Float] struct {
	schedule   *schedule.Schedule
	path       simd.Path
	operands   [operand.Count]operand.Operand // zero for those that the job lacks
	actions    []action[T]                    // one for each step
	custom     PanelFunc[T]
	onFallback func(int, schedule.Range)
	together   int // the step that takes matrices in groups and has no action, or −1
	threads    int
	group      int // matrices that a thread takes at once
}

const (
	// groupWork is the least work, in multiplications, that a thread takes at once.
	groupWork = 1 << 18
	// threadWork is the least work that pays for starting a thread.
	threadWork = 1 << 19
	// Only a group's first matrix arrives unexpected, so groups grow to expectingGroup
	// matrices, while enough of them are left for the threads to end together.
	expectingGroup, groupsPerThread = 8, 16
)

// NewPlan prepares a schedule that was planned for Limits.
func NewPlan[T Float](s *schedule.Schedule, config Config) (*Plan[T], error) {
	if element.Of[T]() != s.Options.Element {
		return nil, fmt.Errorf("the schedule is for %d-byte elements, not %T", s.Options.ElementSize(), T(0))
	}
	path, err := simd.Choose(config.Path)
	if err != nil {
		return nil, err
	}
	p := &Plan[T]{schedule: s, path: path, onFallback: config.OnFallback, actions: make([]action[T], len(s.Steps))}
	if s.Options.CustomPanel {
		if p.custom, _ = config.CustomPanel.(PanelFunc[T]); p.custom == nil {
			return nil, fmt.Errorf("the custom panel must be a non-nil %T, not %T", p.custom, config.CustomPanel)
		}
	}
	for _, o := range s.Operands() {
		p.operands[o.Name] = o
	}
	p.together = slices.IndexFunc(s.Steps, func(step schedule.Step) bool { return step.Method == schedule.InterleavedMethod })
	for i := range s.Steps {
		step := &s.Steps[i]
		if p.actions[i] = actionFor[T](step); p.actions[i] == nil && step.Method != schedule.InterleavedMethod {
			return nil, fmt.Errorf("%w: the CPU cannot run step %d, %s %s%s", schedule.ErrUnsupported, i, step.Kind, step.Method, step.Form)
		}
	}
	// Short rows cost as much as a full vector.
	work := max(float64(s.Shape.M)*float64(max(s.Shape.N+s.Job.Columns, simd.MaxLanes))*float64(max(s.Shape.K(), simd.MaxLanes)), 1)
	p.threads = int(max(min(float64(s.Limits.Processors), work*float64(s.Shape.Batch)/threadWork), 1))
	p.group = int(max(groupWork/work, 1))
	if p.together >= 0 {
		p.group = ceilDiv(p.group, simd.MaxLanes) * simd.MaxLanes
	} else if s.Shape.M*s.Shape.N <= dense.ExpectedBytes/s.Options.ElementSize() {
		p.group = max(p.group, min(s.Shape.Batch/(groupsPerThread*p.threads), expectingGroup))
	}
	return p, nil
}

// profile is run, and returns the share of its time that each step took.
func (p *Plan[T]) profile(ctx context.Context, arrays *operand.Arrays) ([]time.Duration, error) {
	spent := make([][]time.Duration, p.threads)
	for thread := range spent {
		spent[thread] = make([]time.Duration, len(p.actions))
	}
	if err := p.run(ctx, arrays, spent); err != nil {
		return nil, err
	}
	// Threads work side by side, so the busiest one gives the elapsed time.
	times := make([]time.Duration, len(p.actions))
	var total, longest time.Duration
	for _, steps := range spent {
		before := total
		for i, d := range steps {
			times[i] += d
			total += d
		}
		longest = max(longest, total-before)
	}
	for i := range times {
		times[i] = time.Duration(float64(times[i]) * float64(longest) / float64(max(total, 1)))
	}
	return times, nil
}

// batch is the memory of one run: the operands of the factorization by their
// types, and then all of them.
type batch[T Float] struct {
	a, h, tau []T
	status    []schedule.Status
	arrays    *operand.Arrays
	// firstHeld is the matrix at which h and tau start. When they are workspace,
	// each thread has its own, for one group of matrices.
	firstHeld int
}

// run does the job on as many matrices as there are statuses. A is left alone unless
// it is H itself. A matrix that holds NaN or Inf gets NaN throughout its H and tau.
func (p *Plan[T]) run(ctx context.Context, arrays *operand.Arrays, spent [][]time.Duration) error {
	b := batch[T]{
		a: operand.Entries[T](arrays[operand.A]), h: operand.Entries[T](arrays[operand.H]), tau: operand.Entries[T](arrays[operand.Tau]),
		status: operand.Entries[schedule.Status](arrays[operand.Status]), arrays: arrays,
	}
	matrices := len(b.status)
	for _, o := range p.operands {
		if got := len(arrays[o.Name]); o.Role != operand.Workspace && got < matrices*o.MatrixBytes() {
			return fmt.Errorf("%v has %d bytes, too short for %d matrices of %d×%d", o.Name, got, matrices, o.Rows, o.Columns)
		}
	}
	clear(b.status)
	if len(p.actions) == 0 {
		return ctx.Err()
	}
	frames := make([]*frame[T], p.threads)
	err := dense.Run(ctx, p.path, p.threads, ceilDiv(matrices, p.group), func(w *dense.Worker[T], group int) error {
		f := frames[w.Thread]
		if f == nil {
			f = borrowFrame(ctx, w)
			f.plan, f.batch = p, b
			if spent != nil {
				f.spent = spent[w.Thread]
			}
			frames[w.Thread] = f
		}
		return f.runGroup(group*p.group, min((group+1)*p.group, matrices))
	})
	for _, f := range frames {
		if f != nil {
			f.release()
		}
	}
	return err
}

// WorkspaceBytes estimates the scratch memory of a run. It stops growing with
// the batch once every thread has a matrix.
func (p *Plan[T]) WorkspaceBytes() int64 {
	bytes := p.factoringBytes()
	for _, o := range p.operands {
		if o.Role == operand.Workspace {
			bytes += int64(min(p.threads*p.group, p.schedule.Shape.Batch) * o.MatrixBytes())
		}
	}
	return bytes
}

func (p *Plan[T]) factoringBytes() int64 {
	const packingBytes = 1 << 20 // a thread's packed blocks and partial sums
	shape := p.schedule.Shape
	if slices.ContainsFunc(p.schedule.Steps, func(s schedule.Step) bool { return s.Method == schedule.LeftLookingMethod }) {
		layout := layoutOf[T](shape) // blocks for each matrix under way, and a panel for each thread
		return int64(min(p.threads, shape.Batch)*layout.before(layout.blocks)+p.threads*layout.rows) * simd.LineBytes
	}
	width, copies := 0, 2 // V and the panel
	for _, step := range p.schedule.Steps {
		width = max(width, step.Block.Len())
		if step.Kind == schedule.BuildU || step.Method == schedule.TSQRMethod || step.Method == schedule.CholeskyMethod {
			copies = 4
		}
	}
	elements := copies*shape.M*dense.PaddedStride[T](max(width, 1)) + (2*width+4)*shape.N + 4*width*width
	return int64(min(p.threads, shape.Batch))*int64(elements)*int64(p.schedule.Options.ElementSize()) + int64(p.threads)*packingBytes
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
