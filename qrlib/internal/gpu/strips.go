package gpu

import (
	"fmt"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// What resident and wide updates have in common.

// teamThreads is WARPGROUP in cuda/ptx/warpgroup.cuh.
const teamThreads = 128

// strips is Strips in cuda/resident/passage.cuh.
type strips struct {
	First         view
	Stride        int64
	Rows, Columns int32
}

// aligned reports whether all the rows start and end on 16 bytes.
func (c strips) aligned() bool { return runLength(int(c.Columns), c.First) > 1 }

var stripsAssertions = cuda.All(cuda.Layout[strips]("Strips"), cuda.Equal("WARPGROUP", teamThreads), matrixHeader, scalingHeader)

// stripsOf is the step's columns of a matrix.
func (f *frame) stripsOf(s schedule.Step, matrix view) strips {
	return f.stripsFrom(s, matrix.at(0, s.Columns.Lo), schedule.SweepWidth)
}

// stripsOfBlock is the step's columns in the block's copy.
func (f *frame) stripsOfBlock(s schedule.Step) strips {
	return f.stripsFrom(s, f.blockCopy(s, s.Columns.Lo), f.Shape.M*schedule.SweepWidth)
}

func (f *frame) stripsFrom(s schedule.Step, first view, stride int) strips {
	return strips{first, int64(stride), int32(f.Shape.M), int32(s.Columns.Len())}
}

// blockCopy is the strip that starts at a column, in the copy of the block that is being factored. Each strip lies in one piece.
func (f *frame) blockCopy(s schedule.Step, column int) view {
	const side, count = schedule.SweepWidth, schedule.CopiedStrips
	entries := f.Shape.M * side
	data := f.Scratch(fmt.Sprint("block copy of part ", s.Part()), s.Matrices.Len()*count*entries*wordBytes)
	return view{Data: data.Add(column / side % count * entries * wordBytes), MatrixStride: int64(count * entries), RowStride: side, element: wordBytes}
}

// panelsFillDevice reports whether the batch has more panels than run at once. Until
// then what counts is how soon each step ends; from then on, that no multiprocessor waits.
func (f *frame) panelsFillDevice() bool {
	const panelsPerProcessor = 2
	return f.Shape.Batch > panelsPerProcessor*f.Limits.Processors
}

// startsEarly reports whether a panel, and the update after it, should each start before the launch before it has ended.
func (f *frame) startsEarly() bool { return f.KeepsPanels() && !f.panelsFillDevice() }

// firstTransposed is the first of the kept panels that has Tᵀ, as a Pack step leaves it. The factorization's have T.
func (f *frame) firstTransposed() int32 {
	first := f.Shape.K()
	for _, s := range f.Steps {
		if s.Kind == schedule.Pack {
			first = s.Reflectors.Lo
		}
	}
	return int32(ceilDiv(first, schedule.SweepWidth))
}
