package cuda

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// function is a kernel loaded on a device, where it stays.
type function struct {
	handle uintptr

	// What has been checked and allowed so far, guarded by Device.exclusive.
	checked      bool
	shared       int
	largeCluster bool
}

// Limits that a function must be told that it may exceed, and how to tell it.
const (
	defaultSharedLimit  = 48 << 10
	portableClusterSize = 8

	attributeMaxDynamicShared   = 8
	attributeNonPortableCluster = 14
)

// load compiles and loads those of the kernels that the device lacks.
func (d *Device) load(ctx context.Context, list []Kernel) error {
	loaded := func(k Kernel) bool { return d.function(k) != nil }
	list = slices.DeleteFunc(slices.Clone(list), loaded)
	if len(list) == 0 {
		return nil
	}
	binaries, err := compileAll(ctx, d.Capability, list)
	if err != nil {
		return err
	}
	return d.DoAlone(func() error {
		for _, k := range slices.DeleteFunc(list, loaded) {
			f, err := d.loadFunction(k, binaries[k.unit()].cubin)
			if err != nil {
				return fmt.Errorf("loading kernel %s: %w", k, err)
			}
			d.functions.Store(k.id(), f)
		}
		return nil
	})
}

func (d *Device) function(k Kernel) *function {
	f, _ := d.functions.Load(k.id())
	loaded, _ := f.(*function)
	return loaded
}

func (d *Device) loadFunction(k Kernel, cubin []byte) (*function, error) {
	module, ok := d.modules[k.unit()]
	if !ok {
		module.cubin = cubin
		err := d.driver.Call("cuModuleLoadData", uintptr(unsafe.Pointer(&module.handle)), uintptr(unsafe.Pointer(unsafe.SliceData(cubin))))
		if err != nil {
			return nil, err
		}
		d.modules[k.unit()] = module
	}
	f := &function{shared: defaultSharedLimit}
	err := d.driver.Call("cuModuleGetFunction", uintptr(unsafe.Pointer(&f.handle)), module.handle, uintptr(unsafe.Pointer(cString(k.Entry))))
	return f, err
}

// check compares the sizes of a launch's arguments with the kernel's
// parameters, where the driver can tell them (from CUDA 12.4).
func (f *function) check(d *Device, sizes []int) error {
	if f.checked {
		return nil
	}
	for i, given := range sizes {
		var offset, size int
		err := d.driver.Call("cuFuncGetParamInfo", f.handle, uintptr(i), uintptr(unsafe.Pointer(&offset)), uintptr(unsafe.Pointer(&size)))
		switch {
		case errors.Is(err, ErrUnavailable):
			return nil
		case err != nil:
			return fmt.Errorf("it takes %d arguments, not %d", i, len(sizes))
		case size != given:
			return fmt.Errorf("its argument %d has %d bytes, not %d", i, size, given)
		}
	}
	f.checked = true
	return nil
}

// module is a loaded binary. The driver may load it lazily, so the cubin is kept.
type module struct {
	handle uintptr
	cubin  []byte
}

// allow lifts the function's limits as far as a launch needs.
func (f *function) allow(d *Device, l Launch) error {
	if l.Shared > d.SharedPerBlock {
		return fmt.Errorf("it needs %d bytes of shared memory, and a block on %s has %d", l.Shared, d.Name, d.SharedPerBlock)
	}
	if l.Shared > f.shared {
		if err := d.driver.Call("cuFuncSetAttribute", f.handle, attributeMaxDynamicShared, uintptr(l.Shared)); err != nil {
			return err
		}
		f.shared = l.Shared
	}
	if l.Cluster > portableClusterSize && !f.largeCluster {
		if err := d.driver.Call("cuFuncSetAttribute", f.handle, attributeNonPortableCluster, 1); err != nil {
			return err
		}
		f.largeCluster = true
	}
	return nil
}
