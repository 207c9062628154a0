package cuda

import (
	"time"
	"unsafe"
)

// Stream is a CUstream. Zero is the default stream.
type Stream uintptr

// Event is a CUevent.
type Event uintptr

// The driver's flags for streams and events.
const (
	streamNonBlocking = 1
	eventTimed        = 0
	eventUntimed      = 2
	recordExternal    = 1 // in a capture, record at each replay
)

// NewStream makes a stream that does not wait for the default one.
func (d *Device) NewStream() (Stream, error) { return d.newStream(false) }

func (d *Device) newStream(urgent bool) (stream Stream, err error) {
	var priority, highest int32
	if urgent {
		err := d.call("cuCtxGetStreamPriorityRange", uintptr(unsafe.Pointer(&priority)), uintptr(unsafe.Pointer(&highest)))
		if err != nil {
			return 0, err
		}
		priority = highest
	}
	err = d.call("cuStreamCreateWithPriority", uintptr(unsafe.Pointer(&stream)), streamNonBlocking, uintptr(priority))
	return stream, err
}

// DestroyStream releases a stream once its work is done.
func (d *Device) DestroyStream(s Stream) error { return d.call("cuStreamDestroy_v2", uintptr(s)) }

// Wait waits for the work in a stream.
func (d *Device) Wait(s Stream) error { return d.call("cuStreamSynchronize", uintptr(s)) }

// NewEvent makes an event that keeps the time.
func (d *Device) NewEvent() (Event, error) { return d.newEvent(eventTimed) }

func (d *Device) newEvent(flags uintptr) (event Event, err error) {
	err = d.call("cuEventCreate", uintptr(unsafe.Pointer(&event)), flags)
	return event, err
}

// DestroyEvent releases an event.
func (d *Device) DestroyEvent(e Event) error { return d.call("cuEventDestroy_v2", uintptr(e)) }

// Record makes the event happen when the stream's work so far is done.
func (d *Device) Record(e Event, s Stream) error {
	return d.call("cuEventRecord", uintptr(e), uintptr(s))
}

// Elapsed waits for end, and returns the time from start to it.
func (d *Device) Elapsed(start, end Event) (time.Duration, error) {
	if err := d.call("cuEventSynchronize", uintptr(end)); err != nil {
		return 0, err
	}
	var milliseconds float32
	err := d.call("cuEventElapsedTime", uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
