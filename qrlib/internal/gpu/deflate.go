package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// stopped is Stopped in cuda/lib/deflation.cuh.
type stopped struct {
	Corners cuda.Ptr
	Column  int32
}

// stopped tells a kernel which of the step's matrices it can skip.
func (f *frame) stopped(s schedule.Step) stopped {
	if f.Options.Deflation == 0 {
		return stopped{}
	}
	return stopped{f.Scratch("stopped", f.Shape.Batch*wordBytes).Add(s.Matrices.Lo * wordBytes), int32(s.Reflectors.Lo)}
}

// deflateArgument is Deflation in cuda/scaling/deflate.cu.
type deflateArgument struct {
	H, Tau              view
	Scales              scales
	Stopped             stopped
	Sums                cuda.Ptr
	Tolerance           float64
	M, N, Corner, Parts int32
}

const deflationSumBytes = 16

var deflateAssertions = cuda.All(cuda.Layout[deflateArgument]("Deflation"), cuda.Equal("sizeof(*Deflation::sums)", deflationSumBytes), warpHeader)

func (f *frame) deflate(s schedule.Step) {
	const warps, rowsPerWarp = 4, 8
	matrices := s.Matrices.Len()
	blocks := min(ceilDiv(f.Shape.M, warps*rowsPerWarp), ceilDiv(f.Limits.Processors*blocksPerProcessor, matrices))
	earlier := f.stopped(s)
	earlier.Column = int32(s.Columns.Lo - 1)
	argument := deflateArgument{
		H: f.h(s), Tau: f.tau(s), Scales: f.scales(s), Stopped: earlier, Tolerance: f.Options.Deflation,
		Sums: f.scratch(s, "deflation sums", matrices*blocks*warps*deflationSumBytes),
		M:    int32(f.Shape.M), N: int32(f.Shape.N), Corner: int32(s.Columns.Lo), Parts: int32(blocks * warps),
	}
	for _, entry := range []string{"deflate_weigh", "deflate_stop"} {
		f.Launch(cuda.Launch{
			Kernel: f.kernel("scaling/deflate.cu", entry).Asserting(deflateAssertions),
			Grid:   cuda.Dim{X: matrices * blocks}, Block: cuda.Dim{X: warps * warpThreads}, Args: []any{argument},
		})
	}
}
