package gpu

import (
	"cmp"
	"strings"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// A block's threads, the least order of its square, and the padding of the square's rows.
const buildTThreads, buildTLeaf, buildTPadding = 256, 16, 4

var buildTAssertions = cuda.All(cuda.Equal("THREADS", buildTThreads), cuda.Equal("LEAF", buildTLeaf), cuda.Equal("TILE", buildTPadding))

// buildT forms T from S = VᵀV and tau.
func (f *frame) buildT(s schedule.Step) {
	offset := s.Reflectors.Lo - s.Block.Lo
	f.triangularFactor(s, f.t(s).at(offset, offset), f.gram(s), f.tau(s).at(0, s.Reflectors.Lo))
}

// triangularFactor forms the T of the step's Reflectors by its Builder. It
// reads only the strict upper triangle of gram.
func (f *frame) triangularFactor(s schedule.Step, t, gram, tau view) {
	builder, width := cmp.Or(s.Builder, schedule.BlockInverse), s.Reflectors.Len()
	order := max(ceilPowerOfTwo(width), buildTLeaf)
	rows := order
	if builder == schedule.Doubling {
		rows *= 3
	}
	shared, inShared, spill := rows*(order+buildTPadding)*f.Options.ElementSize(), 1, view{}
	if shared > f.Limits.SharedPerBlock {
		shared, inShared, spill = 0, 0, f.temporary(s, "T's squares", rows, order+buildTPadding)
	}
	kernel := f.kernel("updates/build_t.cu", "build_t", define("BUILDER", strings.ReplaceAll(string(builder), "-", "_")), define("IN_SHARED", inShared))
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(buildTAssertions),
		Grid:   cuda.Dim{X: s.Matrices.Len()}, Block: cuda.Dim{X: buildTThreads}, Shared: shared,
		Args: []any{t, gram, tau, spill, int32(width), int32(order)},
	})
}
