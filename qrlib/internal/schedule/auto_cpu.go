package schedule

import "cmp"

// The panel methods that are a CPU's whole schedule: they read the input and unscale.
const (
	// InterleavedMethod is ReflectorMethod with one matrix in each lane of a vector.
	InterleavedMethod Method = "interleaved"
	// LeftLookingMethod is CompactWY in blocks of one cache line, in another order: a
	// panel meets all the earlier blocks at once, just before it is factored.
	LeftLookingMethod Method = "left-looking"
)

const (
	// interleavedEntries bounds the matrices of which a vector's worth stays
	// close to the first-level cache.
	interleavedEntries = 48 * 48
	// interleavedRows keeps that method's plain running sums short.
	interleavedRows = 128
	// cacheLine is the width of a CPU leaf, in bytes.
	cacheLine = 64
	// leftLookingColumn is the most bytes in a column for LeftLookingMethod. Every panel reads
	// all the earlier reflectors, which should wait in the last-level cache: 8 MiB at most.
	leftLookingColumn = 8 << 10
)

// autoCPU plans the fastest schedule for a CPU. It looks at one matrix's shape
// alone, so that a matrix gets the same bits in any batch and on any number of threads.
func (p *planner) autoCPU() error {
	m, n, free := p.Shape.M, p.Shape.N, p.Options.leaveAllToPlanner()
	switch {
	case free && m <= interleavedRows && n <= interleavedEntries/m:
		p.inOneStep(Unblocked, InterleavedMethod)
	case free && m <= leftLookingColumn/p.Options.ElementSize():
		p.inOneStep(CompactWY, LeftLookingMethod)
	default:
		p.Chosen = Recursive
		leaf := cmp.Or(p.Options.InnerWidth, cacheLine/p.Options.ElementSize())
		return p.halving(func(rows int) int { return cmp.Or(p.Options.Width, max(cpuWidth(rows, n-(m-rows)), leaf)) }, leaf)
	}
	return nil
}

// inOneStep plans a method that takes a matrix all the way from A to H.
func (p *planner) inOneStep(variant Variant, method Method) {
	k := p.Shape.K()
	p.Chosen = variant
	p.add(Step{Kind: Panel, Method: method, Reflectors: Range{0, k}, Columns: Range{k, p.Shape.N}, ReadsInput: true, Unscales: true})
}

// leaveAllToPlanner reports whether no option asks for blocks or rounded products.
func (o Options) leaveAllToPlanner() bool {
	exact := cmp.Or(o.Precision, Auto) == Auto || o.Precision == Fast || o.Precision == FP32 || o.Precision == BF16x9
	return exact && o == Options{Element: o.Element, Variant: o.Variant, Precision: o.Precision}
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
