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

const (
	// maxReplays is the number of keys, and of layouts, that an Executable keeps ready.
	maxReplays = 64
	// RunsToGraph is the run of a relocatable key at which Enqueue captures its
	// graph. A capture costs the host several times what the launches do.
	RunsToGraph = 3
)

// Executable is a program with its kernels and workspace, ready to run many
// times. K is a struct of whatever differs between runs: pointers and strides.
// The first run with a key captures a graph, and later ones replay it. A
// program of one launch needs no graph, and is launched directly. So is any
// program in a stream that the caller is capturing; see also [Executable.Relocate].
//
// Runs share the workspace, so they never overlap: one that goes to another
// stream than the last, unfinished one first waits for the device. The replays
// of a caller's graph are the caller's to keep apart.
type Executable[K comparable] struct {
	device  *Device
	program func(r *Recorder, key K)
	split   func(key K) (layout K, addresses Addresses) // nil unless relocatable

	mutex      sync.Mutex
	workspace  workspace        // nil once closed
	recordings map[K]*recording // by layout
	replays    map[K]*replay
	spare      graph  // that of an evicted replay, for the next capture to update
	lanes      lanes  // for runs without a graph
	clock      int    // counts runs
	own        Stream // for Run
	last       Stream // of the latest run
	busy       bool   // that run may be unfinished
	captured   bool   // a caller's graph may use the workspace at any time
	outgrown   []Ptr  // blocks that only such a graph still uses
}

// replay is the program for one key.
type replay struct {
	recording *recording
	addresses Addresses
	graph     graph // zero until it is captured
	runs      int
	used      int // the clock at its latest run
}

// NewExecutable compiles a program and allocates its workspace, as they are for
// a typical key, whose pointers may be placeholders. A later key that calls for
// other kernels has them compiled at its first run.
func NewExecutable[K comparable](ctx context.Context, d *Device, typical K, program func(r *Recorder, key K)) (*Executable[K], error) {
	e := &Executable[K]{device: d, program: program, workspace: workspace{}, recordings: map[K]*recording{}, replays: map[K]*replay{}}
	_, err := e.prepare(ctx, typical)
	if err == nil {
		e.own, err = d.NewStream()
	}
	if err != nil {
		return nil, errors.Join(err, e.workspace.free(d))
	}
	return e, nil
}

