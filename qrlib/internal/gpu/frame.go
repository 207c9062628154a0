package gpu

import (
	"errors"
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Config holds what a schedule needs besides its steps.
type Config struct {
	// CustomPanel is the CUDA source of the reader's own panel.
	CustomPanel string
}

// Operands are the matrices of one factorization. A zero stride means packed.
// H may be A itself.
type Operands struct{ A, H, Tau cuda.Matrix }

// frame is one recording of a schedule: the Recorder, and where the data is.
// The views that its methods return start at the first of a step's matrices.
type frame struct {
	*cuda.Recorder
	*schedule.Schedule
	Config Config
	// Aligned says that every row of A and of H starts on a 16-byte boundary.
	Aligned bool

	input, output, taus view
	blocks              blockLayout
	// status holds an int32 for each matrix. It is scratch memory unless it is
	// changed before factor.
	status cuda.Ptr
}

const (
	statusScratch = "status"
	wordBytes     = 4 // a status or a peak
)

// statusOutput reads the status of a run that kept it in scratch memory.
func statusOutput(status []schedule.Status) cuda.Output {
	return cuda.Output{Scratch: statusScratch, To: cuda.Bytes(status)}
}

func newFrame(r *cuda.Recorder, s *schedule.Schedule, config Config, o Operands) *frame {
	f := &frame{Recorder: r, Schedule: s, Config: config, blocks: layOutBlocks(s)}
	f.input, f.output = f.operand("A", o.A, s.Shape), f.operand("H", o.H, s.Shape)
	f.taus = f.operand("tau", o.Tau, schedule.Shape{Batch: s.Shape.Batch, M: 1, N: s.Shape.K()})
	if len(s.Steps) > 0 && f.input.Data == f.output.Data && f.input != f.output {
		f.Fail(errors.New("to factor in place, A and H must have the same strides"))
	}
	if len(s.Steps) > 0 && (f.taus.Data == f.input.Data || f.taus.Data == f.output.Data) {
		f.Fail(errors.New("tau must not share memory with A or H"))
	}
	f.Aligned = f.input.aligned() && f.output.aligned()
	f.status = r.Scratch(statusScratch, s.Shape.Batch*wordBytes)
	return f
}

// operand is the view of a caller's matrices. Bad strides fail the recording.
func (f *frame) operand(name string, m cuda.Matrix, shape schedule.Shape) view {
	v, err := newView(name, m, shape, f.Options.ElementSize())
	f.Fail(err)
	return v
}

// a is the input.
func (f *frame) a(s schedule.Step) view { return f.input.from(s.Matrices.Lo) }

// h is the matrix being factored.
func (f *frame) h(s schedule.Step) view { return f.output.from(s.Matrices.Lo) }

// source is where a step reads its columns.
func (f *frame) source(s schedule.Step) view {
	if s.ReadsInput {
		return f.a(s)
	}
	return f.h(s)
}

// tau has one row for each matrix.
func (f *frame) tau(s schedule.Step) view { return f.taus.from(s.Matrices.Lo) }

// scales is Scales in cuda/lib/scaling.cuh.
type scales struct {
	Peaks, Status   cuda.Ptr
	Columns, Target int32
}

func (f *frame) scales(s schedule.Step) scales {
	row := f.Shape.N * wordBytes
	return scales{
		Peaks:   f.Scratch("peaks", f.Shape.Batch*row).Add(s.Matrices.Lo * row),
		Status:  f.status.Add(s.Matrices.Lo * wordBytes),
		Columns: int32(f.Shape.N),
		Target:  int32(schedule.ScaleTarget(f.Shape.M)),
	}
}

// scratch is memory that only the steps of this step's lane use.
func (f *frame) scratch(s schedule.Step, name string, bytes int) cuda.Ptr {
	return f.Scratch(fmt.Sprintf("%s, lane %d", name, s.Lane), bytes)
}

// temporary is a scratch matrix for each of the step's matrices, with aligned rows.
func (f *frame) temporary(s schedule.Step, name string, rows, columns int) view {
	element, stride := f.Options.ElementSize(), padded(columns, f.Options)
	data := f.scratch(s, name, s.Matrices.Len()*rows*stride*element)
	return view{Data: data, MatrixStride: int64(rows * stride), RowStride: int64(stride), element: element}
}

// padded is the row stride that keeps rows of this length aligned.
func padded(columns int, o schedule.Options) int {
	return roundUp(columns, schedule.VectorBytes/o.ElementSize())
}

// kernel names a kernel for the schedule's element type.
func (f *frame) kernel(file, entry string, defines ...string) cuda.Kernel {
	return cuda.Kernel{File: file, Entry: entry, Defines: append([]string{f.Options.Element.Define()}, defines...)}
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
