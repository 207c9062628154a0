package gpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// compactUpdate is W = VᵀC, W = TᵀW, C −= V·W.
func (f *frame) compactUpdate(s schedule.Step) {
	width, columns, offset := s.Reflectors.Len(), s.Columns.Len(), s.Reflectors.Lo-s.Block.Lo
	w := f.temporary(s, "TᵀW", width, columns)
	f.product(s, f.exact(), gemm{M: width, N: columns, K: width, A: f.t(s).at(offset, offset), TransA: true, B: f.projectColumns(s), C: w, Alpha: 1})
	f.subtractFromColumns(s, f.v(s).at(offset, offset), w)
}

// wyUpdate is C −= U·(VᵀC).
func (f *frame) wyUpdate(s schedule.Step) {
	offset := s.Reflectors.Lo - s.Block.Lo
	f.subtractFromColumns(s, f.u(s).at(offset, offset), f.projectColumns(s))
}

// projectColumns returns VᵀC.
func (f *frame) projectColumns(s schedule.Step) view {
	top, offset := s.Reflectors.Lo, s.Reflectors.Lo-s.Block.Lo
	w := f.temporary(s, "W", s.Reflectors.Len(), s.Columns.Len())
	f.project(s, s.Products.Project, f.v(s).at(offset, offset), f.h(s).at(top, s.Columns.Lo), w, f.Shape.M-top, s.Reflectors.Len(), s.Columns.Len())
	return w
}

// subtractFromColumns is C −= left·w.
func (f *frame) subtractFromColumns(s schedule.Step, left, w view) {
	top := s.Reflectors.Lo
	f.product(s, s.Products.Apply, gemm{
		M: f.Shape.M - top, N: s.Columns.Len(), K: s.Reflectors.Len(), A: left, B: w, C: f.h(s).at(top, s.Columns.Lo), Alpha: -1, Beta: 1,
	})
}

// joinT is T₁₂ = −T₁(V₁ᵀV₂)T₂. V₂ is zero above its first row, so the sum starts there.
func (f *frame) joinT(s schedule.Step) {
	first, second := s.Reflectors.Lo-s.Block.Lo, s.Next.Lo-s.Block.Lo
	n1, n2, v, t := s.Reflectors.Len(), s.Next.Len(), f.v(s), f.t(s)
	cross, half := f.temporary(s, "W", n1, n2), f.temporary(s, "TᵀW", n1, n2)
	f.innerProducts(s, v.at(second, first), v.at(second, second), cross, f.Shape.M-s.Next.Lo, n1, n2)
	f.product(s, f.exact(), gemm{M: n1, N: n2, K: n1, A: t.at(first, first), B: cross, C: half, Alpha: 1})
	f.product(s, f.exact(), gemm{M: n1, N: n2, K: n2, A: half, B: t.at(second, second), C: t.at(first, second), Alpha: -1})
	f.clearBlock(s, t.at(second, first), n2, n1)
}

// joinU is U₁ −= U₂(V₂ᵀU₁), over the rows where V₂ and U₂ are not zero.
func (f *frame) joinU(s schedule.Step) {
	first, second := s.Reflectors.Lo-s.Block.Lo, s.Next.Lo-s.Block.Lo
	rows, n1, n2, u := f.Shape.M-s.Next.Lo, s.Reflectors.Len(), s.Next.Len(), f.u(s)
	cross := f.temporary(s, "W", n2, n1)
	f.innerProducts(s, f.v(s).at(second, second), u.at(second, first), cross, rows, n2, n1)
	f.product(s, f.exact(), gemm{M: rows, N: n1, K: n2, A: u.at(second, second), B: cross, C: u.at(second, first), Alpha: -1, Beta: 1})
}
