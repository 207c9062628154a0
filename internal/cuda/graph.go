package cuda

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"unsafe"
)

const (
	// captureRelaxed leaves the CUDA calls of other threads, and the lazy
	// loading that cuBLAS does on this one, unrestricted.
	captureRelaxed = 2
	// useNodePriority keeps the priority of the stream that each kernel was
	// captured in. Without it all take that of the stream of the replay.
	useNodePriority = 8
)

// graph is a CUgraphExec.
type graph uintptr

// lane returns the stream in which a lane is captured. The caller is within DoAlone.
func (d *Device) lane(index int) (Stream, error) {
	for len(d.lanes) <= index {
		stream, err := d.newStream(len(d.lanes)%2 == 0)
		if err != nil {
			return 0, err
		}
		d.lanes = append(d.lanes, stream)
	}
	return d.lanes[index], nil
}

// capture makes a graph of what issue puts in lane 0, and in the streams that
// fork from it. It takes over spare, a graph that is no longer needed or zero,
// and updates that in place if it can.
func (d *Device) capture(spare graph, flags uintptr, issue func(origin Stream) error) (g graph, err error) {
	err = d.DoAlone(func() (err error) {
		origin, err := d.lane(0)
		if err != nil {
			return err
		}
		if err := d.driver.Call("cuStreamBeginCapture_v2", uintptr(origin), captureRelaxed); err != nil {
			return err
		}
		var captured uintptr
		err = issue(origin)
		err = cmp.Or(err, d.driver.Call("cuStreamEndCapture", uintptr(origin), uintptr(unsafe.Pointer(&captured))))
		if captured != 0 {
			defer func() { err = errors.Join(err, d.driver.Call("cuGraphDestroy", captured)) }()
		}
		if err != nil {
			return err
		}
		// An update fails when the new pointers call for other kernels.
		var why [3]uint64
		if spare != 0 && d.driver.Call("cuGraphExecUpdate_v2", uintptr(spare), captured, uintptr(unsafe.Pointer(&why))) == nil {
			g, spare = spare, 0
			return nil
		}
		return d.driver.Call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&g)), captured, flags)
	})
	return g, errors.Join(err, d.destroyGraph(spare))
}

func (d *Device) destroyGraph(g graph) error {
	if g == 0 {
		return nil
	}
	return d.call("cuGraphExecDestroy", uintptr(g))
}

// captureLanes captures a program with each lane as a branch of the graph.
func (d *Device) captureLanes(r *Recorder, spare graph) (graph, error) {
	var flags uintptr
	if r.branches() {
		flags = useNodePriority
	}
	f := fork{device: d, lanes: map[int]Stream{}}
	g, err := d.capture(spare, flags, func(origin Stream) error {
		f.lanes[0] = origin
		// Even after a failure every lane must rejoin, or its stream stays in the capture.
		return cmp.Or(f.issue(r.steps), f.join())
	})
	for _, event := range f.events {
		err = errors.Join(err, d.DestroyEvent(event))
	}
	return g, err
}

// fork spreads steps over the streams of their lanes during a capture.
type fork struct {
	device *Device
	lanes  map[int]Stream
	events []Event
}

func (f *fork) issue(steps []step) (err error) {
	awaited := map[int]bool{}
	for _, s := range steps {
		for _, earlier := range s.after {
			awaited[earlier] = true
		}
	}
	ends := make([]Event, len(steps))
	for i, s := range steps {
		if _, open := f.lanes[s.lane]; !open {
			stream, err := f.device.lane(s.lane)
			if err != nil {
				return err
			}
			f.lanes[s.lane] = stream
		}
		at := f.lanes[s.lane]
		for _, earlier := range s.after {
			if steps[earlier].lane == s.lane {
				continue
			}
			if err := f.await(at, ends[earlier]); err != nil {
				return err
			}
		}
		if err := f.device.issue(s.ops, at); err != nil {
			return err
		}
		if awaited[i] {
			if ends[i], err = f.mark(at); err != nil {
				return err
			}
		}
	}
	return nil
}

// join makes lane 0 wait for all the others.
func (f *fork) join() (err error) {
	for _, lane := range slices.Sorted(maps.Keys(f.lanes))[1:] {
		end, failure := f.mark(f.lanes[lane])
		if failure == nil {
			failure = f.await(f.lanes[0], end)
		}
		err = cmp.Or(err, failure)
	}
	return err
}

func (f *fork) mark(at Stream) (Event, error) {
	event, err := f.device.newEvent(eventUntimed)
	if err != nil {
		return 0, err
	}
	f.events = append(f.events, event)
	return event, f.device.Record(event, at)
}

func (f *fork) await(at Stream, event Event) error {
	return f.device.driver.Call("cuStreamWaitEvent", uintptr(at), uintptr(event), 0)
}
