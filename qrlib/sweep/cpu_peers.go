package sweep

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
	"github.com/qrlab/qrlab/qrlib/internal/plain"
	"github.com/qrlab/qrlab/qrlib/verify"
)

// lapack is a peer's routines for one packed m×n matrix, in place.
type lapack[T qrlib.Float] struct {
	columnMajor  bool
	geqrf, orgqr func(m, n int, a, tau, work []T) error
}

// workPerColumn leaves room for any block size that these libraries choose.
const workPerColumn = 128

func gonumLAPACK[T qrlib.Float]() (lapack[T], error) {
	var l any = lapack[float64]{
		geqrf: func(m, n int, a, tau, work []float64) error {
			gonum.Implementation{}.Dgeqrf(m, n, a, n, tau, work, len(work))
			return nil
		},
		orgqr: func(m, n int, a, tau, work []float64) error {
			gonum.Implementation{}.Dorgqr(m, len(tau), len(tau), a, n, tau, work, len(work))
			return nil
		},
	}
	if l, ok := l.(lapack[T]); ok {
		return l, nil
	}
	return lapack[T]{}, errors.New("gonum has no float32 LAPACK")
}

// index is the place of an entry in one of the peer's m×n matrices.
func (l lapack[T]) index(i, j, m, n int) int {
	if l.columnMajor {
		return j*m + i
	}
	return i*n + j
}

// export copies the top left of each of the peer's matrices to a new batch.
func (l lapack[T]) export(from *qrlib.Batch[T], rows, columns int, upper bool) *qrlib.Batch[T] {
	to := qrlib.NewBatch[T](from.Batch, rows, columns)
	for index := range to.Data {
		if matrix, i, j := index/columns/rows, index/columns%rows, index%columns; !upper || i <= j {
			to.Data[index] = from.Matrix(matrix)[l.index(i, j, from.M, from.N)]
		}
	}
	return to
}

// partsPerThread lets a thread that is held up leave some of its share to others.
const partsPerThread = 8

// cpuPeerTrial prepares a peer to work on one matrix a thread. Copying the input
// to the peer's own layout stays outside the timing.
func cpuPeerTrial[T qrlib.Float](ctx context.Context, b *bench, _ *harness.Scope, c Case) (trial, error) {
	open := gonumLAPACK[T]
	if c.Implementation == OpenBLAS {
		open = openBLASLAPACK[T]
	}
	l, err := open()
	if err != nil {
		return trial{}, err
	}
	a, err := hostInput[T](b, c)
	if err != nil {
		return trial{}, err
	}
	m, n, k := c.M, c.N, a.K()
	input, tau := a.Clone(), qrlib.NewBatch[T](c.Batch, 1, k)
	for index, x := range a.Data {
		input.Matrix(index / n / m)[l.index(index/n%m, index%n, m, n)] = x
	}
	work, h := input.Clone(), input.Clone()
	threads := cmp.Or(c.Threads, runtime.GOMAXPROCS(0))
	parts := min(c.Batch, threads*partsPerThread)
	scratch, errs := qrlib.NewBatch[T](parts, workPerColumn, n), make([]error, parts)
	if err := scratch.Validate(); err != nil {
		return trial{}, err
	}
	doPart := func(part int) {
		first, end := harness.Share(c.Batch, part, parts)
		for i := first; i < end && errs[part] == nil; i++ {
			if errs[part] = l.geqrf(m, n, work.Matrix(i), tau.Matrix(i), scratch.Matrix(part)); c.Op == OpQR {
				copy(h.Matrix(i), work.Matrix(i))
				errs[part] = cmp.Or(errs[part], l.orgqr(m, n, work.Matrix(i), tau.Matrix(i), scratch.Matrix(part)))
			}
		}
	}
	t := trial{inputs: 1}
	t.pass = func() (time.Duration, error) {
		copy(work.Data, input.Data)
		if c.Implementation == Gonum { // its products start as many goroutines as they may
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		}
		return wallTime(func() error { return cmp.Or(plain.Parallel(ctx, parts, threads, doPart), cmp.Or(errs...)) })
	}
	t.check = func() (verify.Report, error) {
		if c.Op == OpQR {
			return verify.CheckQR(ctx, a, l.export(work, m, k, false), l.export(h, k, n, true))
		}
		return verify.Check(ctx, a, l.export(work, m, n, false), tau)
	}
	first, err := t.pass()
	if first > overrun*b.Budget && first > slowFirstPass {
		t.times = []time.Duration{first}
	}
	return t, err
}
