package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// ErrClosed marks the use of something after its Close.
var ErrClosed = errors.New("already closed")

// maxReplays is the number of keys that an Executable keeps ready.
const maxReplays = 64

// Executable is a program with its kernels and workspace, ready to run many
// times. K is a struct of whatever differs between runs: pointers and strides.
// The first run with a key captures a graph, and later ones replay it. A
// program of one launch needs no graph, and is launched directly.
//
// Runs share the workspace, so they never overlap: one that goes to another
// stream than the last, unfinished one first waits for the device.
type Executable[K comparable] struct {
	device  *Device
	program func(r *Recorder, key K)

	mutex     sync.Mutex
	workspace workspace // nil once closed
	replays   map[K]*replay
	clock     int    // counts runs
	own       Stream // for Run
	last      Stream // of the latest run
	busy      bool   // that run may be unfinished
}

// replay is the program for one key: a graph, a single launch, or nothing.
type replay struct {
	graph  graph
	launch *launchOp
	used   int // the clock at its latest run
}

// NewExecutable compiles a program and allocates its workspace, as they are for
// a typical key, whose pointers may be placeholders. A later key that calls for
// other kernels has them compiled at its first run.
func NewExecutable[K comparable](ctx context.Context, d *Device, typical K, program func(r *Recorder, key K)) (*Executable[K], error) {
	e := &Executable[K]{device: d, program: program, workspace: workspace{}, replays: map[K]*replay{}}
	_, err := e.prepare(ctx, typical)
	if err == nil {
		e.own, err = d.NewStream()
	}
	if err != nil {
		return nil, errors.Join(err, e.workspace.free(d))
	}
	return e, nil
}

// Prepare compiles and allocates what another typical key needs.
func (e *Executable[K]) Prepare(ctx context.Context, typical K) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	_, err := e.prepare(ctx, typical)
	return err
}

// ScratchBytes is the size of the workspace, less cuBLAS's.
func (e *Executable[K]) ScratchBytes() (bytes int) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for name, b := range e.workspace {
		if !strings.HasPrefix(name, blasScratch) {
			bytes += b.bytes
		}
	}
	return bytes
}

func (e *Executable[K]) prepare(ctx context.Context, key K) (*Recorder, error) {
	if e.workspace == nil {
		return nil, fmt.Errorf("the plan is %w", ErrClosed)
	}
	return e.workspace.prepare(ctx, e.device, func(r *Recorder) { e.program(r, key) }, e.forget)
}

// forget drops every replay, once the last run has ended.
func (e *Executable[K]) forget() error {
	err := e.finish()
	for _, r := range e.replays {
		err = errors.Join(err, e.device.destroyGraph(r.graph))
	}
	clear(e.replays)
	return err
}

// finish waits for the latest run. Its stream is the caller's, and may be gone.
func (e *Executable[K]) finish() error {
	if !e.busy {
		return nil
	}
	e.busy = false
	return e.device.Synchronize()
}

func (e *Executable[K]) replayFor(ctx context.Context, key K) (*replay, error) {
	if known := e.replays[key]; known != nil {
		return known, nil
	}
	r, err := e.prepare(ctx, key)
	if err != nil {
		return nil, err
	}
	fresh, spare, ops := &replay{}, e.evict(), r.ops()
	if len(ops) == 1 {
		fresh.launch, _ = ops[0].(*launchOp)
	}
	if len(ops) == 0 || fresh.launch != nil {
		err = e.device.destroyGraph(spare)
	} else {
		fresh.graph, err = e.device.captureLanes(r, spare)
	}
	if err != nil {
		return nil, err
	}
	e.replays[key] = fresh
	return fresh, nil
}

// evict makes room for one more replay, and returns the graph that it displaced.
func (e *Executable[K]) evict() graph {
	if len(e.replays) < maxReplays {
		return 0
	}
	var oldest *replay
	var oldestKey K
	for key, r := range e.replays {
		if oldest == nil || r.used < oldest.used {
			oldest, oldestKey = r, key
		}
	}
	delete(e.replays, oldestKey)
	return oldest.graph
}

// Enqueue puts a run in a stream, and does not wait for it.
func (e *Executable[K]) Enqueue(key K, stream Stream) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.enqueue(context.Background(), key, stream)
}

func (e *Executable[K]) enqueue(ctx context.Context, key K, stream Stream) error {
	r, err := e.replayFor(ctx, key)
	if err != nil {
		return err
	}
	if stream != e.last {
		if err := e.finish(); err != nil {
			return err
		}
	}
	e.clock++
	r.used, e.last, e.busy = e.clock, stream, true
	switch {
	case r.launch != nil:
		return e.device.Do(func() error { return r.launch.issue(e.device, stream) })
	case r.graph != 0:
		return e.device.call("cuGraphLaunch", uintptr(r.graph), uintptr(stream))
	default:
		return nil
	}
}

// Output names a scratch block, and the host memory that its start is copied to.
type Output struct {
	Scratch string
	To      []byte
}

// Run runs the program after the work in the default stream, waits for it, and
// reads the outputs before any other run can change them.
func (e *Executable[K]) Run(ctx context.Context, key K, outputs ...Output) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := cmp.Or(ctx.Err(), e.device.Wait(0)); err != nil {
		return err
	}
	if err := e.enqueue(ctx, key, e.own); err != nil {
		return err
	}
	e.busy = false
	if err := e.device.Wait(e.own); err != nil {
		return err
	}
	return e.read(outputs)
}

// Read waits for the latest run, and reads its outputs.
func (e *Executable[K]) Read(outputs ...Output) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.workspace == nil {
		return fmt.Errorf("the plan is %w", ErrClosed)
	}
	if err := e.finish(); err != nil {
		return err
	}
	return e.read(outputs)
}

func (e *Executable[K]) read(outputs []Output) error {
	for _, o := range outputs {
		b := e.workspace[o.Scratch]
		if len(o.To) > b.bytes {
			return fmt.Errorf("scratch %q holds %d bytes, not %d", o.Scratch, b.bytes, len(o.To))
		}
		if err := e.device.Download(o.To, b.address); err != nil {
			return err
		}
	}
	return nil
}

// Close waits for the latest run and releases the workspace. A second Close does nothing.
func (e *Executable[K]) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.workspace == nil {
		return nil
	}
	err := errors.Join(e.forget(), e.workspace.free(e.device), e.device.DestroyStream(e.own))
	e.workspace = nil
	return err
}
