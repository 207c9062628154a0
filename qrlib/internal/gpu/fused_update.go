package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// fusedArgument is Update in cuda/updates/fused_update.cu.
type fusedArgument struct {
	V, T, From, To                    view
	Scales                            scales
	Stopped                           stopped
	Rows, Width, Columns, FirstColumn int32
	ReadsInput                        bool
}

// A block's threads, and its columns.
const fusedThreads, fusedTile = 256, 64

var fusedAssertions = cuda.All(cuda.Layout[fusedArgument]("Update"), cuda.Equal("THREADS", fusedThreads), cuda.Equal("TILE", fusedTile))

func (f *frame) fusedUpdate(s schedule.Step) {
	top, offset, width := s.Reflectors.Lo, s.Reflectors.Lo-s.Block.Lo, s.Reflectors.Len()
	shared := schedule.FusedBytes(width, f.Options)
	kernel := f.kernel("updates/fused_update.cu", "fused_update",
		define("WIDTH", schedule.FusedClass(width)), define("PROJECT", s.Products.Project), define("APPLY", s.Products.Apply))
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(fusedAssertions, fitsShared(shared)),
		Grid:   cuda.Dim{X: s.Matrices.Len() * ceilDiv(s.Columns.Len(), fusedTile)}, Block: cuda.Dim{X: fusedThreads}, Shared: shared,
		Args: []any{fusedArgument{
			V: f.h(s).at(top, top), T: f.t(s).at(offset, offset), From: f.source(s).at(top, s.Columns.Lo), To: f.h(s).at(top, s.Columns.Lo),
			Scales: f.scales(s), Stopped: f.stopped(s), ReadsInput: s.ReadsInput,
			Rows: int32(f.Shape.M - top), Width: int32(width), Columns: int32(s.Columns.Len()), FirstColumn: int32(s.Columns.Lo),
		}},
	})
}

// scaleFirstPanel copies the leading columns, which have been measured, from A into H.
func (f *frame) scaleFirstPanel(s schedule.Step) {
	t := tilesOf(s.Matrices.Len(), f.Shape.M, s.Columns.Hi).spread(f.Limits.Processors)
	f.Launch(t.launch(f.scaleKernel("scale_slabs"), f.a(s), f.h(s), f.scales(s)))
}
