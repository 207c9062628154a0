package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
)

// lapackSolver is OpenBLAS's routines for one column-major m×n matrix, in place.
// The order of the columns counts from one, and must be zero at first.
type lapackSolver[T qrlib.Float] struct {
	setThreads func(threads int)
	geqp3      func(m, n int, a []T, order []int32, tau, work []T) error
	// gelsy takes a B of max(m, n) rows, and leaves X at its top.
	gelsy func(m, n, rhs int, a, b []T, order []int32, work []T) error
}

// solverPeerTrial prepares OpenBLAS to pivot or to solve. It gives each thread a
// matrix if there are enough, and otherwise each matrix all the threads. Copying
// the input to the peer's own layout stays outside the timing.
func solverPeerTrial[T qrlib.Float](ctx context.Context, b *bench, s system[T], c Case) (trial, error) {
	if c.Implementation != OpenBLAS || b.gpu != nil || c.Op == OpHostFactor || c.Op == OpTransferMany || c.Op == OpSolvePlan {
		return trial{}, fmt.Errorf("%s is not timed for %s on %s", c.Implementation, c.Op, b.Device.Name())
	}
	l, err := openBLASSolver[T]()
	if err != nil {
		return trial{}, err
	}
	m, n, rhs := c.M, c.N, c.rightHandSides()
	together, each := cmp.Or(c.Threads, runtime.GOMAXPROCS(0)), 1
	if c.Batch < together {
		together, each = 1, together
	}
	var a, x *qrlib.Batch[T]
	tau, scratch := qrlib.NewBatch[T](c.Batch, 1, s.a.K()), qrlib.NewBatch[T](together, workPerColumn, n+rhs)
	order, errs := make([]int32, c.Batch*n), make([]error, together)
	doShare := func(thread int) {
		for i := thread; i < c.Batch && errs[thread] == nil; i += together {
			if c.Op == OpPivot {
				errs[thread] = l.geqp3(m, n, a.Matrix(i), order[i*n:], tau.Matrix(i), scratch.Matrix(thread))
			} else {
				errs[thread] = l.gelsy(m, n, rhs, a.Matrix(i), x.Matrix(i), order[i*n:], scratch.Matrix(thread))
			}
		}
	}
	pass := func() (time.Duration, error) {
		if a = columnMajor(s.a, m); c.Op != OpPivot {
			x = columnMajor(s.b, max(m, n))
		}
		clear(order)
		l.setThreads(each)
		defer l.setThreads(1)
		return wallTime(func() error { return cmp.Or(plain.Parallel(ctx, together, together, doShare), cmp.Or(errs...)) })
	}
	describe := func(r *Record) error {
		layout := lapack[T]{columnMajor: true}
		if c.Op != OpPivot {
			return s.judge(ctx, r, layout.export(x, n, rhs, false))
		}
		f := &qrlib.Factorization[T]{H: layout.export(a, m, n, false), Tau: tau, Perm: make([][]int, c.Batch)}
		for at, column := range order {
			f.Perm[at/n] = append(f.Perm[at/n], int(column)-1)
		}
		return judgeFactorization(ctx, b.Device, r, s.a, f)
	}
	return trial{pass: pass, describe: describe}, scratch.Validate()
}

// columnMajor copies each matrix column by column, with zeros down to this many rows.
func columnMajor[T qrlib.Float](a *qrlib.Batch[T], rows int) *qrlib.Batch[T] {
	out := qrlib.NewBatch[T](a.Batch, rows, a.N)
	for matrix := range a.Batch {
		to := out.Matrix(matrix)
		for at, entry := range a.Matrix(matrix) {
			to[at%a.N*rows+at/a.N] = entry
		}
	}
	return out
}
