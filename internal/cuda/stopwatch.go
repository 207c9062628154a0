package cuda

import (
	"errors"
	"time"
)

// Stopwatch times work in a stream of its own, starting from a cold L2 cache.
type Stopwatch struct {
	device     *Device
	stream     Stream
	start, end Event
	ballast    Ptr // written to push everything else out of L2
}

// NewStopwatch makes a stopwatch. Close it when done.
func (d *Device) NewStopwatch() (*Stopwatch, error) {
	s := &Stopwatch{device: d}
	var errs [4]error
	s.stream, errs[0] = d.NewStream()
	s.start, errs[1] = d.NewEvent()
	s.end, errs[2] = d.NewEvent()
	s.ballast, errs[3] = d.Alloc(s.ballastBytes())
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ballastBytes is twice the cache, whose replacement is not strictly by age.
func (s *Stopwatch) ballastBytes() int { return 2 * s.device.L2 }

// Stream is where the timed work goes.
func (s *Stopwatch) Stream() Stream { return s.stream }

// Time waits for the device, flushes L2, and returns the time between two
// events around the work that enqueue puts in the stream.
func (s *Stopwatch) Time(enqueue func() error) (time.Duration, error) {
	d := s.device
	if err := d.Synchronize(); err != nil {
		return 0, err
	}
	if err := d.Fill(s.ballast, 0, s.ballastBytes(), s.stream); err != nil {
		return 0, err
	}
	if err := d.Record(s.start, s.stream); err != nil {
		return 0, err
	}
	if err := enqueue(); err != nil {
		return 0, err
	}
	if err := d.Record(s.end, s.stream); err != nil {
		return 0, err
	}
	return d.Elapsed(s.start, s.end)
}

// Close releases the stopwatch.
func (s *Stopwatch) Close() error {
	err := s.device.Free(s.ballast)
	for _, event := range []Event{s.start, s.end} {
		if event != 0 {
			err = errors.Join(err, s.device.DestroyEvent(event))
		}
	}
	if s.stream != 0 {
		err = errors.Join(err, s.device.DestroyStream(s.stream))
	}
	return err
}

// Fill sets every byte of some device memory, in a stream.
func (d *Device) Fill(p Ptr, value byte, bytes int, s Stream) error {
	if bytes == 0 {
		return nil
	}
	return d.call("cuMemsetD8Async", uintptr(p), uintptr(value), uintptr(bytes), uintptr(s))
}

// Copy copies device memory, in a stream.
func (d *Device) Copy(to, from Ptr, bytes int, s Stream) error {
	return d.call("cuMemcpyDtoDAsync_v2", uintptr(to), uintptr(from), uintptr(bytes), uintptr(s))
}
