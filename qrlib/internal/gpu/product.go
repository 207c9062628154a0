package gpu

import (
	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/element"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// gemm is C = Alpha·op(A)·op(B) + Beta·C for each of a step's matrices. op(A) is
// M×K and op(B) is K×N. In an update's two large products A is V or U.
type gemm struct {
	M, N, K     int
	A, B, C     view
	TransA      bool
	TransB      bool // only in the modes that cuBLAS has
	Alpha, Beta float64
}

var blasArithmetic = map[schedule.Precision]cuda.Arithmetic{
	schedule.FP32: cuda.FP32, schedule.TF32: cuda.TF32, schedule.FP64: cuda.FP64,
}

// product computes a product in a precision mode.
func (f *frame) product(s schedule.Step, mode schedule.Precision, g gemm) {
	arithmetic, known := blasArithmetic[mode]
	if !known {
		f.splitProduct(s, mode, g)
		return
	}
	f.Gemm(cuda.Gemm{
		Arithmetic: arithmetic, Batch: s.Matrices.Len(), M: g.M, N: g.N, K: g.K,
		A: g.A.matrix(), B: g.B.matrix(), C: g.C.matrix(), TransA: g.TransA, TransB: g.TransB, Alpha: g.Alpha, Beta: g.Beta,
	})
}

// exact is the mode of the small products, whatever that of the large ones.
func (f *frame) exact() schedule.Precision {
	if f.Options.Element == element.Float64 {
		return schedule.FP64
	}
	return schedule.FP32
}

// cuBLAS adds a product's terms in one running sum, which on equal terms errs
// by up to K·2⁻²⁶ in float32, and gives a tall product of few columns to few
// blocks. These are the lengths beyond which innerProducts takes its place.
const (
	longestPromisedSum = 64   // keeps the error bound of precision auto
	longestSum         = 8192 // keeps the gate
)

// Short of those lengths, up to mostCalls calls of cuBLAS take callRows rows each.
const mostCalls = 16

var callRows = map[schedule.Precision]int{schedule.FP32: 512, schedule.FP64: 1024}

// project computes out = xᵀy in a precision mode. Both have the same rows.
func (f *frame) project(s schedule.Step, mode schedule.Precision, x, y, out view, rows, xColumns, yColumns int) {
	longest := longestSum
	if mode == schedule.FP32 && f.Options.Precision == schedule.Auto {
		longest = longestPromisedSum
	}
	// In float64 the sum is accurate enough, and only the lack of blocks matters.
	wide := mode == schedule.FP64 && s.Matrices.Len()*ceilDiv(yColumns, wideTile) >= f.Limits.Processors/2
	if mode == f.exact() && rows > longest && !wide {
		f.innerProducts(s, x, y, out, rows, xColumns, yColumns)
		return
	}
	each := rows
	if mode == f.exact() {
		each = roundUp(ceilDiv(rows, min(ceilDiv(rows, callRows[mode]), mostCalls)), chunkRows)
	}
	for first := 0; first < rows; first += each {
		f.product(s, mode, gemm{
			M: xColumns, N: yColumns, K: min(each, rows-first), A: x.at(first, 0), TransA: true, B: y.at(first, 0), C: out,
			Alpha: 1, Beta: float64(flag(first > 0)),
		})
	}
}

// gram returns the whole S = VᵀV of the step's Reflectors, in the lane's
// scratch, to the accuracy of the element type.
func (f *frame) gram(s schedule.Step) view {
	width, offset := s.Reflectors.Len(), s.Reflectors.Lo-s.Block.Lo
	v, out := f.v(s).at(offset, offset), f.temporary(s, "S", width, width)
	f.innerProducts(s, v, v, out, f.Shape.M-s.Reflectors.Lo, width, width)
	return out
}

const (
	innerProductsFile    = "updates/inner_products.cu"
	narrowTile, wideTile = 32, 64 // the orders of a block's results
	chunkRows            = 16     // the rows that a block takes at a time
	// A part of the rows is long enough to pay for its block, and short enough
	// for a running sum of its chunks to be accurate.
	shortestPart, longestPart = 128, 4096
	// warpsPerProcessor is enough to hide the latency of the loads.
	warpsPerProcessor = 16
)

// innerProducts computes out = xᵀy with short sums, in the element type.
func (f *frame) innerProducts(s schedule.Step, x, y, out view, rows, xColumns, yColumns int) {
	tile := wideTile
	if min(xColumns, yColumns) <= narrowTile {
		tile = narrowTile
	}
	threads := tile * tile / 16
	blocks := s.Matrices.Len() * ceilDiv(xColumns, tile) * ceilDiv(yColumns, tile)
	wanted := ceilDiv(f.Limits.Processors*warpsPerProcessor*32, blocks*threads)
	partRows := min(max(roundUp(ceilDiv(rows, wanted), chunkRows), shortestPart), longestPart)
	parts := ceilDiv(rows, partRows)
	partial := out
	if parts > 1 {
		partial = f.temporary(s, "partial sums", parts*xColumns, yColumns)
	}
	kernel := f.kernel(innerProductsFile, "inner_products", define("TILE", tile))
	f.Launch(cuda.Launch{
		Kernel: kernel.Asserting(cuda.Equal("CHUNK", chunkRows), cuda.Equal("THREADS", threads)),
		Grid:   cuda.Dim{X: blocks * parts}, Block: cuda.Dim{X: threads}, Shared: 2 * chunkRows * tile * f.Options.ElementSize(),
		Args: []any{x, y, partial, int32(rows), int32(xColumns), int32(yColumns), int32(partRows)},
	})
	if parts > 1 {
		f.sumParts(s, partial, out, parts, xColumns, yColumns)
	}
}

// sumParts adds up, in float64, the rows×columns matrices stacked in partial.
func (f *frame) sumParts(s schedule.Step, partial, out view, parts, rows, columns int) {
	const threads = 128
	f.Launch(cuda.Launch{
		Kernel: f.kernel("updates/sum_parts.cu", "sum_parts"),
		Grid:   cuda.Dim{X: ceilDiv(s.Matrices.Len()*rows*columns, threads)}, Block: cuda.Dim{X: threads},
		Args: []any{partial, out, int32(s.Matrices.Len()), int32(parts), int32(rows), int32(columns)},
	})
}

// clearBlock zeroes a rows×columns block of each matrix, as a sum of no parts.
func (f *frame) clearBlock(s schedule.Step, block view, rows, columns int) {
	f.sumParts(s, block, block, 0, rows, columns)
}
