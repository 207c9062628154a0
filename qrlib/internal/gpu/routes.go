package gpu

import (
	"context"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Route in cuda/cholesky/two_passes.cuh.
const (
	twoPasses = iota + 1
	plainReflectors
	routes
)

// routeCounts names the scratch memory in which Cholesky panels count the slower routes. It is never cleared.
const routeCounts = "panel routes"

var routeAssertions = cuda.All(cuda.Equal("TWO_PASSES", twoPasses), cuda.Equal("PLAIN_REFLECTORS", plainReflectors))

// CountRoutes runs a schedule, and returns how many Cholesky panels it has over all
// matrices, how many of them took two passes, and how many took plain reflectors.
func (e *Engine) CountRoutes(ctx context.Context, s *schedule.Schedule, m *operand.Memory) (all, twice, plain int, err error) {
	for _, step := range s.Steps {
		if step.Kind == schedule.Panel && step.Method == schedule.CholeskyMethod {
			all += step.Matrices.Len()
		}
	}
	if all == 0 {
		return 0, 0, 0, nil
	}
	before, after := make([]byte, routes*wordBytes), make([]byte, routes*wordBytes)
	if err := e.executable.Read(cuda.Output{Scratch: routeCounts, To: before}); err != nil {
		return 0, 0, 0, err
	}
	if err := e.executable.Run(ctx, call{s, m.Device}, cuda.Output{Scratch: routeCounts, To: after}); err != nil {
		return 0, 0, 0, err
	}
	taken := func(route int) int {
		return int(operand.Entries[uint32](after)[route] - operand.Entries[uint32](before)[route])
	}
	return all, taken(twoPasses), taken(plainReflectors), nil
}
