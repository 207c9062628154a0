package cuda

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"
)

// This file binds NVIDIA's own QR routines. They are peers to be timed, and
// never take part in a factorization of ours.

// ColumnMajor is a packed batch of column-major matrices, as those routines
// take them.
type ColumnMajor struct {
	Data        Ptr
	Batch, M, N int
	Float64     bool
}

func (a ColumnMajor) elementSize() int {
	if a.Float64 {
		return 8
	}
	return 4
}

func (a ColumnMajor) matrix(i int) Ptr { return a.Data.Add(i * a.M * a.N * a.elementSize()) }

// routine fills the letter of the element type into a routine's name.
func (a ColumnMajor) routine(format string) string {
	if a.Float64 {
		return fmt.Sprintf(format, "D")
	}
	return fmt.Sprintf(format, "S")
}

func (a ColumnMajor) validate() error {
	if min(a.Batch, a.M, a.N) < 1 || max(a.Batch, a.M*a.N) > math.MaxInt32 {
		return fmt.Errorf("cuBLAS and cuSOLVER take 1 to 2³¹−1 matrices of as many entries, not %d of %d×%d", a.Batch, a.M, a.N)
	}
	return nil
}

var loadSolver = sync.OnceValues(func() (*Library, error) {
	if _, err := loadBLAS(); err != nil {
		return nil, err
	}
	// cuSOLVER needs these two, which pip may have put where the loader does not
	// look. If they are missing, it says so itself.
	_, _ = Load(LibrarySpec{Files: ToolkitFiles("libnvJitLink.so.13", "libnvJitLink.so.12")})
	_, _ = Load(LibrarySpec{Files: []string{"libcusparse.so.12"}})
	return Load(LibrarySpec{
		Name:   "cuSOLVER",
		Files:  ToolkitFiles("libcusolver.so.12", "libcusolver.so.11"),
		Remedy: toolkitRemedy("nvidia-cusolver", "libcusolver"),
	})
})

// SolverVersion is cuSOLVER's version, as "12.0".
func SolverVersion() (string, error) {
	solver, err := loadSolver()
	if err != nil {
		return "", err
	}
	var major, minor int32
	err = errors.Join(
		solver.Call("cusolverGetProperty", blasMajor, uintptr(unsafe.Pointer(&major))),
		solver.Call("cusolverGetProperty", blasMinor, uintptr(unsafe.Pointer(&minor))))
	return fmt.Sprintf("%d.%d", major, minor), err
}

// Peers prepares calls of cuSOLVER and cuBLAS in one stream. Each method does
// all that can be done ahead, and returns a function that only enqueues the
// work. Unlike the rest of this package, it is for one goroutine at a time.
type Peers struct {
	device       *Device
	stream       Stream
	solver, blas uintptr
	memory       []Ptr
}

// NewPeers loads nothing yet. Close it when done.
func (d *Device) NewPeers(stream Stream) *Peers { return &Peers{device: d, stream: stream} }

// open makes a library's handle on first need.
func (p *Peers) open(load func() (*Library, error), handle *uintptr, create, setStream string) (*Library, error) {
	library, err := load()
	if err != nil || *handle != 0 {
		return library, err
	}
	return library, p.device.DoAlone(func() error {
		if err := library.Call(create, uintptr(unsafe.Pointer(handle))); err != nil {
			return err
		}
		return library.Call(setStream, *handle, uintptr(p.stream))
	})
}

func (p *Peers) openSolver(a ColumnMajor) (*Library, error) {
	if err := a.validate(); err != nil {
		return nil, err
	}
	return p.open(loadSolver, &p.solver, "cusolverDnCreate", "cusolverDnSetStream")
}

func (p *Peers) openBLAS(a ColumnMajor) (*Library, error) {
	if err := a.validate(); err != nil {
		return nil, err
	}
	return p.open(loadBLAS, &p.blas, "cublasCreate_v2", "cublasSetStream_v2")
}

func (p *Peers) alloc(bytes int) (Ptr, error) {
	address, err := p.device.Alloc(bytes)
	p.memory = append(p.memory, address)
	return address, err
}

// table uploads the address of each matrix.
func (p *Peers) table(a ColumnMajor) (uintptr, error) {
	addresses := make([]Ptr, a.Batch)
	for i := range addresses {
		addresses[i] = a.matrix(i)
	}
	table, err := p.alloc(8 * a.Batch)
	if err != nil {
		return 0, err
	}
	return uintptr(table), p.device.Upload(table, Bytes(addresses))
}

// tauOf is the batch of min(M, N) scalars a matrix that starts at tau.
func tauOf(a ColumnMajor, tau Ptr) ColumnMajor {
	return ColumnMajor{tau, a.Batch, min(a.M, a.N), 1, a.Float64}
}

