package cuda

import (
	"cmp"
	"unsafe"
)

// Graphs is the number of graphs that the executable holds.
func (e *Executable[K]) Graphs() (count int) {
	for _, r := range e.replays {
		if r.graph != 0 {
			count++
		}
	}
	return count
}

// CaptureAsCaller captures a stream as PyTorch does, in the driver's strictest
// mode, and returns a function that replays the graph there.
func (d *Device) CaptureAsCaller(stream Stream, work func() error) (replay func() error, err error) {
	var captured, executable uintptr
	err = d.Do(func() error {
		if err := d.driver.Call("cuStreamBeginCapture_v2", uintptr(stream), 0); err != nil {
			return err
		}
		if err := cmp.Or(work(), d.driver.Call("cuStreamEndCapture", uintptr(stream), uintptr(unsafe.Pointer(&captured)))); err != nil {
			return err
		}
		return d.driver.Call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&executable)), captured, 0)
	})
	return func() error { return d.call("cuGraphLaunch", executable, uintptr(stream)) }, err
}
