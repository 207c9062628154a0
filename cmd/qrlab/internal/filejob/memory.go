package filejob

import (
	"fmt"
	"runtime"

	"github.com/qrlab/qrlab/internal/hostmem"
	"github.com/qrlab/qrlab/qrlib"
)

const (
	// The default working memory of a chunk. A GPU needs more matrices at once to be busy.
	cpuChunkBytes = 96 << 20
	gpuChunkBytes = 1 << 30
	// bookkeepingBytes covers a matrix's status, errors and slice headers.
	bookkeepingBytes = 128
	// withGarbage is how far the heap grows past what is in use before it is collected.
	withGarbage = 1.25
)

// cost is the host memory that a job takes, in bytes.
type cost struct {
	held float64 // by each matrix, for as long as its chunk
	kept float64 // by each matrix, until the job ends
	// scratch, if set, is what a chunk of so many matrices takes while it is worked on.
	scratch func(count int) float64
}

func (c cost) ofChunk(count int) float64 {
	need := float64(count) * (c.held + bookkeepingBytes)
	if c.scratch != nil && need <= float64(hostmem.Limit()) { // planning is slow for absurd shapes
		need += c.scratch(count)
	}
	return need * withGarbage
}

// chunkSize chooses how many of the matrices go through at once, or refuses a job
// of which not even one fits.
func (c Config) chunkSize(matrices int, each cost) (int, error) {
	if matrices == 0 {
		return 1, nil
	}
	kept := float64(matrices) * each.kept
	if err := hostmem.Check(fmt.Sprintf("a report on each of %d matrices", matrices), kept); err != nil {
		return 0, err
	}
	budget := float64(c.Memory)
	if budget == 0 {
		budget = cpuChunkBytes
		if c.Device.IsGPU() {
			budget = gpuChunkBytes
		}
	}
	// A quarter leaves room for garbage.
	room := float64(hostmem.Available()) - kept
	size := min(matrices, max(1, int(min(budget, room/4)/(each.held+bookkeepingBytes))))
	for size > 1 && each.ofChunk(size) > room/2 {
		size /= 2
	}
	if size > 1 {
		return size, nil
	}
	return 1, hostmem.Check("one matrix, with its results and workspace,", kept+each.ofChunk(1))
}

// pivotScratch is what finding the rank of so many matrices takes: for each thread
// a triangle in float64, with norms and orders.
func pivotScratch(s qrlib.Shape) float64 {
	m, n := float64(s.M), float64(s.N)
	return float64(min(s.Batch, runtime.GOMAXPROCS(0))) * (2*float64(s.K())*n + 6*(m+n)) * sizeOf[float64]()
}

// columnsScratch is what the CPU's search for the order takes: for each thread
// a copy of the matrix, and three of a block of reflectors.
func columnsScratch[T qrlib.Float](s qrlib.Shape) float64 {
	const block = 16
	return float64(min(s.Batch, runtime.GOMAXPROCS(0))) * float64(s.M) * float64(s.N+3*min(s.N, block)) * sizeOf[T]()
}

// workspace is the host memory in which the library factors a batch.
func workspace[T qrlib.Float](c Config, shape qrlib.Shape) float64 {
	if c.Device.IsGPU() {
		return 0
	}
	plan, err := qrlib.NewPlan[T](c.Device, shape, c.Options...)
	if err != nil {
		return 0 // the job itself will say what is wrong
	}
	defer plan.Close()
	return float64(plan.WorkspaceBytes())
}
