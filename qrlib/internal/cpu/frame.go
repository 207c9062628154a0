package cpu

import (
	"context"
	"fmt"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// frame is a thread's view of the matrix that it is factoring.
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
	}
	return nil
}

// factorGroup factors the matrices from lo up to hi.
func (f *frame[T]) factorGroup(lo, hi int) error {
	if f.plan.interleaved {
		start := f.startClock()
		f.interleavedGroup(lo, hi)
		f.stopClock(0, start)
		return nil
	}
	for index := lo; index < hi; index++ {
		if index+1 < hi { // only matrices that fit the cache come in groups
			f.point(index + 1)
			f.Expect(f.a.Data, f.h.Data)
		}
		if err := f.factor(index); err != nil {
			return err
		}
	}
	return nil
}

// point turns the frame to a matrix of the batch.
func (f *frame[T]) point(index int) {
	shape := f.plan.schedule.Shape
	f.index, f.deflated, f.leafGram = index, false, schedule.Range{}
	f.a = dense.Wrap(f.batch.a[index*shape.M*shape.N:], shape.M, shape.N)
	f.h = dense.Wrap(f.batch.h[index*shape.M*shape.N:], shape.M, shape.N)
	f.tau = f.batch.tau[index*shape.K():][:shape.K()]
}

func (f *frame[T]) factor(index int) error {
	f.point(index)
	for i, act := range f.plan.actions {
		step := &f.plan.schedule.Steps[i]
		if index < step.Matrices.Lo || index >= step.Matrices.Hi || (f.deflated && step.Kind != schedule.Unscale) {
			continue
		}
		start := f.startClock()
		if err := act(f, step); err != nil {
			return fmt.Errorf("matrix %d: %w", index, err)
		}
		f.stopClock(i, start)
		if err := f.ctx.Err(); err != nil || f.batch.status[index] == schedule.NotFinite {
			return err
		}
	}
	return nil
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

// project computes C = AᵀB.
func (f *frame[T]) project(c, a, b dense.Matrix[T]) {
	f.Multiply(dense.Product[T]{C: c, A: a, B: b, Alpha: 1, TransposeA: true})
}

// subtract computes C −= A·B.
func (f *frame[T]) subtract(c, a, b dense.Matrix[T]) {
	f.Multiply(dense.Product[T]{C: c, A: a, B: b, Alpha: -1, Add: true})
}
