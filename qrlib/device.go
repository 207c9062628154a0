package qrlib

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/backend"
	"github.com/qrlab/qrlab/qrlib/internal/cpu"
)

// Device is the CPU or one GPU. It lasts as long as the process, and needs no
// closing. Its methods take a nil Device for the CPU.
type Device backend.Device

func newDevice(gpu *cuda.Device, reason string) *Device {
	return (*Device)(backend.NewDevice(gpu, reason))
}

func (d *Device) inner() *backend.Device { return (*backend.Device)(d) }

// cuda is nil for the CPU.
func (d *Device) cuda() *cuda.Device { return d.inner().GPU() }

// deviceVariable is the environment variable that says what "auto" means.
const deviceVariable = "QRLAB_DEVICE"

const askedFor = "it was asked for"

var theCPU = newDevice(nil, askedFor)

// CPU returns the CPU.
func CPU() *Device { return theCPU }

// OpenDevice returns the device of this name: "cpu", "cuda" for the first GPU,
// "cuda:N", or "auto". Auto, like the empty name, is the device that the
// environment variable QRLAB_DEVICE names, or else the first GPU if it is
// usable, or else the CPU; [Device.Reason] tells which it was.
func OpenDevice(name string) (*Device, error) {
	if name != "" && name != "auto" {
		return openNamed(name, askedFor)
	}
	if name = os.Getenv(deviceVariable); name == "" || name == "auto" {
		return bestDevice(), nil
	}
	device, err := openNamed(name, deviceVariable+"="+name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", deviceVariable, err)
	}
	return device, nil
}

var bestDevice = sync.OnceValue(func() *Device {
	device, err := openGPU(0, "it is the first GPU")
	if err != nil {
		return newDevice(nil, "no GPU is usable: "+err.Error())
	}
	return device
})

func openNamed(name, reason string) (*Device, error) {
	if name == "cpu" {
		return newDevice(nil, reason), nil
	}
	ordinal, isGPU := backend.OrdinalOf(name)
	if !isGPU {
		return nil, fmt.Errorf("%w: unknown device %q; choose from auto, cpu, cuda, cuda:N", ErrOption, name)
	}
	return openGPU(ordinal, reason)
}

func openGPU(ordinal int, reason string) (*Device, error) {
	device, err := cuda.Open(ordinal)
	if err != nil {
		return nil, err
	}
	return newDevice(device, reason), nil
}

// Devices lists the CPU and then each usable GPU.
func Devices() []*Device {
	all := []*Device{CPU()}
	count, _ := cuda.Count() // without a driver there are none
	for ordinal := range count {
		if device, err := openGPU(ordinal, askedFor); err == nil {
			all = append(all, device)
		}
	}
	return all
}

// IsGPU reports whether the device is a GPU.
func (d *Device) IsGPU() bool { return d.cuda() != nil }

// Ordinal is a GPU's number in CUDA, and −1 for the CPU.
func (d *Device) Ordinal() int {
	if !d.IsGPU() {
		return -1
	}
	return d.cuda().Ordinal
}

// String is the name that [OpenDevice] takes: "cpu" or "cuda:N".
func (d *Device) String() string {
	if !d.IsGPU() {
		return "cpu"
	}
	return "cuda:" + strconv.Itoa(d.cuda().Ordinal)
}

// Name describes the hardware, as "NVIDIA H100 80GB HBM3" or "CPU (avx2, 8 threads)".
func (d *Device) Name() string {
	if d.IsGPU() {
		return d.cuda().Name
	}
	path, _ := cpu.DefaultPath() // a bad QRLAB_SIMD is reported by the first plan
	threads := runtime.GOMAXPROCS(0)
	return fmt.Sprintf("CPU (%s, %d %s)", cmp.Or(path, runtime.GOARCH), threads, plural(threads, "thread"))
}

// Reason says why [OpenDevice] chose this device.
func (d *Device) Reason() string { return cmp.Or(d, theCPU).inner().Reason() }

// Library is a piece of software that a device runs on.
type Library struct {
	Name    string
	Version string // empty if the library is missing
	Problem string // why it is missing, and what to install
}

// Libraries lists what the device depends on. It loads those not yet in use.
func (d *Device) Libraries() []Library {
	if !d.IsGPU() {
		return []Library{{Name: "Go", Version: strings.TrimPrefix(runtime.Version(), "go")}}
	}
	library := func(name string, version func() (string, error)) Library {
		text, err := version()
		if err != nil {
			return Library{Name: name, Problem: err.Error()}
		}
		return Library{Name: name, Version: text}
	}
	compiler := func() (string, error) { return cuda.CompilerVersion(d.cuda().Capability) }
	return []Library{library("CUDA driver", cuda.DriverVersion), library("NVRTC", compiler), library("cuBLAS", cuda.BLASVersion)}
}

var errNilDevice = errors.New("the device is nil; pass the result of OpenDevice or CPU")
