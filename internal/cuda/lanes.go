package cuda

import (
	"cmp"
	"errors"
	"slices"
)

// recording is a program that is ready to be issued any number of times.
type recording struct {
	steps      []step
	order      []int  // the steps, as they are issued
	awaited    []bool // by step: whether one in another lane waits for it
	lanes      []int  // those in use, in order; lane 0 always is
	branches   bool   // it leaves lane 0
	needsGraph bool   // it is more than one launch
	usesBLAS   bool
}

func newRecording(r *Recorder) *recording {
	ready := &recording{steps: r.steps, order: breadthFirst(r.steps), awaited: make([]bool, len(r.steps)), branches: r.branches()}
	for _, s := range r.steps {
		ready.lanes = append(ready.lanes, s.lane)
		for _, earlier := range s.after {
			if r.steps[earlier].lane != s.lane {
				ready.awaited[earlier] = true
			}
		}
	}
	slices.Sort(ready.lanes)
	ready.lanes = slices.Compact(ready.lanes)
	for i, o := range r.ops() {
		_, isLaunch := o.(*launchOp)
		_, isGemm := o.(gemmOp)
		ready.needsGraph = ready.needsGraph || i > 0 || !isLaunch
		ready.usesBLAS = ready.usesBLAS || isGemm
	}
	return ready
}

// breadthFirst orders steps by the longest chain that leads to each. A program may
// list its lanes one after another, and the last would idle while the host issued the others.
func breadthFirst(steps []step) []int {
	order, depth := make([]int, len(steps)), make([]int, len(steps))
	laneDepth := map[int]int{}
	for i, s := range steps {
		longest := laneDepth[s.lane]
		for _, earlier := range s.after {
			longest = max(longest, depth[earlier])
		}
		order[i], depth[i], laneDepth[s.lane] = i, longest+1, longest+1
	}
	slices.SortStableFunc(order, func(a, b int) int { return depth[a] - depth[b] })
	return order
}

// lanes has a stream for each lane of a program, and the events that order them.
// Both are made on demand and used again: a wait is for the event as it was then.
// Its methods run within Do.
type lanes struct {
	streams []Stream
	events  []Event
	marked  int // the events that the current run has used
}

// stream is that of a lane. Even lanes take priority.
func (l *lanes) stream(d *Device, lane int) (Stream, error) {
	for len(l.streams) <= lane {
		stream, err := d.newStream(len(l.streams)%2 == 0)
		if err != nil {
			return 0, err
		}
		l.streams = append(l.streams, stream)
	}
	return l.streams[lane], nil
}

// issue puts a run in the stream origin. One that branches forks from origin into
// the lanes' streams, for the sake of their priorities, and joins it again.
func (l *lanes) issue(d *Device, r *recording, addresses *Addresses, origin Stream) error {
	if !r.branches {
		for _, s := range r.steps {
			if err := s.issue(d, addresses, origin); err != nil {
				return err
			}
		}
		return nil
	}
	if _, err := l.stream(d, slices.Max(r.lanes)); err != nil {
		return err
	}
	l.marked = 0
	// Every other lane starts after a step of lane 0.
	if err := l.follow(d, l.streams[0], origin); err != nil {
		return err
	}
	entered, err := l.spread(d, r, addresses)
	// Even after a failure every lane must rejoin, or its stream stays in a capture.
	for _, lane := range r.lanes[1:] {
		if entered[lane] {
			err = cmp.Or(err, l.follow(d, l.streams[0], l.streams[lane]))
		}
	}
	return cmp.Or(err, l.follow(d, origin, l.streams[0]))
}

// spread issues each step in its lane's stream, and tells which lanes it reached.
func (l *lanes) spread(d *Device, r *recording, addresses *Addresses) (entered []bool, err error) {
	entered = make([]bool, len(l.streams))
	ends := make([]Event, len(r.steps))
	for _, i := range r.order {
		s := r.steps[i]
		stream := l.streams[s.lane]
		for _, earlier := range s.after {
			if r.steps[earlier].lane == s.lane {
				continue
			}
			if err := await(d, stream, ends[earlier]); err != nil {
				return entered, err
			}
		}
		entered[s.lane] = true
		if err := s.issue(d, addresses, stream); err != nil {
			return entered, err
		}
		if r.awaited[i] {
			if ends[i], err = l.mark(d, stream); err != nil {
				return entered, err
			}
		}
	}
	return entered, nil
}

func (s step) issue(d *Device, addresses *Addresses, stream Stream) error {
	for _, o := range s.ops {
		if err := o.at(addresses).issue(d, stream); err != nil {
			return err
		}
	}
	return nil
}

// follow makes one stream wait for the work so far in another.
func (l *lanes) follow(d *Device, follower, leader Stream) error {
	if follower == leader {
		return nil
	}
	end, err := l.mark(d, leader)
	if err != nil {
		return err
	}
	return await(d, follower, end)
}

// mark records an event at the present end of a stream.
func (l *lanes) mark(d *Device, stream Stream) (Event, error) {
	if l.marked == len(l.events) {
		event, err := d.newEvent(eventUntimed)
		if err != nil {
			return 0, err
		}
		l.events = append(l.events, event)
	}
	event := l.events[l.marked]
	l.marked++
	return event, d.driver.Call("cuEventRecord", uintptr(event), uintptr(stream))
}

func await(d *Device, stream Stream, event Event) error {
	return d.driver.Call("cuStreamWaitEvent", uintptr(stream), uintptr(event), 0)
}

func (l *lanes) destroy(d *Device) (err error) {
	for _, event := range l.events {
		err = errors.Join(err, d.DestroyEvent(event))
	}
	for _, stream := range l.streams {
		err = errors.Join(err, d.DestroyStream(stream))
	}
	*l = lanes{}
	return err
}