// Geqrf is cuSOLVER's geqrf on each matrix in turn, in place.
func (p *Peers) Geqrf(a ColumnMajor, tau Ptr) (enqueue func() error, err error) {
	solver, err := p.openSolver(a)
	if err != nil {
		return nil, err
	}
	name, m, n := a.routine("cusolverDn%sgeqrf"), uintptr(a.M), uintptr(a.N)
	var size int32
	if err := p.device.Do(func() error {
		return solver.Call(name+"_bufferSize", p.solver, m, n, uintptr(a.Data), m, uintptr(unsafe.Pointer(&size)))
	}); err != nil {
		return nil, err
	}
	return p.eachMatrix(a, size, func(i int, work, info uintptr) error {
		return solver.Call(name, p.solver, m, n, uintptr(a.matrix(i)), m, uintptr(tauOf(a, tau).matrix(i)), work, uintptr(size), info)
	})
}

// Orgqr is cuSOLVER's orgqr on each matrix in turn: it replaces the first
// min(M, N) columns of H by the thin Q.
func (p *Peers) Orgqr(h ColumnMajor, tau Ptr) (enqueue func() error, err error) {
	solver, err := p.openSolver(h)
	if err != nil {
		return nil, err
	}
	name, m, k := h.routine("cusolverDn%sorgqr"), uintptr(h.M), uintptr(min(h.M, h.N))
	var size int32
	if err := p.device.Do(func() error {
		return solver.Call(name+"_bufferSize", p.solver, m, k, k, uintptr(h.Data), m, uintptr(tau), uintptr(unsafe.Pointer(&size)))
	}); err != nil {
		return nil, err
	}
	return p.eachMatrix(h, size, func(i int, work, info uintptr) error {
		return solver.Call(name, p.solver, m, k, k, uintptr(h.matrix(i)), m, uintptr(tauOf(h, tau).matrix(i)), work, uintptr(size), info)
	})
}

// eachMatrix prepares a loop over the batch with a workspace of size elements.
func (p *Peers) eachMatrix(a ColumnMajor, size int32, call func(i int, work, info uintptr) error) (func() error, error) {
	work, errWork := p.alloc(int(size) * a.elementSize())
	info, errInfo := p.alloc(4)
	loop := func() error {
		for i := range a.Batch {
			if err := call(i, uintptr(work), uintptr(info)); err != nil {
				return err
			}
		}
		return nil
	}
	return func() error { return p.device.Do(loop) }, errors.Join(errWork, errInfo)
}

// GeqrfBatched is cuBLAS's geqrfBatched, in place.
func (p *Peers) GeqrfBatched(a ColumnMajor, tau Ptr) (enqueue func() error, err error) {
	blas, err := p.openBLAS(a)
	if err != nil {
		return nil, err
	}
	matrices, errMatrices := p.table(a)
	taus, errTaus := p.table(tauOf(a, tau))
	name := a.routine("cublas%sgeqrfBatched")
	return p.checked(name, func(info *int32) error {
		return blas.Call(name, p.blas, uintptr(a.M), uintptr(a.N), matrices, uintptr(a.M), taus, uintptr(unsafe.Pointer(info)), uintptr(a.Batch))
	}), errors.Join(errMatrices, errTaus)
}

// GelsBatched is cuBLAS's gelsBatched, for M ≥ N. It destroys A, and replaces
// the first N rows of each B by the least-squares solution.
func (p *Peers) GelsBatched(a, b ColumnMajor) (enqueue func() error, err error) {
	blas, err := p.openBLAS(a)
	if err != nil {
		return nil, err
	}
	matrices, errMatrices := p.table(a)
	sides, errSides := p.table(b)
	singular, errSingular := p.alloc(4 * a.Batch)
	name := a.routine("cublas%sgelsBatched")
	return p.checked(name, func(info *int32) error {
		return blas.Call(name, p.blas, flag(false), uintptr(a.M), uintptr(a.N), uintptr(b.N), matrices, uintptr(a.M), sides, uintptr(b.M),
			uintptr(unsafe.Pointer(info)), uintptr(singular), uintptr(a.Batch))
	}), errors.Join(errMatrices, errSides, errSingular)
}

// checked prepares a call that reports a bad argument through info.
func (p *Peers) checked(name string, call func(info *int32) error) func() error {
	return func() error {
		var info int32
		if err := p.device.Do(func() error { return call(&info) }); err != nil || info == 0 {
			return err
		}
		return fmt.Errorf("%s refused argument %d", name, -info)
	}
}

// Release frees the memory of the calls prepared so far, and keeps the handles.
func (p *Peers) Release() (err error) {
	for _, address := range p.memory {
		err = errors.Join(err, p.device.Free(address))
	}
	p.memory = nil
	return err
}

// Close releases everything.
func (p *Peers) Close() error {
	destroy := func(load func() (*Library, error), name string, handle uintptr) error {
		if handle == 0 {
			return nil
		}
		library, _ := load() // it made the handle
		return p.device.DoAlone(func() error { return library.Call(name, handle) })
	}
	return errors.Join(p.Release(), destroy(loadSolver, "cusolverDnDestroy", p.solver), destroy(loadBLAS, "cublasDestroy_v2", p.blas))
}
