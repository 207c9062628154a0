package backend

import (
	"context"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/gpu"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Engine runs schedules on operands that are on its device. It is the one way to
// run a job. Its schedules share a workspace, and its callers must take turns.
type Engine interface {
	// Prepare compiles and allocates what a further schedule needs.
	Prepare(ctx context.Context, s *schedule.Schedule) error
	// Run waits for the result, and for the reports.
	Run(ctx context.Context, s *schedule.Schedule, m *operand.Memory) error
	// Enqueue puts a run in a CUDA stream, and does not wait.
	Enqueue(s *schedule.Schedule, m *operand.Memory, stream uintptr) error
	// Read waits for the latest run, and brings its reports up to date.
	Read(m *operand.Memory) error
	// Profile runs the steps one by one, and returns the time of each.
	Profile(ctx context.Context, s *schedule.Schedule, m *operand.Memory) ([]time.Duration, error)
	WorkspaceBytes() int64
	Close() error
}

// NewEngine makes an engine on the configured device, ready for one schedule.
func (c Config) NewEngine(ctx context.Context, s *schedule.Schedule) (Engine, error) {
	switch {
	case s.Limits.GPU:
		return gpu.NewEngine(ctx, c.Device.GPU(), s, c.GPU)
	case c.Element == element.Float64:
		return cpu.NewEngine[float64](ctx, s, c.CPU)
	}
	return cpu.NewEngine[float32](ctx, s, c.CPU)
}
