package cuda

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// ErrOutOfMemory marks a request for more memory than the GPU has free. The
// device stays usable.
var ErrOutOfMemory = errors.New("out of GPU memory")

// The driver's statuses that need more than its own words.
const (
	statusOutOfMemory    = 2
	statusIllegalAddress = 700
	statusLaunchFailed   = 719
)

// CUDA versions as the driver counts them.
const (
	cuda12 = 12000
	cuda13 = 13000
)

const driverRemedy = "install an NVIDIA driver of release 525 or later (in a container, pass --gpus all), or use the CPU"

var loadDriver = sync.OnceValues(func() (*Library, error) {
	return Load(LibrarySpec{Name: "the NVIDIA driver", Files: []string{"libcuda.so.1"}, Remedy: driverRemedy, Explain: explainDriver})
})

func explainDriver(driver *Library, status int32) error {
	if status == statusOutOfMemory {
		return ErrOutOfMemory
	}
	// An unknown status leaves the strings empty, and its number still shows.
	quiet := &Library{handle: driver.handle}
	var name, meaning *byte
	_ = quiet.Call("cuGetErrorName", uintptr(status), uintptr(unsafe.Pointer(&name)))
	_ = quiet.Call("cuGetErrorString", uintptr(status), uintptr(unsafe.Pointer(&meaning)))
	err := fmt.Errorf("%s (%s, %d)", goString(meaning), goString(name), status)
	if status == statusIllegalAddress || status == statusLaunchFailed {
		return fmt.Errorf("%w; CUDA refuses all further work until the process restarts", err)
	}
	return err
}

// driverVersion is the newest CUDA version that the driver supports.
func driverVersion() (int, error) {
	driver, err := loadDriver()
	if err != nil {
		return 0, err
	}
	var version int32
	err = driver.Call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	return int(version), err
}

// ToolkitFiles chooses among a library's files for CUDA 13 and CUDA 12 those
// that the driver can run. Without a driver, either will do.
func ToolkitFiles(for13, for12 string) []string {
	if version, err := driverVersion(); err == nil && version < cuda13 {
		return []string{for12}
	}
	return []string{for13, for12}
}

var startDriver = sync.OnceValues(func() (*Library, error) {
	driver, err := loadDriver()
	if err != nil {
		return nil, err
	}
	if err := driver.Call("cuInit", 0); err != nil {
		return nil, fmt.Errorf("%w: %w; check that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it", ErrUnavailable, err)
	}
	version, err := driverVersion()
	if err != nil {
		return nil, err
	}
	if version < cuda12 {
		return nil, fmt.Errorf("%w: the driver supports only CUDA %s; %s", ErrUnavailable, versionText(version), driverRemedy)
	}
	return driver, nil
})

func versionText(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// DriverVersion is the newest CUDA version that the driver supports, as "13.0".
func DriverVersion() (string, error) {
	version, err := driverVersion()
	if err != nil {
		return "", err
	}
	return versionText(version), nil
}

// Count is the number of GPUs.
func Count() (int, error) {
	driver, err := startDriver()
	if err != nil {
		return 0, err
	}
	var count int32
	err = driver.Call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count)))
	return int(count), err
}
