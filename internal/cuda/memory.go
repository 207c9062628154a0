package cuda

import (
	"errors"
	"fmt"
	"unsafe"
)

// Ptr is an address in a GPU's memory.
type Ptr uint64

// Add returns the address this many bytes further on.
func (p Ptr) Add(bytes int) Ptr { return p + Ptr(bytes) }

// Bytes views a slice of numbers as the bytes that hold it.
func Bytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

// Memory reports the GPU's free and total memory in bytes.
func (d *Device) Memory() (free, total int, err error) {
	err = d.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, total, err
}

// Alloc allocates device memory, uninitialised. Zero bytes give the zero Ptr.
func (d *Device) Alloc(bytes int) (Ptr, error) {
	if bytes < 0 {
		return 0, fmt.Errorf("cannot allocate %d bytes", bytes)
	}
	if bytes == 0 {
		return 0, nil
	}
	var p Ptr
	err := d.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	if errors.Is(err, ErrOutOfMemory) {
		d.Reclaim()
		err = d.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	}
	if errors.Is(err, ErrOutOfMemory) {
		free, total, _ := d.Memory() // the figures only adorn the error
		return 0, fmt.Errorf("%w: %s wanted, and %s has %s free of %s; use fewer or smaller matrices, or close other buffers, plans and programs",
			ErrOutOfMemory, Size(bytes), d.Name, Size(free), Size(total))
	}
	return p, err
}

// Free releases memory from Alloc, after the work on the device.
func (d *Device) Free(p Ptr) error {
	if p == 0 {
		return nil
	}
	return d.DoAlone(func() error { return d.driver.Call("cuMemFree_v2", uintptr(p)) })
}

// OnReclaim registers a cache's way to release its idle device memory.
func (d *Device) OnReclaim(owner any, release func()) { d.reclaim.Store(owner, release) }

// Reclaim releases the device memory that caches hold idle. Alloc calls it
// before giving up.
func (d *Device) Reclaim() {
	for _, release := range d.reclaim.Range {
		release.(func())()
	}
}

// Size writes a number of bytes for people.
func Size(bytes int) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	default:
		return fmt.Sprintf("%d bytes", bytes)
	}
}
