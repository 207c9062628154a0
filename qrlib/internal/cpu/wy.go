package cpu

import "github.com/qrlab/qrlab/qrlib/internal/schedule"

// buildU forms U one column at a time: uⱼ = tauⱼ·vⱼ, joined to the earlier ones.
func (f *frame[T]) buildU(s *schedule.Step) error {
	r := s.Reflectors
	u, v := f.u(s.Block, s.Block.Lo, r), f.v(s.Block, s.Block.Lo, r)
	ones := f.first.Slice(r.Len())
	for j := range ones {
		ones[j] = 1
	}
	f.Scale(u, v, f.tau[r.Lo:], ones)
	for j := r.Lo + 1; j < r.Hi; j++ {
		f.mergeU(s.Block, schedule.Range{Lo: r.Lo, Hi: j}, schedule.Range{Lo: j, Hi: j + 1})
	}
	return nil
}

func (f *frame[T]) joinU(s *schedule.Step) error {
	f.mergeU(s.Block, s.Reflectors, s.Next)
	return nil
}

// mergeU computes U₁ −= U₂(V₂ᵀU₁), over the rows where V₂ is not zero.
func (f *frame[T]) mergeU(block, earlier, later schedule.Range) {
	u1 := f.u(block, later.Lo, earlier)
	w := f.first.Matrix(later.Len(), earlier.Len())
	f.project(w, f.v(block, later.Lo, later), u1)
	f.subtract(u1, f.u(block, later.Lo, later), w)
}
