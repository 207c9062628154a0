package matgen

import (
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

func TestTheKernelNumbersFamiliesAndStreamsAlike(t *testing.T) {
	gputest.RequireNVRTC(t)
	kernel := harness.Kernel[float32](harness.GenerateFile, "generate").Asserting(
		cuda.Equal("ENTRY_STREAM", entryStream), cuda.Equal("CHOICE_STREAM", choiceStream),
		cuda.Equal("LEFT_STREAM", leftStream), cuda.Equal("RIGHT_STREAM", rightStream))
	for i, family := range families {
		kernel = kernel.Asserting(cuda.Equal(strings.ToUpper(string(family)), i))
	}
	if err := cuda.Precompile(t.Context(), 90, []cuda.Kernel{kernel}); err != nil {
		t.Error(err)
	}
}
