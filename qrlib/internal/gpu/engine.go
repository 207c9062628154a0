package gpu

import (
	"context"
	"slices"
	"time"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Engine runs schedules on operands that are on one GPU. They share one
// workspace, so its runs take turns.
type Engine struct {
	executable *cuda.Executable[call]
}

// call is everything that decides a run's launches.
type call struct {
	schedule *schedule.Schedule
	views    operand.Views
}

// typicalCall has packed arguments, for a recording that will not run.
func typicalCall(s *schedule.Schedule) call {
	c := call{schedule: s}
	for _, o := range s.Arguments() {
		c.views[o.Name].Pointer = uintptr(cuda.Placeholder(int(o.Name)))
	}
	return c
}

// Each operand has a placeholder of its own.
var _ [len(cuda.Addresses{}) - int(operand.Count)]struct{}

// layout replaces the call's pointers with placeholders, keeping all that a
// lowering may ask of them: which are null, which are equal, and their alignment.
func (c call) layout() (call, cuda.Addresses) {
	var addresses cuda.Addresses
	layout := c
	for name, v := range c.views {
		if v.Pointer == 0 {
			continue
		}
		first := slices.IndexFunc(c.views[:], func(other operand.View) bool { return other.Pointer == v.Pointer })
		offset := v.Pointer % schedule.VectorBytes
		addresses[first] = cuda.Ptr(v.Pointer - offset)
		layout.views[name].Pointer = uintptr(cuda.Placeholder(first)) + offset
	}
	return layout, addresses
}

// Inspect tells, without a device, what a schedule needs for packed operands.
func Inspect(s *schedule.Schedule, config Config) (cuda.Needs, error) {
	return typicalCall(s).inspect(config)
}

func (c call) inspect(config Config) (cuda.Needs, error) {
	return c.inspectRounds(config, c.roundsFor(config))
}

func (c call) inspectRounds(config Config, rounds int) (cuda.Needs, error) {
	return cuda.Inspect(func(r *cuda.Recorder) { newFrame(r, c.schedule, config, c.views, rounds).record() })
}

func (c call) record(r *cuda.Recorder, config Config) {
	newFrame(r, c.schedule, config, c.views, c.roundsFor(config)).record()
}

// NewEngine compiles a schedule's kernels and allocates its workspace.
func NewEngine(ctx context.Context, device *cuda.Device, s *schedule.Schedule, config Config) (*Engine, error) {
	return newEngine(ctx, device, typicalCall(s), config)
}

func newEngine(ctx context.Context, device *cuda.Device, typical call, config Config) (*Engine, error) {
	executable, err := cuda.NewExecutable(ctx, device, typical, func(r *cuda.Recorder, c call) { c.record(r, config) })
	if err != nil {
		return nil, err
	}
	executable.Relocate(call.layout)
	return &Engine{executable}, nil
}

// Prepare does for a further schedule what NewEngine did for the first.
func (e *Engine) Prepare(ctx context.Context, s *schedule.Schedule) error {
	return e.executable.Prepare(ctx, typicalCall(s))
}

// Run waits for the result, and reads the reports that have host memory.
func (e *Engine) Run(ctx context.Context, s *schedule.Schedule, m *operand.Memory) error {
	return e.executable.Run(ctx, call{s, m.Device}, reports(m)...)
}

// Enqueue puts a run in a stream, and does not wait for it.
func (e *Engine) Enqueue(s *schedule.Schedule, m *operand.Memory, stream uintptr) error {
	return e.executable.Enqueue(call{s, m.Device}, cuda.Stream(stream))
}

// Read waits for the latest run, and reads the reports that have host memory.
func (e *Engine) Read(m *operand.Memory) error { return e.executable.Read(reports(m)...) }

func reports(m *operand.Memory) (outputs []cuda.Output) {
	for name, array := range m.Host {
		if len(array) > 0 {
			outputs = append(outputs, cuda.Output{Scratch: operand.Name(name).String(), To: array})
		}
	}
	return outputs
}

// Profile returns the time of each step, run one after another.
func (e *Engine) Profile(ctx context.Context, s *schedule.Schedule, m *operand.Memory) ([]time.Duration, error) {
	if len(s.Steps) == 0 {
		return nil, nil
	}
	times, err := e.executable.Profile(ctx, call{s, m.Device})
	if err != nil {
		return nil, err
	}
	ofSteps := make([]time.Duration, len(s.Steps)+1) // each round ends by joining its lanes
	for i, t := range times {
		ofSteps[i%len(ofSteps)] += t
	}
	return ofSteps[:len(s.Steps)], nil
}

// WorkspaceBytes is the size of the workspace, less cuBLAS's.
func (e *Engine) WorkspaceBytes() int64 { return int64(e.executable.ScratchBytes()) }

// Close waits for the latest run and frees the workspace.
func (e *Engine) Close() error { return e.executable.Close() }
