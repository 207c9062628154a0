package gpu

import (
	"cmp"
	"context"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// JobOperands is the device memory of a job, named as in job.Arrays. Scratch
// memory stands in for what is null among H, Tau, Status and Records. X may be B
// for job.ApplyQ.
type JobOperands struct {
	A, H, Tau, B, Q, R, X        cuda.Matrix
	Status, Order, Rank, Records cuda.Ptr
}

const recordsScratch = "records"

// recordJob lists a job's work. One that starts from H needs no steps in s.
func recordJob(r *cuda.Recorder, j job.Job, s *schedule.Schedule, config Config, o JobOperands) {
	shape, element := s.Shape, s.Options.ElementSize()
	if j.Op == job.Solve || j.Op == job.SolveFactored {
		if o.Records == 0 {
			o.Records = r.Scratch(recordsScratch, shape.Batch*triangle.RecordLen(j.Columns)*8)
		}
	}
	fused := j.Op == job.Solve && solvesInRegisters(s, j.Columns)
	if fused { // it has no use for a schedule, an H or a tau
		s = &schedule.Schedule{Shape: shape, Options: s.Options, Limits: s.Limits}
		o.H, o.Tau = o.A, cuda.Matrix{Data: o.A.Data}
	}
	// The larger of thin Q and R has the shape of H, and can hold it until it is formed.
	if j.Op == job.QR && o.H.Data == 0 && formsQOverH(s, j.Columns) {
		name := "Q"
		if o.H = o.Q; shape.M < shape.N {
			name, o.H = "R", o.R
		}
		_, err := newView(name, o.H, shape, element)
		r.Fail(err)
	}
	if o.H.Data == 0 {
		o.H.Data = r.Scratch("H", shape.Batch*shape.M*shape.N*element)
	}
	if o.Tau.Data == 0 {
		o.Tau.Data = r.Scratch("tau", shape.Batch*shape.K()*element)
	}
	f := newFrame(r, s, config, Operands{A: cmp.Or(o.A, o.H), H: o.H, Tau: o.Tau})
	f.status = cmp.Or(o.Status, f.status)
	if shape.Batch == 0 {
		return
	}
	if !fused {
		f.factor() // without steps, this clears the status
	}
	batchOf := func(name string, m cuda.Matrix, rows, columns int) view {
		return f.operand(name, m, schedule.Shape{Batch: shape.Batch, M: rows, N: columns})
	}
	switch j.Op {
	case job.QR:
		f.thinQR(batchOf("Q", o.Q, shape.M, j.Columns), batchOf("R", o.R, j.Columns, shape.N), j.Positive)
	case job.FormQ:
		f.formQ(batchOf("Q", o.Q, shape.M, j.Columns), view{}, j.Columns)
	case job.ApplyQ:
		c := batchOf("X", o.X, shape.M, j.Columns)
		if o.X != o.B {
			f.copyChecked(batchOf("B", o.B, shape.M, j.Columns), c, j.Columns)
		}
		f.applyQ(c, j.Columns, j.Transposed, false)
	case job.Pivot:
		f.findPivots(j, o.Order, o.Rank)
	case job.Solve, job.SolveFactored:
		b, x := batchOf("B", o.B, shape.M, j.Columns), batchOf("X", o.X, shape.N, j.Columns)
		if fused {
			f.solveInRegisters(j, b, x, o.Records)
		} else {
			f.solveFactored(j, b, x, o.Records)
		}
	}
}

// typicalOperands are packed operands for a recording that will not run.
func typicalOperands(op job.Op) JobOperands {
	at := func(i int) cuda.Matrix { return cuda.Matrix{Data: cuda.Placeholder(i)} }
	o := JobOperands{A: at(0), B: at(3), Q: at(4), R: at(5), X: at(6), Order: at(7).Data, Rank: at(8).Data}
	if op == job.Factor || !op.Factors() {
		o.H, o.Tau = at(1), at(2)
	}
	return o
}

// InspectJob tells, without a device, what a job needs for packed operands.
func InspectJob(j job.Job, s *schedule.Schedule, config Config) (cuda.Needs, error) {
	return cuda.Inspect(func(r *cuda.Recorder) { recordJob(r, j, s, config, typicalOperands(j.Op)) })
}

// Call is a job on its operands.
type Call struct {
	Job job.Job
	JobOperands
}

// Resident has the kernels and workspace of the jobs on one schedule, for
// operands that stay on the device. Its runs take turns.
type Resident struct {
	*cuda.Executable[Call]
	steps int
}

// NewResident compiles a job's kernels and allocates its workspace.
func NewResident(ctx context.Context, device *cuda.Device, j job.Job, s *schedule.Schedule, config Config) (*Resident, error) {
	executable, err := cuda.NewExecutable(ctx, device, Call{j, typicalOperands(j.Op)}, func(r *cuda.Recorder, c Call) {
		recordJob(r, c.Job, s, config, c.JobOperands)
	})
	if err != nil {
		return nil, err
	}
	return &Resident{executable, len(s.Steps)}, nil
}

// Add does the same for a further job, which shares the workspace.
func (r *Resident) Add(ctx context.Context, j job.Job) error {
	return r.Prepare(ctx, Call{j, typicalOperands(j.Op)})
}

// Outcome is what to read after a run: the records if any are given, or else the status.
func Outcome(status []schedule.Status, records []float64) cuda.Output {
	if records != nil {
		return cuda.Output{Scratch: recordsScratch, To: cuda.Bytes(records)}
	}
	return statusOutput(status)
}

// StepTimes returns the time of each step of the schedule, run one after another.
func (r *Resident) StepTimes(ctx context.Context, c Call) ([]time.Duration, error) {
	if r.steps == 0 {
		return nil, nil
	}
	times, err := r.Profile(ctx, c)
	if err != nil {
		return nil, err
	}
	return times[:r.steps], nil
}
