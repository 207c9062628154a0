package cpu

import (
	"github.com/qrlab/qrlab/qrlib/internal/cpu/dense"
	"github.com/qrlab/qrlab/qrlib/internal/cpu/simd"
)

const (
	// sweepRows is the number of rows whose sums a Sweep kernel keeps in registers.
	sweepRows = 256
	// sweepShareRows is the fewest rows of a sweep that pay for waking a thread.
	sweepShareRows = 1 << 14
)

// suitsLeaf leaves out the very tall panels that padding would more than quadruple.
func suitsLeaf[T Float](panel dense.Matrix[T]) bool {
	line := simd.Line[T]()
	return panel.Cols <= line && (panel.Rows <= sweepShareRows || 4*panel.Cols >= line)
}

// leaf is reflect for a panel whose rows fit one cache line each. It leaves VᵀV in gramBuffer.
func (f *frame[T]) leaf(panel dense.Matrix[T], tau []T) error {
	line, k := simd.Line[T](), len(tau)
	block := dense.Matrix[T]{Data: f.panelBuffer.Slice(panel.Rows * line), Rows: panel.Rows, Cols: panel.Cols, Stride: line}
	if panel.Cols < line {
		clear(block.Data)
	}
	f.Copy(block, panel)
	scales, err := f.factorLines(block, f.gramBuffer.Matrix(k, k), tau)
	if err != nil {
		return err
	}
	ones := f.second.Slice(line)
	for j := range ones {
		ones[j] = 1
	}
	f.Copy(panel, block.Sub(0, 0, k, panel.Cols))
	f.Scale(panel.From(k, 0), block.From(k, 0), scales, ones)
	return nil
}

// factorLines factors the first len(tau) columns of a block whose stride is one cache
// line, and updates the rest. It sets the entries of gram above the diagonal to VᵀV.
//
// One pass over the rows applies reflector j and gathers the products of column
// j+1 with every column. Those give the next norm, the next update, and a column
// of VᵀV. The rows from len(tau) on are V only once they are multiplied by scales.
func (f *frame[T]) factorLines(block, gram dense.Matrix[T], tau []T) (scales []T, err error) {
	line := simd.Line[T]()
	vectors := f.first.Slice(3 * line)
	clear(vectors)
	factors, sums, scales := vectors[:line], vectors[line:2*line], vectors[2*line:]

	f.sweep(block.Data[line:], factors, sums, 0, 0)
	for j := range tau {
		row := block.Row(j)
		h := dense.MakeReflector(row[j], float64(sums[j]))
		row[j], tau[j], scales[j], factors[j] = h.Beta, h.Tau, h.Scale, 0
		for c := range j {
			row[c] *= scales[c]
			gram.Set(c, j, row[c]+h.Scale*scales[c]*sums[c])
		}
		for c := j + 1; c < len(row); c++ {
			w := h.Tau * (row[c] + h.Scale*sums[c])
			row[c] -= w
			factors[c] = -h.Scale * w
		}
		if j+1 == min(block.Rows, block.Cols) {
			break
		}
		if block.Rows > sweepRows && f.ctx.Err() != nil {
			return nil, f.ctx.Err()
		}
		// The next pivot's row is updated too, but is no part of the sums.
		f.Kernels.Sweep(block.Data[(j+1)*line:], factors, sums, 1, j, j+1)
		f.sweep(block.Data[(j+2)*line:], factors, sums, j, j+1)
	}
	return scales, nil
}

// sweep is the Sweep kernel for any number of rows, with long sums in float64.
func (f *frame[T]) sweep(block, factors, sums []T, pivot, next int) {
	line := simd.Line[T]()
	rows := len(block) / line
	if 0 < rows && rows <= sweepRows {
		f.Kernels.Sweep(block, factors, sums, rows, pivot, next)
		return
	}
	shares := ceilDiv(rows, sweepShareRows)
	f.sweeping = sweepJob[T]{block, factors, pivot, next, f.third.Slice(shares * line), f.wide[0].Slice(shares * line)}
	f.Share(&f.sweeping, shares)
	for c := range sums {
		total := 0.0
		for share := range shares {
			total += f.sweeping.totals[share*line+c]
		}
		sums[c] = T(total)
	}
}

// sweepJob cuts a long sweep into shares of rows, each with a line of sums and of totals.
type sweepJob[T Float] struct {
	block, factors []T
	pivot, next    int
	sums           []T
	totals         []float64
}

// Do sweeps one share.
func (job *sweepJob[T]) Do(w *dense.Worker[T], share int) {
	line := simd.Line[T]()
	sums, totals := job.sums[share*line:][:line], job.totals[share*line:][:line]
	clear(totals)
	end := min((share+1)*sweepShareRows, len(job.block)/line)
	for i := share * sweepShareRows; i < end; i += sweepRows {
		w.Kernels.Sweep(job.block[i*line:], job.factors, sums, min(sweepRows, end-i), job.pivot, job.next)
		for c, sum := range sums {
			totals[c] += float64(sum)
		}
	}
}
