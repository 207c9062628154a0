package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// inverseLeaf is the order of the diagonal blocks that BlockInverse starts from.
const inverseLeaf = 16

// buildT forms T = (I + N)⁻¹·diag(tau), where N is diag(tau) times the strict
// upper part of S = VᵀV.
func (f *frame[T]) buildT(s *schedule.Step) error {
	r := s.Reflectors
	t, tau := f.t(s.Block, r), f.tau[r.Lo:r.Hi]
	gram := f.gramBuffer.Matrix(r.Len(), r.Len())
	if f.leafGram != r {
		v := f.v(s.Block, r.Lo, r)
		f.project(gram, v, v)
	}
	f.leafGram = schedule.Range{}
	t.Clear()
	switch s.Builder {
	case schedule.Recurrence:
		recurrence(t, gram, tau)
	case schedule.Substitution:
		f.substitution(t, gram, tau)
	case schedule.Doubling:
		f.doubling(t, gram, tau)
	case schedule.BlockInverse:
		f.blockInverse(t, gram, tau)
	}
	return nil
}

// formT forms the T of vectors that have their unit diagonal and zeros in place.
func (f *frame[T]) formT(t, v dense.Matrix[T], tau []T) {
	gram := f.gramBuffer.Matrix(v.Cols, v.Cols)
	f.project(gram, v, v)
	t.Clear()
	f.blockInverse(t, gram, tau)
}

// recurrence is LAPACK's larft: column j of T is −tauⱼ·T·sⱼ over the earlier columns.
func recurrence[T Float](t, gram dense.Matrix[T], tau []T) {
	for j := range tau {
		for i := range j {
			var sum T
			for k, x := range t.Row(i)[i:j] {
				sum += x * gram.At(i+k, j)
			}
			t.Set(i, j, -tau[j]*sum)
		}
		t.Set(j, j, tau[j])
	}
}

// substitution solves (I + N)·T = diag(tau) for all columns at once, from the last row up.
func (f *frame[T]) substitution(t, gram dense.Matrix[T], tau []T) {
	for i := len(tau) - 1; i >= 0; i-- {
		row := t.Row(i)
		if i+1 < len(tau) {
			f.CombineRows(row, -tau[i], gram.Row(i)[i+1:], &t, i+1)
		}
		row[i] = tau[i]
	}
}

// doubling multiplies out (I + N)⁻¹ = (I − N)(I + N²)(I + N⁴)…, which ends
// because N is nilpotent. The powers of N can grow far beyond T, and then cancel.
func (f *frame[T]) doubling(t, gram dense.Matrix[T], tau []T) {
	n := len(tau)
	power, spare := f.first.Matrix(n, n), f.second.Matrix(n, n)
	power.Clear()
	for i := range n {
		t.Set(i, i, tau[i])
		for j := i + 1; j < n; j++ {
			power.Set(i, j, -tau[i]*gram.At(i, j))
		}
	}
	for reach := 1; reach < n; reach *= 2 {
		if reach > 1 {
			f.set(spare, 1, power, power)
			power, spare = spare, power
		}
		f.Copy(spare, t)
		f.Multiply(dense.Product[T]{C: t, A: power, B: spare, Alpha: 1, Add: true})
	}
}

// blockInverse inverts small diagonal blocks, then joins neighbours until one is left.
func (f *frame[T]) blockInverse(t, gram dense.Matrix[T], tau []T) {
	n := len(tau)
	for i := 0; i < n; i += inverseLeaf {
		size := min(inverseLeaf, n-i)
		f.substitution(t.Sub(i, i, size, size), gram.Sub(i, i, size, size), tau[i:i+size])
	}
	for left := inverseLeaf; left < n; left *= 2 {
		for i := 0; i+left < n; i += 2 * left {
			right := min(left, n-i-left)
			f.join(t.Sub(i, i, left+right, left+right), gram.Sub(i, i+left, left, right))
		}
	}
}

// joinT completes the T of two neighbouring sets of reflectors.
func (f *frame[T]) joinT(s *schedule.Step) error {
	left, right := s.Reflectors, s.Next
	f.leafGram = schedule.Range{}
	cross := f.gramBuffer.Matrix(left.Len(), right.Len())
	f.project(cross, f.v(s.Block, right.Lo, left), f.v(s.Block, right.Lo, right))
	t := f.t(s.Block, schedule.Range{Lo: left.Lo, Hi: right.Hi})
	t.Sub(left.Len(), 0, right.Len(), left.Len()).Clear()
	f.join(t, cross)
	return nil
}

// join sets T₁₂ = −T₁·cross·T₂, where cross is V₁ᵀV₂.
func (f *frame[T]) join(t, cross dense.Matrix[T]) {
	left, right := cross.Rows, cross.Cols
	half := f.first.Matrix(left, right)
	f.set(half, 1, cross, t.From(left, left))
	f.set(t.Sub(0, left, left, right), -1, t.Sub(0, 0, left, left), half)
}
