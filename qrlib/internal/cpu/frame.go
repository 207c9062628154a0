package cpu

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// frame is a thread's view of the matrix that it is working on.
type frame[T Float] struct {
	call[T]
	scales scales[T]

	// The workspace of the current block, and scratch for single steps.
	vBuffer, uBuffer, tBuffer dense.Buffer[T]
	panelBuffer, gramBuffer   dense.Buffer[T]
	first, second, third      dense.Buffer[T]
	stacks, treeBuffer        dense.Buffer[T]
	recovery                  recovery
	wide                      [2]dense.Buffer[float64]

	workspace      [operand.Count]dense.Buffer[T] // the operands that are no argument
	triangle       triangle.Workspace
	direct         triangle.Direct[T]
	groupExponents [operand.Count][]int32 // the scales of the matrices from firstOfGroup on
	firstOfGroup   int
}

// call is the part of a frame that lasts for one run.
type call[T Float] struct {
	*dense.Worker[T]
	ctx   context.Context // long steps poll it, and it is dropped when the run ends
	plan  *Plan[T]
	batch batch[T]
	spent []time.Duration // for each step, when profiling

	index    int
	a, h     dense.Matrix[T]
	tau      []T
	deflated bool
	// leafGram names the reflectors whose VᵀV the last leaf left in gramBuffer.
	leafGram schedule.Range
	tree     treeLevel[T]
	gram     gramJob[T]
	sweeping sweepJob[T]
	left     leftLookingJob[T]
}

// borrowFrame takes a frame from the pool, for a worker's own use.
func borrowFrame[T Float](ctx context.Context, w *dense.Worker[T]) *frame[T] {
	f := dense.Take[frame[T]]()
	f.call = call[T]{Worker: w, ctx: ctx}
	return f
}

func (f *frame[T]) release() {
	f.call = call[T]{}
	dense.Release(f)
}

// action carries out one step on the frame's matrix.
type action[T Float] func(f *frame[T], s *schedule.Step) error

// actionFor returns nil for a step that has no CPU form.
func actionFor[T Float](s *schedule.Step) action[T] {
	if s.Method == schedule.LeftLookingMethod {
		return (*frame[T]).leftLooking
	}
	if s.ReadsInput || s.Measures || s.Unscales || s.Packs || s.Form == schedule.FusedForm {
		return nil
	}
	switch s.Kind {
	case schedule.Equilibrate:
		return (*frame[T]).equilibrate
	case schedule.Scale:
		return (*frame[T]).scale
	case schedule.Panel:
		return panelFor[T](s.Method)
	case schedule.BuildT:
		return (*frame[T]).buildT
	case schedule.JoinT:
		return (*frame[T]).joinT
	case schedule.BuildU:
		return (*frame[T]).buildU
	case schedule.JoinU:
		return (*frame[T]).joinU
	case schedule.Update:
		return (*frame[T]).update
	case schedule.Deflate:
		return (*frame[T]).deflate
	case schedule.Unscale:
		return (*frame[T]).unscale
	case schedule.CopyR:
		return (*frame[T]).copyR
	case schedule.Identity:
		return (*frame[T]).identity
	case schedule.Copy:
		return (*frame[T]).copyB
	case schedule.Reflect:
		if s.Method == schedule.ReflectorMethod {
			return (*frame[T]).reflectEach
		}
		return (*frame[T]).reflectBlock
	case schedule.Signs:
		return (*frame[T]).signs
	case schedule.Product:
		return (*frame[T]).multiply
	case schedule.Divide:
		return (*frame[T]).divide
	case schedule.Eliminate:
		return (*frame[T]).eliminate
	case schedule.Transpose:
		return (*frame[T]).transposeOperand
	case schedule.Check:
		return (*frame[T]).checkResult
	case schedule.FindPivots:
		return (*frame[T]).findPivots
	case schedule.Substitute:
		return (*frame[T]).substitute
	case schedule.SolveRows:
		return (*frame[T]).solveRows
	case schedule.Refine:
		return (*frame[T]).refine
	}
	return nil
}

// runGroup takes the matrices from lo up to hi through the schedule.
func (f *frame[T]) runGroup(lo, hi int) error {
	f.holdGroup(lo, hi)
	together, all := f.plan.together, len(f.plan.actions)
	if together < 0 {
		return f.runEach(lo, hi, 0, all)
	}
	if err := f.runEach(lo, hi, 0, together); err != nil {
		return err
	}
	start := f.startClock()
	f.interleavedGroup(lo, hi)
	f.stopClock(together, start)
	return f.runEach(lo, hi, together+1, all)
}

// holdGroup makes room for the workspace that each matrix of a group keeps from step to step.
func (f *frame[T]) holdGroup(lo, hi int) {
	if h, tau := f.plan.operands[operand.H], f.plan.operands[operand.Tau]; h.Role == operand.Workspace {
		f.batch.h = f.workspace[operand.H].Slice((hi - lo) * h.Rows * h.Columns)
		f.batch.tau, f.batch.firstHeld = f.workspace[operand.Tau].Slice((hi-lo)*tau.Columns), lo
	}
	f.firstOfGroup = lo
	for _, name := range []operand.Name{operand.ScalesOfA, operand.ScalesOfB} {
		count := (hi - lo) * f.plan.operands[name].Columns
		f.groupExponents[name] = slices.Grow(f.groupExponents[name][:0], count)[:count]
		clear(f.groupExponents[name])
	}
}

