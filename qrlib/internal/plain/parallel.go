package plain

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work(0) to work(count−1) on up to the given number of threads.
// Once ctx is done it starts no more, and returns the context's error.
func Parallel(ctx context.Context, count, threads int, work func(i int)) error {
	var next atomic.Int64
	loop := func() {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= count {
				return
			}
			work(i)
		}
	}
	if threads = min(threads, count); threads <= 1 {
		loop()
		return ctx.Err()
	}
	var group sync.WaitGroup
	for range threads {
		group.Go(loop)
	}
	group.Wait()
	return ctx.Err()
}

// EachMatrix shares all threads among the matrices of a batch, and tells each
// call how many it may use itself.
func EachMatrix(ctx context.Context, batch int, work func(matrix, threads int)) error {
	all := runtime.GOMAXPROCS(0)
	each := (all + batch - 1) / max(batch, 1)
	return Parallel(ctx, batch, all, func(matrix int) { work(matrix, each) })
}
