//go:build linux || darwin

package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/qrlab/qrlab/qrlib"
	"github.com/qrlab/qrlab/qrlib/internal/harness"
)

// openBLASVariable names a file to load in place of the system's OpenBLAS.
const openBLASVariable = "QRLAB_OPENBLAS"

type openBLASLibrary struct {
	version  string
	routines map[string]uintptr
}

var loadOpenBLAS = sync.OnceValues(func() (*openBLASLibrary, error) {
	if path := os.Getenv(openBLASVariable); path != "" {
		return openOpenBLAS(path)
	}
	return openOpenBLAS("libopenblas.so.0", "libopenblas.so", "libopenblas.dylib", "/opt/homebrew/opt/openblas/lib/libopenblas.dylib")
})

// openOpenBLAS loads the first of the files that exists, and sets it to one thread.
func openOpenBLAS(files ...string) (*openBLASLibrary, error) {
	var handle uintptr
	for i := 0; i < len(files) && handle == 0; i++ {
		handle, _ = purego.Dlopen(files[i], purego.RTLD_NOW|purego.RTLD_LOCAL)
	}
	if handle == 0 {
		return nil, fmt.Errorf("OpenBLAS (%s) was not found; install it (Debian: libopenblas0), or set %s to its path", files[0], openBLASVariable)
	}
	l := &openBLASLibrary{routines: map[string]uintptr{}}
	for _, name := range strings.Fields("sgeqrf_ dgeqrf_ sorgqr_ dorgqr_ sgeqp3_ dgeqp3_ sgelsy_ dgelsy_ openblas_set_num_threads openblas_get_config") {
		var err error
		if l.routines[name], err = purego.Dlsym(handle, name); err != nil {
			return nil, fmt.Errorf("this OpenBLAS lacks %s", name)
		}
	}
	var config func() string
	purego.RegisterFunc(&config, l.routines["openblas_get_config"])
	if l.version = strings.TrimPrefix(config(), "OpenBLAS "); strings.Contains(l.version, "USE64BITINT") {
		return nil, errors.New("this OpenBLAS takes 64-bit integers; install the ordinary build")
	}
	purego.SyscallN(l.routines["openblas_set_num_threads"], 1)
	return l, nil
}

func openBLASVersion() (string, error) {
	l, err := loadOpenBLAS()
	if err != nil {
		return "", err
	}
	return l.version, nil
}

// fortranIntegers are the integer arguments of a routine, which takes their addresses.
type fortranIntegers struct{ m, n, work, info int32 }

func openBLASLAPACK[T qrlib.Float]() (lapack[T], error) {
	l, err := loadOpenBLAS()
	if err != nil {
		return lapack[T]{}, err
	}
	geqrf, orgqr := l.routines["sgeqrf_"], l.routines["sorgqr_"]
	if harness.IsFloat64[T]() {
		geqrf, orgqr = l.routines["dgeqrf_"], l.routines["dorgqr_"]
	}
	return lapack[T]{
		columnMajor: true,
		geqrf: func(m, n int, a, tau, work []T) error {
			v, err := newFortranIntegers(m, n, len(work))
			if err == nil {
				purego.SyscallN(geqrf, uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&v.n)),
					uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&tau[0])),
					uintptr(unsafe.Pointer(&work[0])), uintptr(unsafe.Pointer(&v.work)), uintptr(unsafe.Pointer(&v.info)))
			}
			return cmp.Or(err, v.refusal())
		},
		orgqr: func(m, _ int, a, tau, work []T) error {
			v, err := newFortranIntegers(m, len(tau), len(work))
			if err == nil {
				purego.SyscallN(orgqr, uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&v.n)), uintptr(unsafe.Pointer(&v.n)),
					uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&tau[0])),
					uintptr(unsafe.Pointer(&work[0])), uintptr(unsafe.Pointer(&v.work)), uintptr(unsafe.Pointer(&v.info)))
			}
			return cmp.Or(err, v.refusal())
		},
	}, nil
}

func newFortranIntegers(m, n, work int) (*fortranIntegers, error) {
	v := &fortranIntegers{m: int32(m), n: int32(n), work: int32(min(work, math.MaxInt32))}
	if m*n > math.MaxInt32 {
		return v, errors.New("OpenBLAS takes matrices of under 2³¹ entries")
	}
	return v, nil
}

func (v *fortranIntegers) refusal() error {
	if v.info == 0 {
		return nil
	}
	return fmt.Errorf("OpenBLAS refused argument %d", -v.info)
}

func openBLASSolver[T qrlib.Float]() (lapackSolver[T], error) {
	l, err := loadOpenBLAS()
	if err != nil {
		return lapackSolver[T]{}, err
	}
	geqp3, gelsy := l.routines["sgeqp3_"], l.routines["sgelsy_"]
	if harness.IsFloat64[T]() {
		geqp3, gelsy = l.routines["dgeqp3_"], l.routines["dgelsy_"]
	}
	return lapackSolver[T]{
		setThreads: func(threads int) { purego.SyscallN(l.routines["openblas_set_num_threads"], uintptr(threads)) },
		geqp3: func(m, n int, a []T, order []int32, tau, work []T) error {
			v, err := newFortranIntegers(m, n, len(work))
			if err == nil {
				purego.SyscallN(geqp3, uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&v.n)),
					uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&order[0])), uintptr(unsafe.Pointer(&tau[0])),
					uintptr(unsafe.Pointer(&work[0])), uintptr(unsafe.Pointer(&v.work)), uintptr(unsafe.Pointer(&v.info)))
			}
			return cmp.Or(err, v.refusal())
		},
		gelsy: func(m, n, rhs int, a, b []T, order []int32, work []T) error {
			v, err := newFortranIntegers(m, n, len(work))
			columns, rows, rank := int32(rhs), int32(max(m, n)), int32(0)
			tolerance := T(4 * harness.Epsilon[T]())
			if err == nil {
				purego.SyscallN(gelsy, uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&v.n)), uintptr(unsafe.Pointer(&columns)),
					uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&v.m)), uintptr(unsafe.Pointer(&b[0])), uintptr(unsafe.Pointer(&rows)),
					uintptr(unsafe.Pointer(&order[0])), uintptr(unsafe.Pointer(&tolerance)), uintptr(unsafe.Pointer(&rank)),
					uintptr(unsafe.Pointer(&work[0])), uintptr(unsafe.Pointer(&v.work)), uintptr(unsafe.Pointer(&v.info)))
			}
			return cmp.Or(err, v.refusal())
		},
	}, nil
}
