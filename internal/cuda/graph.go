package cuda

import (
	"cmp"
	"errors"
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

// capture makes a graph of what issue puts in lane 0, and in the streams that
// fork from it. It takes over spare, a graph that is no longer needed or zero,
// and updates that in place if it can.
func (d *Device) capture(spare graph, flags uintptr, issue func(origin Stream) error) (g graph, err error) {
	err = d.DoAlone(func() (err error) {
		origin, err := d.lanes.stream(d, 0)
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
func (d *Device) captureLanes(r *recording, addresses *Addresses, spare graph) (graph, error) {
	var flags uintptr
	if r.branches {
		flags = useNodePriority
	}
	return d.capture(spare, flags, func(origin Stream) error { return d.lanes.issue(d, r, addresses, origin) })
}

// capturing reports whether the stream's owner is capturing it.
func (d *Device) capturing(stream Stream) (bool, error) {
	if stream == 0 { // which cannot be captured
		return false, nil
	}
	var status int32
	err := d.call("cuStreamIsCapturing", uintptr(stream), uintptr(unsafe.Pointer(&status)))
	return status != 0, err
}

// besideCaptures is Do for work that allocates or loads. A caller's capture in
// the driver's default mode forbids that, to every thread that does not opt out.
func (d *Device) besideCaptures(work func() error) error {
	return d.Do(func() error {
		mode := int32(captureRelaxed)
		exchange := func() error {
			return d.driver.Call("cuThreadExchangeStreamCaptureMode", uintptr(unsafe.Pointer(&mode)))
		}
		if err := exchange(); err != nil {
			return err
		}
		return cmp.Or(work(), exchange())
	})
}
