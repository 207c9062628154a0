package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
	"github.com/qrlab/qrlab/qrlib/internal/schedule"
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

// Host runs a job on batches in host memory: it uploads a chunk, has an Engine
// run it, and downloads it. Its runs take turns.
type Host struct {
	device   *cuda.Device
	batch    int
	schedule *schedule.Schedule // of one chunk
	operands []operand.Operand
	bytes    int

	mutex     sync.Mutex
	slots     []operand.Views // the operands of each chunk under way
	allocated []cuda.Ptr
	engine    *Engine
}

// NewHost prepares the job of a schedule, with chunks that fit the free memory and the
// limit. That leaves cuBLAS's workspaces aside, and zero means no limit.
func NewHost(ctx context.Context, device *cuda.Device, whole *schedule.Schedule, config Config, memoryLimit int) (*Host, error) {
	batch := whole.Shape.Batch
	if batch == 0 {
		return &Host{device: device, schedule: whole}, nil
	}
	preferred := max(smallestChunkBytes/max(slotBytes(whole.Operands()), 1), batch/mostChunks, 1)
	chunks, slots := max(batch/preferred, 1), hostSlots
	for {
		// Equal chunks share one schedule; the last may have a few idle matrices.
		s, err := whole.ForBatch(ceilDiv(batch, chunks))
		if err != nil {
			return nil, err
		}
		h := &Host{device: device, batch: batch, schedule: s, operands: s.Operands()}
		slots = min(hostSlots, ceilDiv(batch, h.Chunk()), slots)
		if err = h.prepare(ctx, config, slots, memoryLimit); err == nil {
			return h, nil
		}
		err = errors.Join(err, h.Close())
		switch {
		case !errors.Is(err, cuda.ErrOutOfMemory):
			return nil, err
		case h.Chunk() > 1:
			chunks, slots = 2*chunks, hostSlots
		case slots > 1:
			slots = 1
		default:
			return nil, fmt.Errorf("not even one matrix fits: %w", err)
		}
	}
}

// inSlot reports whether an operand needs memory of its own for each chunk under way.
// The uploaded inputs are copies, so whatever may overwrite one does.
func inSlot(o operand.Operand) bool { return o.Role != operand.Workspace && o.Overwrites == nil }

// slotBytes is the size of a slot for each matrix.
func slotBytes(operands []operand.Operand) (sum int) {
	for _, o := range operands {
		if inSlot(o) {
			sum += o.MatrixBytes()
		}
	}
	return sum
}

// layOutSlot places the operands of one chunk.
func (h *Host) layOutSlot(allocate func(operand.Operand) (cuda.Ptr, error)) (slot operand.Views, err error) {
	for _, o := range h.operands {
		if o.Overwrites != nil {
			slot[o.Name] = slot[o.Overwrites[0]]
		} else if inSlot(o) {
			address, err := allocate(o)
			if err != nil {
				return slot, err
			}
			slot[o.Name].Pointer = uintptr(address)
		}
	}
	return slot, nil
}

func (h *Host) prepare(ctx context.Context, config Config, slots, limit int) error {
	unallocated, _ := h.layOutSlot(func(o operand.Operand) (cuda.Ptr, error) { return cuda.Placeholder(int(o.Name)), nil })
	typical := call{h.schedule, unallocated}
	needs, err := typical.inspect(config)
	if err != nil {
		return err
	}
	h.bytes = slots*h.Chunk()*slotBytes(h.operands) + needs.Scratch
	if limit > 0 && h.bytes > limit {
		return fmt.Errorf("%w: it takes %s, and the memory limit is %s; raise the limit, or use the CPU", cuda.ErrOutOfMemory, cuda.Size(h.bytes), cuda.Size(limit))
	}
	h.bytes += needs.BLASBytes
	for range slots {
		slot, err := h.layOutSlot(func(o operand.Operand) (cuda.Ptr, error) { return h.allocate(ctx, h.Chunk()*o.MatrixBytes()) })
		if err != nil {
			return err
		}
		h.slots = append(h.slots, slot)
	}
	h.engine, err = newEngine(ctx, h.device, typical, config)
	return err
}

