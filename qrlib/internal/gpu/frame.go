package gpu

import (
	"cmp"
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Config holds what a schedule needs besides its steps.
type Config struct {
	// CustomPanel is the CUDA source of the reader's own panel.
	CustomPanel string
}

// frame is one recording of a schedule: the Recorder, and where the data is.
// The views that its methods return start at the first of a step's matrices.
type frame struct {
	*cuda.Recorder
	*schedule.Schedule
	Config Config

	operands [operand.Count]view
	blocks   blockLayout

	rounds int                 // in which the batch goes through
	reused [operand.Count]bool // the operands that have room for one round only
}

const wordBytes = 4 // a status or a peak

// newFrame finds a place for each operand: the caller's, an output that can hold
// it meanwhile, or scratch memory. Bad strides fail the recording.
func newFrame(r *cuda.Recorder, s *schedule.Schedule, config Config, views operand.Views, rounds int) *frame {
	f := &frame{Recorder: r, Schedule: s, Config: config, blocks: layOutBlocks(s), rounds: rounds}
	for _, o := range s.Operands() {
		place := views[o.Name]
		switch {
		case o.IsArgument() || place.Pointer != 0:
		case o.HeldIn != nil:
			place = views[o.HeldIn[0]]
		case o.Role == operand.Workspace:
			f.reused[o.Name] = true
			place.Pointer = uintptr(r.Scratch(o.Name.String(), ceilDiv(s.Shape.Batch, rounds)*o.MatrixBytes()))
		default:
			place.Pointer = uintptr(r.Scratch(o.Name.String(), s.Shape.Batch*o.MatrixBytes()))
		}
		v, err := newView(o, place, s.Shape.Batch)
		f.Fail(err)
		f.operands[o.Name] = v
		for _, input := range o.Overwrites {
			if other := f.operands[input]; len(s.Steps) > 0 && other.Data == v.Data && other != v {
				f.Fail(fmt.Errorf("%w: to work in place, %v and %v must have the same strides", operand.ErrShape, input, o.Name))
			}
		}
	}
	return f
}

// operand is the part of an operand that belongs to the step's matrices.
func (f *frame) operand(s schedule.Step, name operand.Name) view {
	return f.operands[name].from(s.Matrices.Lo)
}

// target is what the step works towards.
func (f *frame) target(s schedule.Step) view { return f.operand(s, s.Target) }

// status has an int32 for each of the step's matrices.
func (f *frame) status(s schedule.Step) cuda.Ptr { return f.operand(s, operand.Status).Data }

// a is the input of the factorization.
func (f *frame) a(s schedule.Step) view {
	if f.InPlace() {
		return f.h(s)
	}
	return f.operand(s, operand.A)
}

// h is the matrix being factored.
func (f *frame) h(s schedule.Step) view { return f.operand(s, operand.H) }

// source is where a step reads its columns.
func (f *frame) source(s schedule.Step) view {
	if s.ReadsInput {
		return f.a(s)
	}
	return f.h(s)
}

// tau has one row for each matrix.
func (f *frame) tau(s schedule.Step) view { return f.operand(s, operand.Tau) }

// scales is Scales in cuda/lib/scaling.cuh.
type scales struct {
	Peaks, Status   cuda.Ptr
	Columns, Target int32
}

func (f *frame) scales(s schedule.Step) scales {
	row := f.Shape.N * wordBytes
	return scales{
		Peaks:   f.Scratch("peaks", f.Shape.Batch*row).Add(s.Matrices.Lo * row),
		Status:  f.status(s),
		Columns: int32(f.Shape.N),
		Target:  int32(schedule.ScaleTarget(f.Shape.M)),
	}
}

// processors is the number of multiprocessors that the step may count on.
func (f *frame) processors(s schedule.Step) int { return cmp.Or(s.Processors, f.Limits.Processors) }

// scratch is memory that only the steps of this step's lane use.
func (f *frame) scratch(s schedule.Step, name string, bytes int) cuda.Ptr {
	return f.Scratch(laneName(name, s.Lane), bytes)
}

func laneName(name string, lane int) string { return fmt.Sprintf("%s, lane %d", name, lane) }

// temporary is scratchMatrices that only the steps of this step's lane use.
func (f *frame) temporary(s schedule.Step, name string, rows, columns int) view {
	return f.scratchMatrices(s, laneName(name, s.Lane), rows, columns)
}

// scratchMatrices is a scratch matrix for each of the step's matrices, with aligned rows.
func (f *frame) scratchMatrices(s schedule.Step, name string, rows, columns int) view {
	element, stride := f.Options.ElementSize(), padded(columns, f.Options)
	data := f.Scratch(name, s.Matrices.Len()*rows*stride*element)
	return view{Data: data, MatrixStride: int64(rows * stride), RowStride: int64(stride), element: element}
}

// padded is the row stride that keeps rows of this length aligned.
func padded(columns int, o schedule.Options) int {
	return roundUp(columns, schedule.VectorBytes/o.ElementSize())
}

// kernel names a kernel for the schedule's element type. It must include cuda/lib/matrix.cuh.
func (f *frame) kernel(file, entry string, defines ...string) cuda.Kernel {
	return cuda.Kernel{File: file, Entry: entry, Defines: append([]string{f.Options.Element.Define()}, defines...)}.Asserting(matrixHeader)
}

// define writes one of a kernel's defines.
func define(name string, value any) string { return fmt.Sprintf("%s=%v", name, value) }

// flag is a truth value as the preprocessor and kernel arguments take it.
func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
