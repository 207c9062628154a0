package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// Limits on the input of one run, when looking for paths of the planner.
const (
	maxBytesOnGPU = 10 << 30
	maxBytesSmall = 64 << 20 // on a CPU, and for Quick
	// crowdBatch is more matrices than grid.y could count.
	crowdBatch = 70001
	// Matrices of up to smallEntries are cheap enough for one more batch.
	smallEntries = 1 << 16
)

// ample is as many matrices of a size as a device takes in its stride, which
// may be none. A batch of twice as many keeps the whole device busy.
func ample(size qrlib.Shape, onGPU bool) int {
	if onGPU {
		return min(1<<22/(size.M*size.N), crowdBatch/2)
	}
	return min(1<<14/(size.M*size.N), 1<<7)
}

// matricesPerInput is how many matrices of a batch each input gets at least, if
// there is room.
func matricesPerInput(size qrlib.Shape, onGPU bool) int {
	return min(max(ample(size, onGPU)/4, 1), 2048)
}

// prepare chooses the cells of the grid for a target, and lists their kernels.
func prepare[T qrlib.Float](ctx context.Context, g Grid, target string, maxBytes int) ([]cell, []cuda.Kernel, error) {
	if g.Quick || target == harness.CPUTarget {
		maxBytes = min(maxBytes, maxBytesSmall)
	}
	sizes, filter := g.sizes(), harness.ParseFilter(g.Filter)
	type found struct {
		cells   []cell
		kernels []cuda.Kernel
		err     error
	}
	all := make([]found, len(sizes))
	err := plain.Parallel(ctx, len(sizes), runtime.GOMAXPROCS(0), func(i int) {
		paths, err := choosePaths[T](g, target, sizes[i], maxBytes)
		all[i].err = err
		for _, p := range paths {
			if c := g.cell(p.shape, filter); len(c.specs) > 0 {
				all[i].cells, all[i].kernels = append(all[i].cells, c), append(all[i].kernels, p.kernels...)
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	var cells []cell
	var kernels []cuda.Kernel
	for _, f := range all {
		if f.err != nil {
			return nil, nil, f.err
		}
		cells, kernels = append(cells, f.cells...), append(kernels, f.kernels...)
	}
	if len(cells) == 0 {
		return nil, nil, fmt.Errorf("%w: no case has the words %q; try words such as 512x32, n=33, rowscale, cond=12 or scale=1e30", qrlib.ErrOption, g.Filter)
	}
	return cells, append(kernels, harness.OwnKernels[T]()...), nil
}

// path is how the planner treats one shape, in all the grid's precisions.
type path struct {
	shape   qrlib.Shape
	kernels []cuda.Kernel
	// traits name each kernel, each kind of step and each lane that it uses.
	traits []string
}

func findPath[T qrlib.Float](g Grid, target string, shape qrlib.Shape) (path, error) {
	p := path{shape: shape}
	for _, precision := range g.Precisions {
		schedule, kernels, err := harness.Describe[T](target, shape, false, g.options(precision))
		if errors.Is(err, qrlib.ErrUnsupported) {
			continue
		} else if err != nil {
			return p, err
		}
		p.kernels = append(p.kernels, kernels...)
		if formsQ(shape) { // which adds no trait: it has no say in the choice of batches
			_, withQ, err := harness.Describe[T](target, shape, true, g.options(precision))
			if err != nil {
				return p, err
			}
			p.kernels = append(p.kernels, withQ...)
		}
		for _, k := range kernels {
			p.traits = append(p.traits, fmt.Sprint(precision, k))
		}
		for _, s := range schedule.Steps {
			lane := s.Lane
			if lane >= 2 && shape.M*shape.N > quickEntries {
				lane = 2 + lane%2 // the parts of a batch after the first are alike, and here each costs seconds
			}
			p.traits = append(p.traits, fmt.Sprintln(precision, s.Kind, s.Method, s.Builder, s.Form, s.Products, lane, len(s.After)))
		}
	}
	return p, nil
}

// choosePaths picks the batches of one size: a few that are always run, and
// then each that shows a trait that none before it has.
func choosePaths[T qrlib.Float](g Grid, target string, size qrlib.Shape, maxBytes int) ([]path, error) {
	entries := size.M * size.N
	always := []int{1, 3, 2*ample(size, target != harness.CPUTarget) + 1}
	if size.K() > largeSize {
		always = []int{2}
	} else if entries > smallEntries {
		always = []int{1, max(always[2], 3)}
	}
	candidates := slices.Clone(always)
	// The planner's thresholds lie further apart than these steps.
	for batch := 1; batch <= min(crowdBatch, maxBytes/harness.ElementSize[T]()/entries); batch += 1 + batch/6 {
		candidates = append(candidates, batch)
	}
	var paths []path
	seen := map[string]bool{}
	for i, batch := range candidates {
		if slices.Contains(candidates[:i], batch) {
			continue
		}
		p, err := findPath[T](g, target, qrlib.Shape{Batch: batch, M: size.M, N: size.N})
		if err != nil {
			return nil, err
		}
		known := len(seen)
		for _, trait := range p.traits {
			seen[trait] = true
		}
		if i < len(always) || len(seen) > known {
			paths = append(paths, p)
		}
	}
	slices.SortFunc(paths, func(a, b path) int { return a.shape.Batch - b.shape.Batch })
	return paths, nil
}
