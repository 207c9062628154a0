package schedule

import "cmp"

// InterleavedMethod is ReflectorMethod on a CPU with one matrix in each lane of
// a vector. It is a whole schedule: it reads the input and unscales.
const InterleavedMethod Method = "interleaved"

const (
	// interleavedEntries bounds the matrices of which a vector's worth stays
	// close to the first-level cache.
	interleavedEntries = 48 * 48
	// interleavedRows keeps that method's plain running sums short.
	interleavedRows = 128
	// cacheLine is the width of a CPU leaf, in bytes.
	cacheLine = 64
)

// autoCPU plans the fastest schedule for a CPU. It looks at one matrix's shape
// alone, so that a matrix gets the same bits in any batch and on any number of threads.
func (p *planner) autoCPU() error {
	m, n := p.Shape.M, p.Shape.N
	if m <= interleavedRows && n <= interleavedEntries/m && p.leavesAllToPlanner() {
		p.Chosen = Unblocked
		k := p.Shape.K()
		p.add(Step{Kind: Panel, Method: InterleavedMethod, Reflectors: Range{0, k}, Columns: Range{k, n}, ReadsInput: true, Unscales: true})
		return nil
	}
	p.Chosen = Recursive
	leaf := cmp.Or(p.Options.InnerWidth, cacheLine/p.Options.ElementSize())
	return p.halving(func(rows int) int { return cmp.Or(p.Options.Width, max(cpuWidth(rows, n-(m-rows)), leaf)) }, leaf)
}

// leavesAllToPlanner reports whether no option asks for blocks or rounded products.
func (p *planner) leavesAllToPlanner() bool {
	o := p.Options
	exact := o.Precision == Auto || o.Precision == Fast || o.Precision == FP32
	return exact && o == Options{Float64: o.Float64, Variant: o.Variant, Precision: o.Precision}
}

// cpuWidth is the block width for what is left of a matrix. Wide blocks make
// fewer passes over it, but their T and the zeros of V cost work of their own.
func cpuWidth(rows, columns int) int {
	switch size := min(rows, columns); {
	case size < 256:
		return 16
	case size < 768:
		return 32
	default:
		return 64
	}
}
