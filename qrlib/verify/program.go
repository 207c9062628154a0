package verify

import (
	"math"
	"unsafe"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

const tallyScratch = "tallies"

// operand is a run of packed matrices of T.
type operand struct {
	data          cuda.Ptr
	rows, columns int
}

// pass records the check of some adjacent matrices of a batch.
type pass[T qrlib.Float] struct {
	*cuda.Recorder
	count              int
	exponents, tallies cuda.Ptr
}

// record lists the work of a check on a GPU.
func (c *bufferChecker[T]) record(r *cuda.Recorder) {
	const tallySize = int(unsafe.Sizeof(harness.Tally{}))
	shape := c.a.Shape()
	inner := shape.K()
	if c.form == explicitForm {
		inner = c.x.Shape().N
	}
	tallies := r.Scratch(tallyScratch, shape.Batch*tallySize)
	r.Zero(tallies, shape.Batch*tallySize)
	chunk := harness.Chunk(shape.Batch, (shape.M+2*inner)*(shape.N+inner))
	for first := 0; first < shape.Batch; first += chunk {
		part := func(b *qrlib.Buffer[T]) operand {
			return operand{harness.Address(b, first), b.Shape().M, b.Shape().N}
		}
		p := pass[T]{Recorder: r, count: min(chunk, shape.Batch-first), tallies: tallies.Add(first * tallySize)}
		a, x, y := part(c.a), part(c.x), part(c.y)
		p.measure(a, x, y)
		if c.form == explicitForm {
			p.explicit(a, x, y)
		} else {
			p.compact(a, x, y)
		}
	}
}

func (p *pass[T]) launch(entry string, threadsPerMatrix int, args ...any) {
	harness.Launch(p.Recorder, harness.Kernel[T](harness.CheckFile, entry), p.count*threadsPerMatrix, args...)
}

// extent cuts a's rows into about as many bands as each has rows, which keeps
// both stages of a column's sum short.
func (p *pass[T]) extent(a operand) harness.Extent {
	bandRows := max(32, int(math.Sqrt(float64(a.rows))))
	bands := (a.rows + bandRows - 1) / bandRows
	return harness.Extent{Count: int32(p.count), M: int32(a.rows), N: int32(a.columns), Bands: int32(bands), BandRows: int32(bandRows)}
}

// measure marks the matrices that are not finite, and finds a's exponents.
func (p *pass[T]) measure(a, x, y operand) {
	for _, o := range []operand{a, x, y} {
		p.launch("check_finite", o.rows*o.columns, p.count, o.rows, o.columns, o.data, p.tallies)
	}
	p.exponents = p.Scratch("exponents", 4*p.count*a.columns)
	p.Zero(p.exponents, 4*p.count*a.columns)
	e := p.extent(a)
	p.launch("check_exponents", int(e.Bands)*a.columns, e, a.data, p.exponents, p.tallies)
}

// compact applies Qᵀ to A, and then Q to the identity, a block at a time.
func (p *pass[T]) compact(a, h, tau operand) {
	m, n, k := a.rows, a.columns, tau.columns
	// Wide blocks save passes over C, but their T costs more than that in small matrices.
	width := min(k, 64)
	if k > 1024 {
		width = 128
	}
	v, gram, transposedT := p.widen("v", h, k, harness.PartReflectors), p.matrix("gram", k, width), p.matrix("t", k, width)
	block := func(first int) wide { return v.block(first, first, m-first, min(width, k-first)) }
	for first := 0; first < k; first += width {
		b := block(first)
		p.product(gram.block(first, 0, b.columns, b.columns), 0, 1, b.t(), b)
	}
	p.launch("check_t", k, p.count, k, width, tau.data, gram.Data, transposedT.Data)
	apply := func(first int, c wide, transposed bool) {
		b := block(first)
		t := transposedT.block(first, 0, b.columns, b.columns)
		if !transposed {
			t = t.t()
		}
		projection, weights := p.matrix("projection", b.columns, c.columns), p.matrix("weights", b.columns, c.columns)
		p.product(projection, 0, 1, b.t(), c)
		p.product(weights, 0, 1, t, projection)
		p.product(c, 1, -1, b, weights)
	}

	c := p.widen("c", a, n, harness.PartScaled)
	for first := 0; first < k; first += width {
		apply(first, c.block(first, 0, m-first, n), true)
	}
	p.residuals(a, h, compactForm, c)

	q := p.widen("c", h, k, harness.PartIdentity)
	for first := (k - 1) / width * width; first >= 0; first -= width {
		apply(first, q.block(first, first, m-first, k-first), false)
	}
	p.orthogonality(q)
}

// explicit subtracts Q·R from A.
func (p *pass[T]) explicit(a, q, r operand) {
	c, wideQ := p.widen("c", a, a.columns, harness.PartScaled), p.widen("q", q, q.columns, harness.PartWhole)
	p.product(c, 1, -1, wideQ, p.widen("r", r, r.columns, harness.PartScaledUpper))
	p.residuals(a, r, explicitForm, c)
	p.orthogonality(wideQ)
}

func (p *pass[T]) residuals(a, r operand, f form, c wide) {
	e, isH := p.extent(a), 0
	if f == compactForm {
		isH = 1
	}
	bands := p.matrix("bands", int(e.Bands), 4*a.columns).Data
	p.launch("check_bands", int(e.Bands)*a.columns, e, r.rows, isH, a.data, r.data, c.Data, p.exponents, p.tallies, bands)
	p.launch("check_columns", a.columns, e, smallestColumn[T](), bands, p.exponents, p.tallies)
}

func (p *pass[T]) orthogonality(q wide) {
	gram := p.matrix("gram", q.columns, q.columns)
	p.product(gram, 0, 1, q.t(), q)
	p.launch("check_orthogonality", q.columns, p.count, q.columns, gram.Data, p.tallies)
}

// wide is a view of float64 matrices in scratch.
type wide struct {
	cuda.Matrix
	rows, columns int
	transposed    bool
}

func (w wide) t() wide { return wide{w.Matrix, w.columns, w.rows, !w.transposed} }

func (w wide) block(i, j, rows, columns int) wide {
	if w.transposed {
		i, j = j, i
	}
	w.Data, w.rows, w.columns = w.Data.Add(8*(i*int(w.RowStride)+j)), rows, columns
	return w
}

func (p *pass[T]) matrix(name string, rows, columns int) wide {
	return wide{Matrix: harness.Packed(p.Scratch(name, 8*p.count*rows*columns), rows, columns), rows: rows, columns: columns}
}

// widen copies a part of x's first columns to scratch.
func (p *pass[T]) widen(name string, x operand, columns, part int) wide {
	out := p.matrix(name, x.rows, columns)
	p.launch("check_widen", x.rows*columns, p.count, x.rows, columns, x.columns, part, x.data, p.exponents, p.tallies, out.Data)
	return out
}

// tinyProduct is the largest side of a product that is kept from cuBLAS.
const tinyProduct = 16

// A sum of more than shortSum terms goes to cuBLAS in parts. It may add all the terms in one running sum,
// whose roundings add up when they are equal: 100000 of them would exceed the float64 bounds.
const shortSum = 2048

// product is C = beta·C + alpha·A·B. Only A may be transposed.
func (p *pass[T]) product(c wide, beta, alpha float64, a, b wide) {
	if max(c.rows, c.columns, a.columns) <= tinyProduct {
		p.launch("check_product", c.rows*c.columns, p.count, c.rows, c.columns, a.columns, alpha, beta, a.Matrix, a.transposed, b.Matrix, c.Matrix)
		return
	}
	each := max(shortSum, int(math.Sqrt(float64(a.columns)))) // the parts' sum must be short too
	for first := 0; first < a.columns; first += each {
		terms := min(each, a.columns-first)
		p.Gemm(cuda.Gemm{
			Arithmetic: cuda.FP64, Batch: p.count, M: c.rows, N: c.columns, K: terms, Alpha: alpha, Beta: beta,
			A: a.block(0, first, c.rows, terms).Matrix, TransA: a.transposed, B: b.block(first, 0, terms, c.columns).Matrix, C: c.Matrix,
		})
		beta = 1
	}
}
