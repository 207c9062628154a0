package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/qrlib"
)

// GPU is the GPU behind a device, or nil for the CPU.
func GPU(device *qrlib.Device) (*cuda.Device, error) {
	if !device.IsGPU() {
		return nil, nil
	}
	return cuda.Open(device.Ordinal())
}

// OrAuto is the device, or the default one if that is nil.
func OrAuto(device *qrlib.Device) (*qrlib.Device, error) {
	if device != nil {
		return device, nil
	}
	return qrlib.OpenDevice("auto")
}

// DeviceOf checks that the buffers are open and on one device, and returns
// that GPU, or nil for the CPU.
func DeviceOf[T qrlib.Float](buffers ...*qrlib.Buffer[T]) (*cuda.Device, error) {
	for _, b := range buffers {
		switch shape := b.Shape(); {
		case b == nil:
			return nil, fmt.Errorf("%w: a buffer is nil", qrlib.ErrShape)
		case b.Pointer() == 0 && shape.Batch > 0 && shape.K() > 0:
			return nil, fmt.Errorf("a buffer is %w", qrlib.ErrClosed)
		case b.Device().Ordinal() != buffers[0].Device().Ordinal():
			return nil, fmt.Errorf("%w: the buffers are on both %v and %v", qrlib.ErrShape, buffers[0].Device(), b.Device())
		case b.Device().IsGPU() && max(shape.M, shape.N) > math.MaxInt32:
			return nil, fmt.Errorf("%w: %v: on a GPU each dimension must be under 2³¹", qrlib.ErrShape, shape)
		}
	}
	return GPU(buffers[0].Device())
}

// Address is where a matrix of a GPU's buffer starts.
func Address[T qrlib.Float](b *qrlib.Buffer[T], matrix int) cuda.Ptr {
	return cuda.Ptr(b.Pointer()).Add(matrix * b.Shape().M * b.Shape().N * ElementSize[T]())
}

// Poison fills buffers with NaN, so that an entry that a run fails to write
// cannot pass on what was there before.
func Poison[T qrlib.Float](buffers ...*qrlib.Buffer[T]) error {
	device, err := DeviceOf(buffers...)
	for _, b := range buffers {
		if err != nil {
			break
		}
		s := b.Shape()
		if device == nil {
			err = b.Upload(&qrlib.Batch[T]{Shape: s, Data: slices.Repeat([]T{T(math.NaN())}, s.Batch*s.M*s.N)})
		} else {
			err = cmp.Or(device.Fill(Address(b, 0), 0xff, s.Batch*s.M*s.N*ElementSize[T](), 0), device.Wait(0))
		}
	}
	return err
}

// Scope gathers what a piece of work has to close, and its first error.
type Scope struct {
	Err     error
	closers []io.Closer
}

// Keep adds something to close, unless making it gave an error.
func (s *Scope) Keep(c io.Closer, err error) {
	if err == nil {
		s.closers = append(s.closers, c)
	}
	s.Err = cmp.Or(s.Err, err)
}

// Close closes everything, the latest first, and leaves the scope empty.
func (s *Scope) Close() (err error) {
	for _, c := range slices.Backward(s.closers) {
		err = errors.Join(err, c.Close())
	}
	*s = Scope{}
	return err
}

// NewBuffer allocates a buffer in a scope. Once the scope has an error, it
// returns nil.
func NewBuffer[T qrlib.Float](s *Scope, device *qrlib.Device, batch, m, n int) *qrlib.Buffer[T] {
	if s.Err != nil {
		return nil
	}
	b, err := qrlib.NewBuffer[T](device, qrlib.Shape{Batch: batch, M: m, N: n})
	s.Keep(b, err)
	return b
}
