package gpu

import (
	"context"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Operands are the matrices of one factorization. A zero stride means packed.
type Operands struct{ A, H, Tau cuda.Matrix }

func (o Operands) memory() *operand.Memory {
	var m operand.Memory
	for name, x := range map[operand.Name]cuda.Matrix{operand.A: o.A, operand.H: o.H, operand.Tau: o.Tau} {
		m.Device[name] = operand.View{Pointer: uintptr(x.Data), MatrixStride: int(x.MatrixStride), RowStride: int(x.RowStride)}
	}
	return &m
}

// Plan is an Engine that only factors, for tests that make their own schedules.
type Plan struct {
	*Engine
	schedule *schedule.Schedule
}

func NewPlan(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config) (*Plan, error) {
	engine, err := NewEngine(ctx, device, s, config)
	return &Plan{engine, s}, err
}

func (p *Plan) Enqueue(o Operands, stream cuda.Stream) error {
	return p.Engine.Enqueue(p.schedule, o.memory(), uintptr(stream))
}

func (p *Plan) Run(ctx context.Context, o Operands) ([]schedule.Status, error) {
	if err := p.Engine.Run(ctx, p.schedule, o.memory()); err != nil {
		return nil, err
	}
	return p.Status()
}

func (p *Plan) Status() ([]schedule.Status, error) {
	status := make([]schedule.Status, p.schedule.Shape.Batch)
	err := p.Read(&operand.Memory{Host: operand.Arrays{operand.Status: operand.Bytes(status)}})
	return settled(status), err
}

func (p *Plan) Profile(ctx context.Context, o Operands) ([]time.Duration, error) {
	return p.Engine.Profile(ctx, p.schedule, o.memory())
}

// HostFactor is a Host that only factors, and takes bytes of either type.
type HostFactor struct{ *Host }

func NewHostFactor(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config, memoryLimit int) (*HostFactor, error) {
	host, err := NewHost(ctx, device, s, config, memoryLimit)
	return &HostFactor{host}, err
}

func (f *HostFactor) Factor(ctx context.Context, a, h, tau []byte, status []schedule.Status, progress func(done, total int)) error {
	err := f.Run(ctx, operand.Arrays{operand.A: a, operand.H: h, operand.Tau: tau, operand.Status: operand.Bytes(status)}, progress)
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
