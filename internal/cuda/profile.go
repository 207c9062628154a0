package cuda

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Profile returns the time of each step. The steps run one after another,
// whatever their lanes, in a graph with an event between each two, so that the
// host's launch costs stay out. The program runs twice: first to warm up.
func (e *Executable[K]) Profile(ctx context.Context, key K) (times []time.Duration, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	d := e.device
	r, err := e.prepare(ctx, key)
	if err = cmp.Or(err, e.finish(), d.Wait(0), ctx.Err()); err != nil {
		return nil, err
	}
	var ends []Event
	var g graph
	defer func() {
		err = errors.Join(err, d.destroyGraph(g))
		for _, event := range ends {
			err = errors.Join(err, d.DestroyEvent(event))
		}
	}()
	g, err = d.capture(0, 0, func(stream Stream) error {
		for _, s := range r.steps {
			end, err := d.NewEvent()
			if err != nil {
				return err
			}
			ends = append(ends, end)
			if err := d.issue(s.ops, stream); err != nil {
				return err
			}
			if err := d.driver.Call("cuEventRecordWithFlags", uintptr(end), uintptr(stream), recordExternal); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	launch := func() error { return d.call("cuGraphLaunch", uintptr(g), uintptr(e.own)) }
	if err := cmp.Or(launch(), launch(), d.Wait(e.own)); err != nil {
		return nil, err
	}
	times = make([]time.Duration, len(ends)-1)
	for i := range times {
		if times[i], err = d.Elapsed(ends[i], ends[i+1]); err != nil {
			return nil, err
		}
	}
	return times, nil
}
