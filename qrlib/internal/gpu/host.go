package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qrlab/qrlab/internal/cuda"
)

// A batch goes through the GPU in chunks, so that one is uploaded while another
// is worked on and a third is downloaded.
const (
	hostSlots = 3
	// A chunk has at least this size, to keep the GPU busy, and is a sixteenth
	// of the batch if that is more.
	smallestChunkBytes = 64 << 20
	mostChunks         = 16
)

// HostJob describes work on a batch in host memory whose matrices are independent.
type HostJob struct {
	Batch int
	// Arrays gives the bytes that each of the job's arrays has for one matrix.
	Arrays []int
	// Program returns the work on a chunk of count matrices, given the device
	// address of each array. It may be asked for several counts; the last is used.
	Program func(count int) (func(r *cuda.Recorder, arrays []cuda.Ptr), error)
	// MemoryLimit bounds the device memory, cuBLAS's workspaces aside. Zero
	// leaves only the device's own limit.
	MemoryLimit int
}

// Transfer is the host side of one array of a job. Either part may be nil.
type Transfer struct {
	From []byte // uploaded before the work
	To   []byte // downloaded after it
}

// Host runs a HostJob, any number of times. Its runs take turns.
type Host struct {
	device     *cuda.Device
	job        HostJob
	chunk      int // matrices
	bytes      int
	mutex      sync.Mutex
	slots      [][]cuda.Ptr
	executable *cuda.Executable[int] // keyed by slot
}

// NewHost prepares a job with chunks that fit the limit and the free memory.
func NewHost(ctx context.Context, device *cuda.Device, job HostJob) (*Host, error) {
	if job.Batch == 0 {
		return &Host{device: device, job: job}, nil
	}
	preferred := max(smallestChunkBytes/max(job.matrixBytes(), 1), job.Batch/mostChunks, 1)
	chunks, slots := max(job.Batch/preferred, 1), hostSlots
	for {
		// Equal chunks share one program; the last may have a few idle matrices.
		h := &Host{device: device, job: job, chunk: ceilDiv(job.Batch, chunks)}
		slots = min(hostSlots, ceilDiv(job.Batch, h.chunk), slots)
		err := h.prepare(ctx, slots)
		if err == nil {
			return h, nil
		}
		err = errors.Join(err, h.Close())
		switch {
		case !errors.Is(err, cuda.ErrOutOfMemory):
			return nil, err
		case h.chunk > 1:
			chunks, slots = 2*chunks, hostSlots
		case slots > 1:
			slots = 1
		default:
			return nil, fmt.Errorf("not even one matrix fits: %w", err)
		}
	}
}

func (j HostJob) matrixBytes() (sum int) {
	for _, bytes := range j.Arrays {
		sum += bytes
	}
	return sum
}

func (h *Host) prepare(ctx context.Context, slots int) error {
	program, err := h.job.Program(h.chunk)
	if err != nil {
		return err
	}
	unallocated := make([]cuda.Ptr, len(h.job.Arrays))
	for i := range unallocated {
		unallocated[i] = cuda.Placeholder(i)
	}
	needs, err := cuda.Inspect(func(r *cuda.Recorder) { program(r, unallocated) })
	if err != nil {
		return err
	}
	h.bytes = slots*h.chunk*h.job.matrixBytes() + needs.Scratch
	if limit := h.job.MemoryLimit; limit > 0 && h.bytes > limit {
		return fmt.Errorf("%w: it takes %s, and the memory limit is %s; raise the limit, or use the CPU", cuda.ErrOutOfMemory, cuda.Size(h.bytes), cuda.Size(limit))
	}
	h.bytes += needs.BLASBytes
	for range slots {
		if err := h.addSlot(ctx); err != nil {
			return err
		}
	}
	h.executable, err = cuda.NewExecutable(ctx, h.device, 0, func(r *cuda.Recorder, slot int) { program(r, h.slots[slot]) })
	return err
}