// allocate gives zeros, since the idle matrices of a last, short chunk are worked on too.
func (h *Host) allocate(ctx context.Context, bytes int) (cuda.Ptr, error) {
	address, err := h.device.Alloc(bytes)
	if err != nil {
		return 0, err
	}
	h.allocated = append(h.allocated, address)
	return address, h.device.Run(ctx, func(r *cuda.Recorder) { r.Zero(address, bytes) })
}

// Schedule is that of one chunk.
func (h *Host) Schedule() *schedule.Schedule { return h.schedule }

// Chunk is the number of matrices that the GPU works on at once.
func (h *Host) Chunk() int { return h.schedule.Shape.Batch }

// DeviceBytes is all the device memory that the Host holds.
func (h *Host) DeviceBytes() int { return h.bytes }

// Run does the job on these arrays. Progress, unless nil, is told how many
// matrices are done after each chunk, by one goroutine at a time.
func (h *Host) Run(ctx context.Context, arrays operand.Arrays, progress func(done, total int)) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err := cmp.Or(ctx.Err(), h.check(arrays)); err != nil || h.batch == 0 {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := hostRun{Host: h, arrays: arrays, progress: progress}
	work := func(slot int) {
		for first := slot * h.Chunk(); first < h.batch && ctx.Err() == nil; first += len(h.slots) * h.Chunk() {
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
	if run.done == h.batch {
		return nil
	}
	return context.Cause(ctx)
}

func (h *Host) check(arrays operand.Arrays) error {
	if h.engine == nil && h.batch > 0 {
		return fmt.Errorf("the plan is %w", cuda.ErrClosed)
	}
	for _, o := range h.operands {
		if got, want := len(arrays[o.Name]), h.batch*o.MatrixBytes(); got != want && (o.IsArgument() || got > 0) {
			return fmt.Errorf("%v has %d bytes, not %d", o.Name, got, want)
		}
	}
	return nil
}

// hostRun is one run of a Host. One chunk at a time moves in each direction.
type hostRun struct {
	*Host
	arrays   operand.Arrays
	progress func(done, total int)
	up, down sync.Mutex
	done     int // guarded by down
}

// pass takes the chunk that starts at this matrix through the GPU.
func (r *hostRun) pass(ctx context.Context, slot, first int) error {
	end := min(first+r.Chunk(), r.batch)
	arrays, views := r.arrays.Part(first, end, r.batch), r.slots[slot]
	if err := r.upload(arrays, views); err != nil {
		return err
	}
	if err := r.engine.Run(ctx, r.schedule, &operand.Memory{Device: views}); err != nil {
		return err
	}
	return r.download(arrays, views, end-first)
}

func (r *hostRun) upload(arrays operand.Arrays, views operand.Views) error {
	r.up.Lock()
	defer r.up.Unlock()
	for _, o := range r.operands {
		if o.Role == operand.Input && len(arrays[o.Name]) > 0 {
			if err := r.device.Upload(cuda.Ptr(views[o.Name].Pointer), arrays[o.Name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *hostRun) download(arrays operand.Arrays, views operand.Views, matrices int) error {
	r.down.Lock()
	defer r.down.Unlock()
	for _, o := range r.operands {
		if o.Role != operand.Input && len(arrays[o.Name]) > 0 {
			if err := r.device.Download(arrays[o.Name], cuda.Ptr(views[o.Name].Pointer)); err != nil {
				return err
			}
		}
	}
	if r.done += matrices; r.progress != nil {
		r.progress(r.done, r.batch)
	}
	return nil
}

// Close releases the device memory. A second Close does nothing.
func (h *Host) Close() (err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.engine != nil {
		err = h.engine.Close()
	}
	for _, address := range h.allocated {
		err = errors.Join(err, h.device.Free(address))
	}
	h.engine, h.slots, h.allocated = nil, nil, nil
	return err
}
