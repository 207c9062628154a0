// Package gputest gives tests a GPU, or skips them with the reason.
package gputest

import (
	"os"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
)

// Require returns the first GPU. Without one it skips the test, or fails it
// when QRLAB_REQUIRE_GPU is 1.
func Require(t testing.TB) *cuda.Device {
	t.Helper()
	device, err := cuda.Open(0)
	demand(t, "QRLAB_REQUIRE_GPU", err)
	return device
}

// RequireNVRTC skips the test if there is no NVRTC, or fails it when
// QRLAB_REQUIRE_NVRTC is 1.
func RequireNVRTC(t testing.TB) {
	t.Helper()
	_, err := cuda.CompilerVersion(cuda.AnyCapability)
	demand(t, "QRLAB_REQUIRE_NVRTC", err)
}

func demand(t testing.TB, variable string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv(variable) == "1":
		t.Fatalf("%s=1, but %v", variable, err)
	default:
		t.Skip(err)
	}
}

// Simulated reports whether the first GPU is tools/cudasim, which runs kernels
// on the CPU and so suits only small sizes.
func Simulated() bool {
	device, err := cuda.Open(0)
	return err == nil && strings.Contains(strings.ToLower(device.Name), "cudasim")
}