// runEach takes one matrix after another through the steps from first up to end.
func (f *frame[T]) runEach(lo, hi, first, end int) error {
	for index := lo; index < hi && first < end; index++ {
		// Only matrices that fit the cache come in groups.
		if index+1 < hi && f.batch.a != nil && f.plan.together < 0 {
			f.point(index + 1)
			f.Expect(f.matrix(operand.A).Data, f.h.Data)
		}
		if err := f.runSteps(index, first, end); err != nil {
			return err
		}
	}
	return nil
}

// input is what the factorization reads, from one matrix on.
func (f *frame[T]) input(index int) []T {
	size := f.plan.schedule.Shape.M * f.plan.schedule.Shape.N
	if f.plan.schedule.InPlace() {
		return f.batch.h[(index-f.batch.firstHeld)*size:]
	}
	return f.batch.a[index*size:]
}

// point turns the frame to a matrix of the batch.
func (f *frame[T]) point(index int) {
	shape, held := f.plan.schedule.Shape, index-f.batch.firstHeld
	f.index, f.deflated, f.leafGram = index, false, schedule.Range{}
	if f.batch.a != nil {
		f.a = dense.Wrap(f.input(index), shape.M, shape.N)
	}
	if h := &f.plan.operands[operand.H]; h.EntryBytes > 0 { // the job has an H
		f.h = dense.Wrap(f.batch.h[held*shape.M*shape.N:], shape.M, shape.N)
		f.tau = f.batch.tau[held*shape.K():][:shape.K()]
	}
}

// matrix is the present matrix of an operand other than H and tau.
func (f *frame[T]) matrix(name operand.Name) dense.Matrix[T] {
	o := &f.plan.operands[name]
	if o.Role == operand.Workspace {
		return dense.Wrap(f.workspace[name].Slice(o.Rows*o.Columns), o.Rows, o.Columns)
	}
	return dense.Wrap(entries[T](f, name), o.Rows, o.Columns)
}

// entries is the present matrix's part of an argument or a report.
func entries[E any, T Float](f *frame[T], name operand.Name) []E {
	bytes := f.plan.operands[name].MatrixBytes()
	return operand.Entries[E](f.batch.arrays[name][f.index*bytes:][:bytes])
}

// runSteps takes one matrix through the steps from first up to end.
func (f *frame[T]) runSteps(index, first, end int) error {
	f.point(index)
	for i := first; i < end; i++ {
		step := &f.plan.schedule.Steps[i]
		if index < step.Matrices.Lo || index >= step.Matrices.Hi || step.Factors() && f.hasStopped(step) {
			continue
		}
		start := f.startClock()
		if err := f.plan.actions[i](f, step); err != nil {
			return fmt.Errorf("matrix %d: %w", index, err)
		}
		f.stopClock(i, start)
		if err := f.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// hasStopped reports whether the matrix has no use for a step of the factorization.
func (f *frame[T]) hasStopped(step *schedule.Step) bool {
	return f.batch.status[f.index] == schedule.NotFinite || f.deflated && step.Kind != schedule.Unscale
}

func (f *frame[T]) startClock() (start time.Time) {
	if f.spent != nil {
		start = time.Now()
	}
	return start
}

func (f *frame[T]) stopClock(step int, start time.Time) {
	if f.spent != nil {
		f.spent[step] += time.Since(start)
	}
}

// columns views columns of H from a row on.
func (f *frame[T]) columns(row int, r schedule.Range) dense.Matrix[T] {
	return f.h.Sub(row, r.Lo, f.h.Rows-row, r.Len())
}

// v views the vectors of some reflectors of a block, from a row of H on.
func (f *frame[T]) v(block schedule.Range, row int, r schedule.Range) dense.Matrix[T] {
	return f.tall(&f.vBuffer, block, row, r)
}

// u is like v, for U.
func (f *frame[T]) u(block schedule.Range, row int, r schedule.Range) dense.Matrix[T] {
	return f.tall(&f.uBuffer, block, row, r)
}

func (f *frame[T]) tall(b *dense.Buffer[T], block schedule.Range, row int, r schedule.Range) dense.Matrix[T] {
	return b.Matrix(f.h.Rows-block.Lo, block.Len()).Sub(row-block.Lo, r.Lo-block.Lo, f.h.Rows-row, r.Len())
}

// t views the T of some reflectors of a block.
func (f *frame[T]) t(block, r schedule.Range) dense.Matrix[T] {
	return f.tBuffer.Matrix(block.Len(), block.Len()).Sub(r.Lo-block.Lo, r.Lo-block.Lo, r.Len(), r.Len())
}

// set computes C = alpha·A·B.
func (f *frame[T]) set(c dense.Matrix[T], alpha T, a, b dense.Matrix[T]) {
	f.Multiply(dense.Product[T]{C: c, A: a, B: b, Alpha: alpha})
}

// project computes C = AᵀB, in the short runs that reflectors need.
func (f *frame[T]) project(c, a, b dense.Matrix[T]) {
	f.Multiply(dense.Product[T]{C: c, A: a, B: b, Alpha: 1, TransposeA: true, ShortRuns: true})
}

// subtract computes C −= A·B.
func (f *frame[T]) subtract(c, a, b dense.Matrix[T]) {
	f.Multiply(dense.Product[T]{C: c, A: a, B: b, Alpha: -1, Add: true})
}
