package cuda

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A GPU reads pinned memory about seven times as fast as Go's, and one thread
// fills it at a fraction of that speed. So a large copy is cut into pieces,
// which several threads pass through pinned buffers of their own.
const (
	stageBytes = 2 << 20        // a huge page
	stagedFrom = 2 * stageBytes // below this the driver's own staging is as fast
	maxStages  = 16
	// A download takes more threads, as they often fault its target's pages in.
	uploadThreads, downloadThreads = 8, 12
)

// stage is a pinned buffer and the stream that moves it.
type stage struct {
	buffer []byte
	stream Stream
}

// newStages returns a pool of stages. Each is pinned on first use and then
// kept, as pinning is slow.
func newStages() chan *stage {
	pool := make(chan *stage, maxStages)
	for range maxStages {
		pool <- &stage{}
	}
	return pool
}

// prepare pins the stage's buffer and makes its stream, unless it has them.
func (s *stage) prepare(d *Device) (err error) {
	if s.buffer == nil {
		var memory *byte
		if err := d.call("cuMemHostAlloc", uintptr(unsafe.Pointer(&memory)), stageBytes, 0); err != nil {
			return err
		}
		s.buffer = unsafe.Slice(memory, stageBytes)
	}
	if s.stream == 0 {
		s.stream, err = d.NewStream()
	}
	return err
}

// Upload copies host memory to the device, after the work in the default
// stream, and returns when it has arrived.
func (d *Device) Upload(to Ptr, from []byte) error {
	if len(from) < stagedFrom {
		return d.upload(to, from, 0)
	}
	return d.staged(from, uploadThreads, func(s *stage, lo, hi int) error {
		return d.upload(to.Add(lo), s.buffer[:copy(s.buffer, from[lo:hi])], s.stream)
	})
}

// Download copies device memory to the host, after the work in the default
// stream, and returns when it has arrived.
func (d *Device) Download(to []byte, from Ptr) error {
	if len(to) < stagedFrom {
		return d.download(to, from, 0)
	}
	return d.staged(to, downloadThreads, func(s *stage, lo, hi int) error {
		err := d.download(s.buffer[:hi-lo], from.Add(lo), s.stream)
		copy(to[lo:hi], s.buffer)
		return err
	})
}

// staged calls move on every piece of a copy, from several threads. Pieces
// end where huge pages do, so that no two threads fault in the same one.
func (d *Device) staged(host []byte, threads int, move func(s *stage, lo, hi int) error) error {
	if err := d.Wait(0); err != nil {
		return err
	}
	var next atomic.Int64
	next.Store(-int64(uintptr(unsafe.Pointer(&host[0])) % stageBytes))
	var group sync.WaitGroup
	errs := make([]error, min(threads, runtime.GOMAXPROCS(0), len(host)/stageBytes))
	for worker := range errs {
		group.Go(func() {
			s := <-d.stages
			defer func() { d.stages <- s }()
			err := s.prepare(d)
			for err == nil {
				lo := int(next.Add(stageBytes)) - stageBytes
				if lo >= len(host) {
					break
				}
				err = move(s, max(lo, 0), min(lo+stageBytes, len(host)))
			}
			errs[worker] = err
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (d *Device) upload(to Ptr, from []byte, s Stream) error {
	if len(from) == 0 {
		return nil
	}
	defer runtime.KeepAlive(from)
	if err := d.call("cuMemcpyHtoDAsync_v2", uintptr(to), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), uintptr(s)); err != nil {
		return err
	}
	return d.Wait(s)
}

func (d *Device) download(to []byte, from Ptr, s Stream) error {
	if len(to) == 0 {
		return nil
	}
	defer runtime.KeepAlive(to)
	if err := d.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(&to[0])), uintptr(from), uintptr(len(to)), uintptr(s)); err != nil {
		return err
	}
	return d.Wait(s)
}
