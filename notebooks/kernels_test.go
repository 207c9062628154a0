package notebooks

import (
	"regexp"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

// Without a GPU the cells' kernels meet only g++, which accepts some that NVRTC refuses.
func TestNVRTCCompilesTheCellsKernels(t *testing.T) {
	gputest.RequireNVRTC(t)
	_, code := cells(t, coursePaths(t)...)
	found := regexp.MustCompile("`\n([^`]*extern \"C\" __global__ void (\\w+)[^`]*)`").FindAllStringSubmatch(strings.Join(code, "\n"), -1)
	if len(found) == 0 {
		t.Fatal("no cell has a kernel")
	}
	for _, k := range found {
		if _, _, err := cuda.Report(cuda.Kernel{File: "kernel.cu", Entry: k[2], Source: k[1]}, 90); err != nil {
			t.Error(err)
		}
	}
}
