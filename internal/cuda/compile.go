package cuda

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	kernels "github.com/qrlab/qrlab/cuda"
)

type progressKey struct{}

// WithProgress returns a context under which compilations report how many of
// the kernels that the cache lacks are done: once before the first, and after
// each. A warm cache reports nothing.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Precompile puts the kernels in the disk cache for a compute capability. It
// needs no GPU. Unlike a run, it fails if the cache cannot be written.
func Precompile(ctx context.Context, capability int, list []Kernel) error {
	binaries, err := compileAll(ctx, capability, list)
	for _, b := range binaries {
		if b.unsaved != nil {
			return fmt.Errorf("writing the kernel cache: %w", b.unsaved)
		}
	}
	return err
}

// binary is the outcome of a job.
type binary struct {
	unit    unit
	cubin   []byte
	unsaved error // why the cache did not take it
	err     error
}

// compileAll returns the binaries of the kernels by unit: from the cache, or
// else compiled side by side.
func compileAll(ctx context.Context, capability int, list []Kernel) (map[unit]binary, error) {
	c, err := compilerFor(capability)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cache := diskCache(CacheFolder())
	binaries := map[unit]binary{}
	finished := make(chan binary, len(list))
	missing := 0
	for _, k := range list {
		unit := k.unit()
		if _, seen := binaries[unit]; seen {
			continue
		}
		j, err := k.job(kernels.Sources, capability)
		if err != nil {
			return nil, err
		}
		binaries[unit] = binary{cubin: cache.load(j.key(c.version))}
		if binaries[unit].cubin == nil {
			missing++
			go func() {
				b := c.compileInTurn(ctx, cache, j)
				b.unit = unit
				finished <- b
			}()
		}
	}
	report, _ := ctx.Value(progressKey{}).(func(done, total int))
	for done := 0; missing > 0; done++ {
		if report != nil {
			report(done, missing)
		}
		if done == missing {
			break
		}
		select {
		case b := <-finished:
			if b.err != nil {
				return nil, b.err
			}
			binaries[b.unit] = b
		case <-ctx.Done(): // NVRTC cannot be stopped: the jobs under way finish into the cache
			return nil, ctx.Err()
		}
	}
	return binaries, nil
}

var (
	compilerSlots = make(chan struct{}, runtime.GOMAXPROCS(0))
	jobsUnderWay  sync.Map // cache path → func() binary
)

// compileInTurn waits for a free core and compiles the job into the cache.
// Goroutines that want the same binary at once share one compilation.
func (c compiler) compileInTurn(ctx context.Context, cache diskCache, j job) binary {
	compilerSlots <- struct{}{}
	defer func() { <-compilerSlots }()
	if err := ctx.Err(); err != nil {
		return binary{err: err}
	}
	key := j.key(c.version)
	shared, _ := jobsUnderWay.LoadOrStore(cache.path(key), sync.OnceValue(func() binary {
		defer jobsUnderWay.Delete(cache.path(key))
		if cubin := cache.load(key); cubin != nil {
			return binary{cubin: cubin}
		}
		cubin, _, err := c.compile(j)
		if err != nil {
			return binary{err: err}
		}
		return binary{cubin: cubin, unsaved: cache.store(key, cubin)}
	}))
	return shared.(func() binary)()
}
