package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// oldestCapability is that of the T4, whose instructions the kernels assume.
const oldestCapability = 75

// Launches can start early from this compute capability on, and graphs can hold such launches from CUDA 12.3 on.
const earlyFromCapability, earlyFromDriver = 90, 12030

// Device is one GPU, used through its primary context, which it shares with
// every other CUDA library in the process.
type Device struct {
	Ordinal        int
	Name           string
	Capability     int // 90 for compute capability 9.0
	Processors     int
	SharedPerBlock int // bytes
	SharedPerSM    int // bytes
	L2             int // bytes
	Float64Ratio   int // the float32 rate over the float64 rate

	driver      *Library
	context     uintptr
	startsEarly bool // whether Launch.Early has an effect

	// exclusive is held while a program is issued or captured, and guards the
	// next fields. Calls that wait for the whole device hold it too, because they
	// would break a capture under way on another thread.
	exclusive sync.Mutex
	lanes     lanes // for captures
	blas      uintptr
	modules   map[unit]module

	functions sync.Map // kernelID → *function
	stages    chan *stage
	reclaim   sync.Map // owner → func()
}

var opened = struct {
	sync.Mutex
	devices map[int]*Device
}{devices: map[int]*Device{}}

// Open returns the GPU of this ordinal. Every call gives the same Device, which
// stays open for the life of the process.
func Open(ordinal int) (*Device, error) {
	opened.Lock()
	defer opened.Unlock()
	if d := opened.devices[ordinal]; d != nil {
		return d, nil
	}
	count, err := Count()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= count {
		return nil, fmt.Errorf("%w: there is no GPU %d; the driver shows %d, numbered from 0", ErrUnavailable, ordinal, count)
	}
	d := &Device{Ordinal: ordinal, stages: newStages(), modules: map[unit]module{}}
	if d.driver, err = startDriver(); err != nil {
		return nil, err
	}
	if err := d.open(); err != nil {
		return nil, err
	}
	opened.devices[ordinal] = d
	return d, nil
}

// Values of CUdevice_attribute.
const (
	attributeProcessors     = 16
	attributeL2             = 38
	attributeMajor          = 75
	attributeMinor          = 76
	attributeSharedPerSM    = 81
	attributeFloat64Ratio   = 87
	attributeSharedPerBlock = 97
)

func (d *Device) open() error {
	var handle int32
	var name [256]byte
	err := d.driver.Call("cuDeviceGet", uintptr(unsafe.Pointer(&handle)), uintptr(d.Ordinal))
	if err != nil {
		return err
	}
	err = d.driver.Call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(handle))
	attribute := func(which uintptr) int {
		var value int32
		err = errors.Join(err, d.driver.Call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&value)), which, uintptr(handle)))
		return int(value)
	}
	d.Name = goString(&name[0])
	d.Capability = 10*attribute(attributeMajor) + attribute(attributeMinor)
	d.Processors, d.SharedPerBlock, d.L2 = attribute(attributeProcessors), attribute(attributeSharedPerBlock), attribute(attributeL2)
	d.SharedPerSM, d.Float64Ratio = attribute(attributeSharedPerSM), attribute(attributeFloat64Ratio)
	version, versionErr := driverVersion()
	if err = errors.Join(err, versionErr); err != nil {
		return err
	}
	d.startsEarly = d.Capability >= earlyFromCapability && version >= earlyFromDriver
	if d.Capability < oldestCapability {
		return fmt.Errorf("%w: %s has compute capability %s, and the kernels need %s or later; use the CPU",
			ErrUnavailable, d.Name, capabilityText(d.Capability), capabilityText(oldestCapability))
	}
	if _, err := compilerFor(d.Capability); err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	return d.driver.Call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&d.context)), uintptr(handle))
}

// Do calls work on a locked thread whose current context is the device's, as
// every call into a CUDA library needs. A context that the caller had made
// current is restored afterwards.
func (d *Device) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var previous uintptr
	if err := d.driver.Call("cuCtxGetCurrent", uintptr(unsafe.Pointer(&previous))); err != nil {
		return err
	}
	if previous == d.context {
		return work()
	}
	if err := d.driver.Call("cuCtxSetCurrent", d.context); err != nil {
		return err
	}
	if previous == 0 {
		return work()
	}
	return errors.Join(work(), d.driver.Call("cuCtxSetCurrent", previous))
}

// DoAlone is Do for calls that wait for the whole device, such as destroying a
// library's handle: no capture is under way while work runs. Work must not run
// a program, allocate, free or synchronize the device.
func (d *Device) DoAlone(work func() error) error {
	d.exclusive.Lock()
	defer d.exclusive.Unlock()
	return d.Do(work)
}

// call is one call of the driver within Do.
//
//go:uintptrescapes
func (d *Device) call(name string, args ...uintptr) error {
	return d.Do(func() error { return d.driver.Call(name, args...) })
}

// Synchronize waits for all the work on the device.
func (d *Device) Synchronize() error {
	return d.DoAlone(func() error { return d.driver.Call("cuCtxSynchronize") })
}
