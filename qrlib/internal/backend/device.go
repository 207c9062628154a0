package backend

import (
	"strconv"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
)

// Device is the CPU or one GPU. qrlib.Device is the same type, with other methods.
type Device struct {
	gpu    *cuda.Device // nil for the CPU
	reason string
}

// NewDevice makes a device, which is the CPU if gpu is nil.
func NewDevice(gpu *cuda.Device, reason string) *Device { return &Device{gpu, reason} }

// GPU is nil for the CPU, and for a nil Device.
func (d *Device) GPU() *cuda.Device {
	if d == nil {
		return nil
	}
	return d.gpu
}

// Reason says why the device was chosen.
func (d *Device) Reason() string { return d.reason }

// OrdinalOf gives the number of the GPU that "cuda" or "cuda:N" names.
func OrdinalOf(name string) (ordinal int, ok bool) {
	if name == "cuda" {
		return 0, true
	}
	digits, isGPU := strings.CutPrefix(name, "cuda:")
	number, err := strconv.ParseUint(digits, 10, 16)
	return int(number), isGPU && err == nil
}
