package cpu

import (
	"context"
	"fmt"
	"time"

	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Engine runs schedules on operands in host memory. It holds no memory between
// runs: the threads pool their own.
type Engine[T Float] struct {
	config Config
	plans  map[*schedule.Schedule]*Plan[T]
}

// NewEngine prepares a schedule.
func NewEngine[T Float](ctx context.Context, s *schedule.Schedule, config Config) (*Engine[T], error) {
	e := &Engine[T]{config, map[*schedule.Schedule]*Plan[T]{}}
	return e, e.Prepare(ctx, s)
}

// Prepare does for a further schedule what NewEngine did for the first.
func (e *Engine[T]) Prepare(_ context.Context, s *schedule.Schedule) error {
	plan, err := NewPlan[T](s, e.config)
	if err == nil {
		e.plans[s] = plan
	}
	return err
}

// Run does the job on as many matrices as there are statuses, which may be fewer than were planned.
func (e *Engine[T]) Run(ctx context.Context, s *schedule.Schedule, m *operand.Memory) error {
	return e.plans[s].run(ctx, &m.Host, nil)
}

// Profile returns the time of each step.
func (e *Engine[T]) Profile(ctx context.Context, s *schedule.Schedule, m *operand.Memory) ([]time.Duration, error) {
	// A first run takes the page faults of new buffers and of the scratch.
	if err := e.Run(ctx, s, m); err != nil {
		return nil, err
	}
	return e.plans[s].profile(ctx, &m.Host)
}

// Enqueue is an error.
func (*Engine[T]) Enqueue(*schedule.Schedule, *operand.Memory, uintptr) error {
	return fmt.Errorf("%w: the CPU has no streams; use Run", schedule.ErrUnsupported)
}

// Read has nothing to do: a run writes its reports where they are wanted.
func (*Engine[T]) Read(*operand.Memory) error { return nil }

// WorkspaceBytes estimates the scratch memory of the largest run.
func (e *Engine[T]) WorkspaceBytes() (bytes int64) {
	for _, plan := range e.plans {
		bytes = max(bytes, plan.WorkspaceBytes())
	}
	return bytes
}

// Close has nothing to free.
func (*Engine[T]) Close() error { return nil }
