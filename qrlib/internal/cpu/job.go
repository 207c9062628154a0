package cpu

import (
	"context"

	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// chunkElements is about how much of a batch a job takes at once, so that the
// H between its two halves is small and still in cache.
const chunkElements = 1 << 21

// Runner carries out one job on batches of one shape. It is safe for concurrent use.
type Runner[T Float] struct {
	job    job.Job
	shape  schedule.Shape
	limits schedule.Limits
	path   string
	chunk  int
	plans  map[int]*Plan[T] // by the number of matrices: the batch, a chunk, the last chunk
}

// NewRunner prepares a job. One that starts from H and tau ignores the steps of s.
func NewRunner[T Float](j job.Job, s *schedule.Schedule, config Config) (*Runner[T], error) {
	r := &Runner[T]{job: j, shape: s.Shape, limits: s.Limits, path: config.Path, plans: map[int]*Plan[T]{}}
	size := max(s.Shape.M, 1) * max(s.Shape.N, j.Columns, 1)
	r.chunk = max(min(s.Limits.Processors*ceilDiv(chunkElements, size), s.Shape.Batch), 1)
	if config.OnFallback != nil { // it is told each matrix's place in the run
		r.chunk = max(s.Shape.Batch, 1)
	}
	if !j.Op.Factors() {
		return r, nil
	}
	for _, count := range []int{s.Shape.Batch, r.chunk, s.Shape.Batch % r.chunk} {
		if r.plans[count] != nil {
			continue
		}
		part := *s
		part.Shape.Batch = count
		plan, err := NewPlan[T](&part, config)
		if err != nil {
			return nil, err
		}
		r.plans[count] = plan
	}
	return r, nil
}

// Plan is the factorization of the whole batch.
func (r *Runner[T]) Plan() *Plan[T] { return r.plans[r.shape.Batch] }

// WorkspaceBytes estimates the scratch memory of a run that starts from A.
func (r *Runner[T]) WorkspaceBytes() int64 {
	bytes := r.Plan().WorkspaceBytes()
	if r.job.Op != job.Factor {
		bytes += int64(r.chunk*(r.shape.M*r.shape.N+r.shape.K())) * int64(r.Plan().schedule.Options.ElementSize())
	}
	return bytes
}

// Run does the job, and tells progress, unless that is nil, after each chunk.
func (r *Runner[T]) Run(ctx context.Context, arrays job.Arrays[T], progress func(done, total int)) error {
	batch, chunk := r.shape.Batch, r.chunk
	if r.job.Op == job.Factor && progress == nil {
		chunk = batch
	}
	between := dense.Take[factorScratch[T]]()
	defer dense.Release(between)
	for lo := 0; lo < batch; lo += chunk {
		hi := min(lo+chunk, batch)
		if err := r.runChunk(ctx, arrays.Slice(lo, hi, batch), hi-lo, between); err != nil {
			return err
		}
		if progress != nil {
			progress(hi, batch)
		}
	}
	return ctx.Err()
}

// factorScratch holds the factors of a job that does not return them.
type factorScratch[T Float] struct{ h, tau dense.Buffer[T] }

func (r *Runner[T]) runChunk(ctx context.Context, a job.Arrays[T], count int, between *factorScratch[T]) error {
	j, shape := r.job, r.shape
	shape.Batch = count
	if a.Status == nil {
		a.Status = make([]schedule.Status, count)
	}
	if j.Op.Factors() {
		if j.Op != job.Factor {
			a.H, a.Tau = between.h.Slice(len(a.A)), between.tau.Slice(count*shape.K())
		}
		if err := r.plans[count].Run(ctx, a.A, a.H, a.Tau, a.Status); err != nil {
			return err
		}
	}
	q := factors[T]{shape, a.H, a.Tau, r.limits.Processors, r.path}
	switch j.Op {
	case job.QR, job.FormQ:
		return q.formQR(ctx, j, a)
	case job.ApplyQ:
		return q.applyQ(ctx, j, a)
	case job.Pivot:
		return q.pivot(ctx, j, a)
	case job.Solve, job.SolveFactored:
		return q.solve(ctx, j, a)
	}
	return nil
}
