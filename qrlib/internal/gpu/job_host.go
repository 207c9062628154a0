package gpu

import (
	"context"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
	"github.com/qrlab/qrlab/qrlib/internal/triangle"
)

// The arrays of a job on the device. A turns into H in place unless refinement
// needs it, and so does B into X for job.ApplyQ.
const (
	arrayH = iota
	arrayTau
	arrayB
	arrayQ
	arrayR
	arrayX
	arrayStatus
	arrayOrder
	arrayRank
	arrayRecords
	arrayCount
)

// HostRunner carries out a job from host memory to host memory.
type HostRunner[T triangle.Float] struct {
	*Host
	// Schedule is that of one chunk.
	Schedule *schedule.Schedule
	op       job.Op
}

// NewHostRunner prepares a job for batches of the schedule's shape. See HostJob
// for the memory limit.
func NewHostRunner[T triangle.Float](ctx context.Context, device *cuda.Device, j job.Job, whole *schedule.Schedule, config Config, memoryLimit int) (*HostRunner[T], error) {
	h := &HostRunner[T]{Schedule: whole, op: j.Op}
	program := func(count int) (_ func(*cuda.Recorder, []cuda.Ptr), err error) {
		chunk := &schedule.Schedule{Shape: whole.Shape, Options: whole.Options, Limits: whole.Limits}
		chunk.Shape.Batch = count
		if j.Op.Factors() {
			chunk, err = schedule.Plan(chunk.Shape, chunk.Options, chunk.Limits)
		}
		h.Schedule = chunk
		return func(r *cuda.Recorder, arrays []cuda.Ptr) {
			at := func(i int) cuda.Matrix { return cuda.Matrix{Data: arrays[i]} }
			o := JobOperands{
				A: at(arrayH), H: at(arrayH), Tau: at(arrayTau), B: at(arrayB), Q: at(arrayQ), R: at(arrayR), X: at(arrayX),
				Status: arrays[arrayStatus], Order: arrays[arrayOrder], Rank: arrays[arrayRank], Records: arrays[arrayRecords],
			}
			if j.Op == job.ApplyQ {
				o.X = o.B
			}
			if j.Refine {
				o.H = cuda.Matrix{}
			}
			recordJob(r, j, chunk, config, o)
		}, err
	}
	var err error
	h.Host, err = NewHost(ctx, device, HostJob{Batch: whole.Shape.Batch, Arrays: arrayBytes(j, whole), Program: program, MemoryLimit: memoryLimit})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// arrayBytes gives the size of each array for one matrix.
func arrayBytes(j job.Job, s *schedule.Schedule) []int {
	m, n, element := s.Shape.M, s.Shape.N, s.Options.ElementSize()
	bytes := make([]int, arrayCount)
	bytes[arrayH], bytes[arrayTau], bytes[arrayStatus] = m*n*element, s.Shape.K()*element, wordBytes
	switch j.Op {
	case job.QR:
		bytes[arrayQ], bytes[arrayR] = m*j.Columns*element, j.Columns*n*element
	case job.FormQ:
		bytes[arrayQ] = m * j.Columns * element
	case job.ApplyQ:
		bytes[arrayB] = m * j.Columns * element
	case job.Pivot:
		bytes[arrayOrder], bytes[arrayRank] = n*wordBytes, wordBytes
	case job.Solve, job.SolveFactored:
		bytes[arrayB], bytes[arrayX], bytes[arrayRecords] = m*j.Columns*element, n*j.Columns*element, triangle.RecordLen(j.Columns)*8
	}
	return bytes
}

// RunJob does the job on these arrays. See Host.Run for progress.
func (h *HostRunner[T]) RunJob(ctx context.Context, a job.Arrays[T], progress func(done, total int)) error {
	t := make([]Transfer, arrayCount)
	if h.op.Factors() {
		t[arrayH], t[arrayTau].To = Transfer{From: bytesOf(a.A), To: bytesOf(a.H)}, bytesOf(a.Tau)
	} else {
		t[arrayH].From, t[arrayTau].From = bytesOf(a.H), bytesOf(a.Tau)
	}
	t[arrayB].From, t[arrayQ].To, t[arrayR].To = bytesOf(a.B), bytesOf(a.Q), bytesOf(a.R)
	if h.op == job.ApplyQ {
		t[arrayB].To = bytesOf(a.X)
	} else {
		t[arrayX].To = bytesOf(a.X)
	}
	t[arrayStatus].To, t[arrayRecords].To = bytesOf(a.Status), bytesOf(a.Records)
	t[arrayOrder].To, t[arrayRank].To = bytesOf(a.Order), bytesOf(a.Rank)
	return h.Run(ctx, t, progress)
}

// bytesOf is nil for an array that the job does not have.
func bytesOf[E any](array []E) []byte {
	if len(array) == 0 {
		return nil
	}
	return cuda.Bytes(array)
}