// Relocate makes new pointers cheap. Split turns a key into its layout, which
// has placeholders for pointers, and the addresses that those stand for. A layout
// is recorded once. Enqueue then patches the addresses into its launches and
// issues them one by one, until a key has come [RunsToGraph] times.
func (e *Executable[K]) Relocate(split func(key K) (layout K, addresses Addresses)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.split = split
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

func (e *Executable[K]) prepare(ctx context.Context, key K) (r *Recorder, err error) {
	if e.workspace == nil {
		return nil, fmt.Errorf("the plan is %w", ErrClosed)
	}
	err = e.device.besideCaptures(func() (err error) {
		r, err = e.workspace.prepare(ctx, e.device, func(r *Recorder) { e.program(r, key) }, e.beforeGrowth)
		return err
	})
	return r, err
}

// beforeGrowth sees to it that nothing will use a block that is about to be freed.
func (e *Executable[K]) beforeGrowth(wanted map[string]int) error {
	if !e.captured {
		return errors.Join(e.finish(), e.forget())
	}
	for name, b := range e.workspace {
		if b.bytes < wanted[name] {
			e.outgrown = append(e.outgrown, b.address)
			delete(e.workspace, name)
		}
	}
	return e.forget()
}

// forget drops every recording and graph. A graph that is running runs to its end.
func (e *Executable[K]) forget() error {
	err := e.device.destroyGraph(e.spare)
	for _, r := range e.replays {
		err = errors.Join(err, e.device.destroyGraph(r.graph))
	}
	e.spare = 0
	clear(e.replays)
	clear(e.recordings)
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

// finishAll also waits for the replays of a caller's graph.
func (e *Executable[K]) finishAll() error {
	e.busy = e.busy || e.captured
	return e.finish()
}

func (e *Executable[K]) replayFor(ctx context.Context, key K) (*replay, error) {
	r := e.replays[key]
	if r == nil {
		r = &replay{}
		layout := key
		if e.split != nil {
			layout, r.addresses = e.split(key)
		}
		var err error
		if r.recording, err = e.recordingFor(ctx, layout); err != nil {
			return nil, err
		}
		if err := e.evict(); err != nil {
			return nil, err
		}
		e.replays[key] = r
	}
	e.clock++
	r.used = e.clock
	return r, nil
}

func (e *Executable[K]) recordingFor(ctx context.Context, layout K) (*recording, error) {
	if known := e.recordings[layout]; known != nil {
		return known, nil
	}
	r, err := e.prepare(ctx, layout)
	if err != nil {
		return nil, err
	}
	if len(e.recordings) == maxReplays {
		clear(e.recordings) // the replays keep theirs
	}
	e.recordings[layout] = newRecording(r)
	return e.recordings[layout], nil
}

// evict makes room for one more replay.
func (e *Executable[K]) evict() error {
	if len(e.replays) < maxReplays {
		return nil
	}
	var oldest *replay
	var oldestKey K
	for key, r := range e.replays {
		if oldest == nil || r.used < oldest.used {
			oldest, oldestKey = r, key
		}
	}
	delete(e.replays, oldestKey)
	if e.spare == 0 {
		e.spare = oldest.graph
		return nil
	}
	return e.device.destroyGraph(oldest.graph)
}

// Enqueue puts a run in a stream, and does not wait for it.
func (e *Executable[K]) Enqueue(key K, stream Stream) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	capturing, err := e.device.capturing(stream)
	switch {
	case err != nil:
		return err
	case capturing:
		return e.joinCapture(key, stream)
	case e.split != nil:
		return e.enqueue(context.Background(), key, stream, RunsToGraph)
	default:
		return e.enqueue(context.Background(), key, stream, 1)
	}
}

// joinCapture adds a run to the caller's graph. Nothing runs yet, so it waits for nothing.
func (e *Executable[K]) joinCapture(key K, stream Stream) error {
	e.captured = true
	r, err := e.replayFor(context.Background(), key)
	if err != nil {
		return err
	}
	return e.device.besideCaptures(func() error { return e.issue(r, stream) })
}

func (e *Executable[K]) enqueue(ctx context.Context, key K, stream Stream, runsToGraph int) error {
	r, err := e.replayFor(ctx, key)
	if err != nil {
		return err
	}
	r.runs++
	if r.graph == 0 && r.runs >= runsToGraph && r.recording.needsGraph {
		r.graph, err = e.device.captureLanes(r.recording, &r.addresses, e.spare)
		if e.spare = 0; err != nil {
			return err
		}
	}
	if stream != e.last {
		if err := e.finish(); err != nil {
			return err
		}
	}
	e.last, e.busy = stream, true
	if r.graph != 0 {
		return e.device.call("cuGraphLaunch", uintptr(r.graph), uintptr(stream))
	}
	return e.issue(r, stream)
}

// issue puts a run in a stream, launch by launch.
func (e *Executable[K]) issue(r *replay, stream Stream) error {
	work := func() error { return e.lanes.issue(e.device, r.recording, &r.addresses, stream) }
	if r.recording.usesBLAS {
		return e.device.DoAlone(work)
	}
	return e.device.Do(work)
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
	if err := e.enqueue(ctx, key, e.own, 1); err != nil {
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
	if err := e.finishAll(); err != nil {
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
	d := e.device
	err := errors.Join(e.finishAll(), e.forget(), e.workspace.free(d), e.lanes.destroy(d), d.DestroyStream(e.own))
	for _, address := range e.outgrown {
		err = errors.Join(err, d.Free(address))
	}
	e.workspace = nil
	return err
}
