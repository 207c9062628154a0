// Package gpu carries out a schedule on an NVIDIA GPU. Each step is lowered to
// kernel launches and cuBLAS products, which are replayed as one CUDA graph.
package gpu

import (
	"context"
	"time"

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

// placeholders are packed operands for a recording that will not run.
func placeholders() Operands {
	return Operands{A: cuda.Matrix{Data: cuda.Placeholder(0)}, H: cuda.Matrix{Data: cuda.Placeholder(1)}, Tau: cuda.Matrix{Data: cuda.Placeholder(2)}}
}

// Plan is a schedule with its kernels and workspace. It is safe for concurrent
// use; its runs take turns.
type Plan struct {
	schedule   *schedule.Schedule
	executable *cuda.Executable[Operands]
}

// NewPlan compiles a schedule's kernels and allocates its workspace. See
// cuda.WithProgress for a sign of life on a cold cache.
func NewPlan(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config) (*Plan, error) {
	executable, err := cuda.NewExecutable(ctx, device, placeholders(), func(r *cuda.Recorder, o Operands) {
		newFrame(r, s, config, o).factor()
	})
	if err != nil {
		return nil, err
	}
	return &Plan{s, executable}, nil
}

// Inspect tells, without a device, which kernels and how much workspace a
// schedule needs for packed operands.
func Inspect(s *schedule.Schedule, config Config) (cuda.Needs, error) {
	return cuda.Inspect(func(r *cuda.Recorder) { newFrame(r, s, config, placeholders()).factor() })
}

// Enqueue puts a factorization in a stream, and does not wait for it.
func (p *Plan) Enqueue(o Operands, stream cuda.Stream) error { return p.executable.Enqueue(o, stream) }

// Run factors, waits, and returns the outcome of each matrix.
func (p *Plan) Run(ctx context.Context, o Operands) ([]schedule.Status, error) {
	status := make([]schedule.Status, p.schedule.Shape.Batch)
	if err := p.executable.Run(ctx, o, statusOutput(status)); err != nil {
		return nil, err
	}
	return settle(status), nil
}

// Status waits for the latest run, and returns the outcome of each matrix.
func (p *Plan) Status() ([]schedule.Status, error) {
	status := make([]schedule.Status, p.schedule.Shape.Batch)
	if err := p.executable.Read(statusOutput(status)); err != nil {
		return nil, err
	}
	return settle(status), nil
}

func statusOutput(status []schedule.Status) cuda.Output {
	return cuda.Output{Scratch: statusScratch, To: cuda.Bytes(status)}
}

// settle keeps one flag of each status: a NaN in the input also looks like an overflow.
func settle(status []schedule.Status) []schedule.Status {
	for i, s := range status {
		if s&schedule.NotFinite != 0 {
			status[i] = schedule.NotFinite
		}
	}
	return status
}

// Profile returns the time of each step, run one after another. It factors
// twice, so H should not be A.
func (p *Plan) Profile(ctx context.Context, o Operands) ([]time.Duration, error) {
	times, err := p.executable.Profile(ctx, o)
	if err != nil {
		return nil, err
	}
	return times[:len(p.schedule.Steps)], nil
}

// WorkspaceBytes is the device memory that the plan holds, cuBLAS's workspaces aside.
func (p *Plan) WorkspaceBytes() int { return p.executable.Needs().Scratch }

// Launches counts the kernels, products and fills of one run.
func (p *Plan) Launches() int { return p.executable.Needs().Launches }

// Close waits for the latest run and releases the workspace.
func (p *Plan) Close() error { return p.executable.Close() }
