package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// blockLayout places a matrix's blocks of reflectors one after another.
type blockLayout struct {
	line, blocks int
	rows         int // of a panel, with the zeros that the kernel needs under it
}

func layoutOf[T Float](shape schedule.Shape) blockLayout {
	line := simd.Line[T]()
	blocks := ceilDiv(shape.K(), line)
	return blockLayout{line, blocks, max(ceilDiv(shape.M, simd.ReflectRows)*simd.ReflectRows, blocks*line)}
}

// before is the number of lines that precede block b. Each has a square, and V from its diagonal down.
func (l blockLayout) before(b int) int { return b*(l.line+l.rows) - b*(b-1)/2*l.line }

// size is the number of elements in all the blocks.
func (l blockLayout) size() int { return l.before(l.blocks) * l.line }

// columns views panel p of A or H.
func (job *leftLookingJob[T]) columns(m *dense.Matrix[T], p int) (data []T, cols int) {
	lo := p * job.layout.line
	return m.Data[lo:], min(job.layout.line, m.Cols-lo)
}

// gather copies panel p of A, with each column's peak brought to schedule.ScaleTarget.
func (job *leftLookingJob[T]) gather(f *frame[T], panel, units []T, p int) {
	a, line := &job.owner.a, job.layout.line
	src, cols := job.columns(a, p)
	stride := a.Stride
	if cols < line {
		clear(panel)
		f.Kernels.Copy(panel, src, a.Rows, cols, line, stride)
		src, stride = panel, line
	}
	clear(panel[a.Rows*line:])
	f.Kernels.Gather(panel, src, units, a.Rows, stride, powerOfTwo[T](schedule.ScaleTarget(a.Rows)-1))
}

// update applies the earlier blocks to panel p, and reports whether they all came.
//
// Processors do not foresee a walk down columns. So behind the arithmetic of the last
// few blocks, the kernel fetches this panel's place in H and the next panel of A.
func (job *leftLookingJob[T]) update(f *frame[T], panel []T, p int) bool {
	l, owner := job.layout, job.owner
	blocks, weights := min(p, l.blocks), f.second.Slice(l.line*l.line)
	nextA, ownH := job.upcoming(p)
	fetched, lines := 0, l.before(blocks)-blocks*l.line
	for b := range blocks {
		if job.finished.Load() <= int64(b) && !job.await(b) {
			return false
		}
		rows := l.rows - b*l.line
		first, second, stride := weights, weights, 0
		lines -= rows
		if at := fetched * owner.a.Stride; lines < simd.FetchRows*owner.a.Rows && at < len(ownH) && at < len(nextA) {
			first, second, stride = nextA[at:], ownH[at:], owner.a.Stride
			fetched += rows / simd.FetchRows
		}
		f.Kernels.Reflect(panel[b*l.line*l.line:], job.store[l.before(b)*l.line:], weights, rows, first, second, stride)
	}
	return true
}

// upcoming starts at the last column of the next panel of A, which may be in the next
// matrix, and at that of panel p of H. The lines of their first columns have been seen.
func (job *leftLookingJob[T]) upcoming(p int) (nextA, ownH []T) {
	owner, line := job.owner, job.layout.line
	n, size := owner.a.Cols, len(owner.a.Data)
	end := min((p+1)*line, n)
	next := min(end+line, n)
	if end == n && owner.index+1 < owner.plan.schedule.Shape.Batch {
		next = size + min(line, n)
	}
	return owner.batch.a[owner.index*size+next-1:], owner.h.Data[end-1:]
}

// finish factors what panel p has from the diagonal down, and writes its block and its part of H.
func (job *leftLookingJob[T]) finish(f *frame[T], panel, units []T, p int) (err error) {
	l, h := job.layout, &job.owner.h
	line, above := l.line, min(p*l.line, h.Rows)
	place, cols := job.columns(h, p)
	var tau, v []T // beyond the last block there is only R
	scales := units
	if p < l.blocks {
		tau = job.owner.tau[above:min(above+line, len(job.owner.tau))]
		block := job.store[l.before(p)*line : l.before(p+1)*line]
		square := dense.Wrap(block, line, line)
		own := dense.Matrix[T]{Data: panel[above*line : h.Rows*line], Rows: h.Rows - above, Cols: cols, Stride: line}
		clear(square.Data)
		if scales, err = f.factorLines(own, square, tau); err != nil {
			return err
		}
		for j, t := range tau {
			square.Data[j*line+j] = -t
		}
		v = block[line*line:]
		clear(v[own.Rows*line:])
	}
	dst, stride := place, h.Stride
	if cols < line {
		dst, stride = panel, line
	}
	f.Kernels.Scatter(dst, v, panel, units, scales, above, len(tau), h.Rows-above-len(tau), stride)
	if cols < line {
		f.Kernels.Copy(place, panel, h.Rows, cols, h.Stride, line)
	}
	if p < l.blocks {
		job.finished.Add(1)
	}
	return nil
}

// representable reports whether all of panel p of H is finite.
func (job *leftLookingJob[T]) representable(p int) bool {
	h := &job.owner.h
	data, cols := job.columns(h, p)
	for i := range h.Rows {
		if !finite(data[i*h.Stride:][:cols]) {
			return false
		}
	}
	return true
}
