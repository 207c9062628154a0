package qrlib

import (
	"math"
	"slices"
	"sync"

	"github.com/qrlab/qrlab/qrlib/internal/cpu"
)

// This file has the plain passes over host data that go between the jobs of one call.

// eachMatrix shares the matrices of a batch among the threads that its size is worth.
func eachMatrix(c config, shape Shape, work func(matrix int)) {
	const leastShare = 1 << 16 // entries
	threads := min(cpu.Limits(c.Threads).Processors, shape.Batch, shape.elements()/leastShare+1)
	var running sync.WaitGroup
	for thread := range threads {
		running.Go(func() {
			for matrix := thread * shape.Batch / threads; matrix < (thread+1)*shape.Batch/threads; matrix++ {
				work(matrix)
			}
		})
	}
	running.Wait()
}

func allFinite[T Float](entries []T) bool {
	return !slices.ContainsFunc(entries, func(x T) bool { return math.IsNaN(float64(x - x)) })
}

func fillWithNaN[T Float](entries []T) {
	for i := range entries {
		entries[i] = T(math.NaN())
	}
}

func scaleInto[T Float](to []T, factor float64, from []T) {
	for i, x := range from {
		to[i] = T(factor * float64(x))
	}
}

// length is the 2-norm, with no overflow or underflow on the way.
func length[T Float](x []T) float64 {
	var largest, sum float64
	for _, entry := range x {
		largest = max(largest, math.Abs(float64(entry)))
	}
	if largest == 0 {
		return 0
	}
	for _, entry := range x {
		ratio := float64(entry) / largest
		sum += ratio * ratio
	}
	return largest * math.Sqrt(sum)
}