// addSlot allocates the arrays of one chunk.
func (h *Host) addSlot(ctx context.Context) (err error) {
	arrays := make([]cuda.Ptr, len(h.job.Arrays))
	h.slots = append(h.slots, arrays)
	for i, bytes := range h.job.Arrays {
		if arrays[i], err = h.device.Alloc(h.chunk * bytes); err != nil {
			return err
		}
	}
	// The idle matrices of a last, short chunk are worked on too.
	return h.device.Run(ctx, func(r *cuda.Recorder) {
		for i, bytes := range h.job.Arrays {
			r.Zero(arrays[i], h.chunk*bytes)
		}
	})
}

// Chunk is the number of matrices that the GPU works on at once.
func (h *Host) Chunk() int { return h.chunk }

// DeviceBytes is all the device memory that the Host holds.
func (h *Host) DeviceBytes() int { return h.bytes }

// Run does the job on these arrays. Progress, unless nil, is told how many
// matrices are done after each chunk, by one goroutine at a time.
func (h *Host) Run(ctx context.Context, arrays []Transfer, progress func(done, total int)) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err := cmp.Or(ctx.Err(), h.check(arrays)); err != nil || h.job.Batch == 0 {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := hostRun{Host: h, arrays: arrays, progress: progress}
	work := func(slot int) {
		for first := slot * h.chunk; first < h.job.Batch && ctx.Err() == nil; first += len(h.slots) * h.chunk {
			if err := run.pass(ctx, slot, first); err != nil {
				fail(err)
			}
		}
	}
	var others sync.WaitGroup
	for slot := 1; slot < len(h.slots); slot++ {
		others.Go(func() { work(slot) })
	}
	work(0)
	others.Wait()
	if run.done == h.job.Batch {
		return nil
	}
	return context.Cause(ctx)
}

func (h *Host) check(arrays []Transfer) error {
	if h.executable == nil && h.job.Batch > 0 {
		return fmt.Errorf("the plan is %w", cuda.ErrClosed)
	}
	if len(arrays) != len(h.job.Arrays) {
		return fmt.Errorf("the job has %d arrays, not %d", len(h.job.Arrays), len(arrays))
	}
	for i, t := range arrays {
		if want := h.job.Batch * h.job.Arrays[i]; t.From != nil && len(t.From) != want || t.To != nil && len(t.To) != want {
			return fmt.Errorf("array %d has %d bytes in and %d out, not %d", i, len(t.From), len(t.To), want)
		}
	}
	return nil
}

// hostRun is one run of a Host. One chunk at a time moves in each direction.
type hostRun struct {
	*Host
	arrays   []Transfer
	progress func(done, total int)
	up, down sync.Mutex
	done     int // guarded by down
}

// pass takes the chunk that starts at this matrix through the GPU.
func (r *hostRun) pass(ctx context.Context, slot, first int) (err error) {
	end := min(first+r.chunk, r.job.Batch)
	r.up.Lock()
	for i, bytes := range r.job.Arrays {
		if from := r.arrays[i].From; from != nil && err == nil {
			err = r.device.Upload(r.slots[slot][i], from[first*bytes:end*bytes])
		}
	}
	r.up.Unlock()
	if err != nil {
		return err
	}
	if err := r.executable.Run(ctx, slot); err != nil {
		return err
	}
	r.down.Lock()
	defer r.down.Unlock()
	for i, bytes := range r.job.Arrays {
		if to := r.arrays[i].To; to != nil {
			if err := r.device.Download(to[first*bytes:end*bytes], r.slots[slot][i]); err != nil {
				return err
			}
		}
	}
	if r.done += end - first; r.progress != nil {
		r.progress(r.done, r.job.Batch)
	}
	return nil
}

// Close releases the device memory. A second Close does nothing.
func (h *Host) Close() (err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.executable != nil {
		err = h.executable.Close()
	}
	for _, arrays := range h.slots {
		for _, array := range arrays {
			err = errors.Join(err, h.device.Free(array))
		}
	}
	h.executable, h.slots = nil, nil
	return err
}
