package gpu

import (
	"context"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/job"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Plan is a Resident that only factors, for tests that make their own schedules.
type Plan struct {
	*Resident
	batch int
}

func NewPlan(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config) (*Plan, error) {
	resident, err := NewResident(ctx, device, job.Job{Op: job.Factor}, s, config)
	return &Plan{resident, s.Shape.Batch}, err
}

func (o Operands) ofJob() Call {
	return Call{job.Job{Op: job.Factor}, JobOperands{A: o.A, H: o.H, Tau: o.Tau}}
}

func (p *Plan) Enqueue(o Operands, stream cuda.Stream) error {
	return p.Resident.Enqueue(o.ofJob(), stream)
}

func (p *Plan) Run(ctx context.Context, o Operands) ([]schedule.Status, error) {
	if err := p.Resident.Run(ctx, o.ofJob()); err != nil {
		return nil, err
	}
	return p.Status()
}

func (p *Plan) Status() ([]schedule.Status, error) {
	status := make([]schedule.Status, p.batch)
	err := p.Read(statusOutput(status))
	return settled(status), err
}

func (p *Plan) Profile(ctx context.Context, o Operands) ([]time.Duration, error) {
	return p.StepTimes(ctx, o.ofJob())
}

// HostFactor is a HostRunner that only factors, and takes bytes of either type.
type HostFactor struct{ *HostRunner[float32] }

func NewHostFactor(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config, memoryLimit int) (*HostFactor, error) {
	runner, err := NewHostRunner[float32](ctx, device, job.Job{Op: job.Factor}, s, config, memoryLimit)
	return &HostFactor{runner}, err
}

func (f *HostFactor) Factor(ctx context.Context, a, h, tau []byte, status []schedule.Status, progress func(done, total int)) error {
	transfers := make([]Transfer, arrayCount)
	transfers[arrayH], transfers[arrayTau].To, transfers[arrayStatus].To = Transfer{From: a, To: h}, tau, cuda.Bytes(status)
	err := f.Run(ctx, transfers, progress)
	settled(status)
	return err
}

// settled keeps one flag of each status: a NaN in the input also looks like an overflow.
func settled(status []schedule.Status) []schedule.Status {
	for i, s := range status {
		if s&schedule.NotFinite != 0 {
			status[i] = schedule.NotFinite
		}
	}
	return status
}
