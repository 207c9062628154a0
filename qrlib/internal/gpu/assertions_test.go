package gpu

import (
	"slices"
	"strings"
	"testing"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// Kernels of one file and the same defines must assert the same, or the file is compiled once for each.
func TestTheKernelsOfAFileShareItsBinary(t *testing.T) {
	for file, list := range reachedKernels(t, schedule.Profiles["h100"]) {
		first := map[string]cuda.Kernel{}
		for _, k := range list {
			if len(k.Assertions) == 0 {
				t.Errorf("%s asserts nothing", k)
			}
			defines := strings.Join(k.Defines, " ")
			if other, seen := first[defines]; !seen {
				first[defines] = k
			} else if !slices.Equal(k.Assertions, other.Assertions) {
				t.Errorf("in %s, %s and %s have different assertions", file, k.Entry, other.Entry)
			}
		}
	}
}

// The Cholesky panel's shared memory has the most intricate size, and its header alone is quick to compile.
func TestEveryCholeskyPanelFitsItsSharedMemory(t *testing.T) {
	gputest.RequireNVRTC(t)
	var list []cuda.Kernel
	for _, e := range []element.Type{element.Float32, element.Float64} {
		for width := 8; width <= 72; width += 8 {
			for _, formsT := range []bool{false, true} {
				block := gramBlock{width, e.Size(), 2}
				if formsT && width > 64 { // it carries columns
					block.perProcessor = 1
				}
				k := cuda.Kernel{Source: `#include "cholesky/factors.cuh"`, Defines: []string{
					e.Define(), define("WIDTH", width), define("RUN", 1), define("FORMS_T", flag(formsT)),
					define("BLOCKS_PER_SM", block.perProcessor), define("SKIPS_L1", 0),
				}}
				list = append(list, k.Asserting(groupAssertions, fitsShared(block.panelBytes(formsT))))
			}
		}
	}
	if err := cuda.Precompile(t.Context(), 90, list); err != nil {
		t.Error(err)
	}
}
