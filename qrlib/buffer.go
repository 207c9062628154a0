package qrlib

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib/internal/operand"
)

// Buffer is a batch in a device's own memory, packed as a [Batch] is. It must
// be closed: the garbage collector does not free a GPU's memory.
type Buffer[T Float] struct {
	device  *Device
	shape   Shape
	address cuda.Ptr // on a GPU

	mutex sync.Mutex
	host  []T // on the CPU
	open  bool
	users int // calls under way; the last frees a buffer closed meanwhile
}

// View locates a batch of row-major matrices in a GPU's memory, whoever
// allocated it. Strides count elements; zero means packed.
type View struct {
	Pointer                 uintptr
	MatrixStride, RowStride int
}

// NewBuffer allocates a batch on a device. Its contents are undefined.
func NewBuffer[T Float](device *Device, shape Shape) (*Buffer[T], error) {
	if device == nil {
		return nil, errNilDevice
	}
	if err := shape.check(); err != nil {
		return nil, err
	}
	b := &Buffer[T]{device: device, shape: shape, open: true}
	if device.IsGPU() {
		var err error
		if b.address, err = device.cuda().Alloc(shape.elements() * sizeOf[T]()); err != nil {
			return nil, fmt.Errorf("buffer of %v: %w", shape, err)
		}
		return b, nil
	}
	host, err := allocate[T](shape)
	if err != nil {
		return nil, err
	}
	b.host = host.Data
	return b, nil
}

// Shape is the shape of the batch.
func (b *Buffer[T]) Shape() Shape {
	if b == nil {
		return Shape{}
	}
	return b.shape
}

// Device is where the buffer is.
func (b *Buffer[T]) Device() *Device {
	if b == nil {
		return nil
	}
	return b.device
}

// Pointer is the address of the first element on the device, for other CUDA
// libraries. It is zero once the buffer is closed.
func (b *Buffer[T]) Pointer() uintptr {
	if b.acquire() != nil {
		return 0
	}
	defer b.release()
	if b.device.IsGPU() {
		return uintptr(b.address)
	}
	return uintptr(unsafe.Pointer(unsafe.SliceData(b.host)))
}

// View locates the buffer, for the Enqueue methods.
func (b *Buffer[T]) View() View { return View{Pointer: b.Pointer()} }

// Upload copies a batch of the same shape into the buffer.
func (b *Buffer[T]) Upload(from *Batch[T]) error {
	return b.transfer(from, func() error {
		if b.device.IsGPU() {
			return b.device.cuda().Upload(b.address, cuda.Bytes(from.Data))
		}
		copy(b.host, from.Data)
		return nil
	})
}

// DownloadTo copies the buffer into a batch of the same shape. It waits for
// CUDA's default stream, but for no other.
func (b *Buffer[T]) DownloadTo(to *Batch[T]) error {
	return b.transfer(to, func() error {
		if b.device.IsGPU() {
			return b.device.cuda().Download(cuda.Bytes(to.Data), b.address)
		}
		copy(to.Data, b.host)
		return nil
	})
}

// Download is [Buffer.DownloadTo] a new batch.
func (b *Buffer[T]) Download() (*Batch[T], error) {
	to, err := allocate[T](b.Shape())
	if err == nil {
		err = b.DownloadTo(to)
	}
	if err != nil {
		return nil, err
	}
	return to, nil
}

func (b *Buffer[T]) transfer(batch *Batch[T], move func() error) error {
	if err := b.acquire(); err != nil {
		return err
	}
	defer b.release()
	if err := batch.Validate(); err != nil {
		return err
	}
	if batch.Shape != b.shape {
		return fmt.Errorf("%w: the buffer is %v and the batch is %v", ErrShape, b.shape, batch.Shape)
	}
	return move()
}

// Close frees the memory, after any call that is using it. A second Close does nothing.
func (b *Buffer[T]) Close() error {
	if b == nil {
		return nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.open {
		return nil
	}
	b.open = false
	return b.freeIfUnused()
}

func (b *Buffer[T]) acquire() error {
	if b == nil {
		return fmt.Errorf("%w: the buffer is nil", ErrShape)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.open {
		return fmt.Errorf("the buffer is %w", ErrClosed)
	}
	b.users++
	return nil
}

func (b *Buffer[T]) release() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.users--
	_ = b.freeIfUnused() // Close has returned, and the call that ends here did not fail
}

func (b *Buffer[T]) freeIfUnused() error {
	if b.open || b.users > 0 {
		return nil
	}
	b.host = nil
	if b.device.IsGPU() {
		return b.device.cuda().Free(b.address)
	}
	return nil
}

// bind makes the buffer an operand of a run.
func (b *Buffer[T]) bind(name operand.Name, m *operand.Memory) {
	if b.device.IsGPU() {
		m.Device[name].Pointer = uintptr(b.address)
	} else {
		m.Host[name] = operand.Bytes(b.host)
	}
}
