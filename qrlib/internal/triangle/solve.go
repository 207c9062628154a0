package triangle

import (
	"context"
	"math"
	"slices"

	"github.com/qrlab/qrlab/qrlib/internal/schedule"
)

// System is one factored least-squares problem, row-major.
type System[T Float] struct {
	M, N, P int
	R       []T // min(M, N)×N; only the upper trapezoid is read
	C       []T // M×P: Qᵀ·B
	X       []T // N×P: the solution
	Status  schedule.Status
}

// Solve writes the least-squares solution of smallest norm, and its record. A
// system that fails, or has failed already, gets NaN.
func Solve[T Float](ctx context.Context, w *Workspace, s System[T], tolerance Tolerances, record Record) {
	if s.Status == schedule.OK && !solve(ctx, w, s, tolerance, record) {
		s.Status = schedule.Overflow
	}
	if s.Status != schedule.OK {
		for i := range s.X {
			s.X[i] = T(math.NaN())
		}
	}
	record[0] = float64(s.Status)
}

// solve reports whether everything stayed within range.
func solve[T Float](ctx context.Context, w *Workspace, s System[T], tolerance Tolerances, record Record) bool {
	r, k := &w.r, min(s.M, s.N)
	load(r, s.R, k, s.N, s.P)
	if slices.ContainsFunc(r.lengths, notFinite) {
		return false
	}
	for p := range s.P {
		gather(r.at(s.N+p), s.C, s.P, p)
	}
	rank, condition := w.revealRank(ctx, tolerance)
	if ctx.Err() != nil {
		return false
	}
	record[1], record[2] = float64(rank), condition
	for j := rank; j < s.N+s.P; j++ {
		r.substitute(r.at(j)[:rank])
	}
	if rank < s.N {
		w.factorConstraints(ctx, rank, tolerance)
	}
	for p := range s.P {
		w.x = resize(w.x, max(s.M, s.N))
		x, y := w.x[:s.N], r.at(s.N + p)[:rank]
		if rank < s.N {
			w.minimumNorm(x, y)
		} else {
			for j := range x {
				x[j] = y[j] / r.lengths[r.order[j]]
			}
		}
		var size float64
		for j, value := range x {
			column := r.order[j]
			if rank < s.N {
				column = r.order[w.constraints.rowOrder[j]]
			}
			s.X[column*s.P+p] = T(value)
			size = max(size, math.Abs(float64(T(value)))*r.lengths[column])
		}
		record[3+2*p], record[4+2*p] = residual(s, p, w.x[:s.M], rank == s.N), size
		if notFinite(max(record.Residual(p), size)) {
			return false
		}
	}
	return true
}

// factorConstraints prepares minimumNorm. With the dependent unit columns
// written as combinations Z of the others, and D the columns' lengths, the
// solutions are the x for which [I Z]·D·x = y. It factors the transpose of
// [I Z]·D, whose rows can differ in size without limit and so are pivoted too.
func (w *Workspace) factorConstraints(ctx context.Context, rank int, tolerance Tolerances) {
	r, g := &w.r, &w.constraints
	g.reset(r.n, rank, 0)
	for j := range r.n {
		length := r.lengths[r.order[j]]
		if j < rank {
			g.at(j)[j] = length
			continue
		}
		for i, z := range r.at(j)[:rank] {
			// Left in, the noise of a long column would stand in for a short one.
			if math.Abs(z) > tolerance.Noise {
				g.at(i)[j] = z * length
			}
		}
	}
	g.normalize()
	g.factor(ctx, pivoting{tolerance: -1, weighted: true, rows: true})
}

// minimumNorm fills the zero vector x with the shortest solution, in the order
// of the constraints' rows.
func (w *Workspace) minimumNorm(x, y []float64) {
	g := &w.constraints
	for i := range y {
		x[i] = y[g.order[i]] / g.lengths[g.order[i]]
	}
	g.substituteTransposed(x[:len(y)])
	for k := len(y) - 1; k >= 0; k-- {
		g.reflect(k, x)
	}
}

// residual is ‖C − R·X‖₂ for column p. At full rank the top rows cancel.
func residual[T Float](s System[T], p int, rest []float64, fullRank bool) float64 {
	gather(rest, s.C, s.P, p)
	if fullRank {
		return norm(rest[s.N:])
	}
	for i := range min(s.M, s.N) {
		for j := i; j < s.N; j++ {
			rest[i] -= float64(s.R[i*s.N+j]) * float64(s.X[j*s.P+p])
		}
	}
	return norm(rest)
}

// gather copies the top of one column of a row-major matrix.
func gather[T Float](to []float64, from []T, stride, column int) {
	for i := range to {
		to[i] = float64(from[i*stride+column])
	}
}
