package cuda

import (
	"sync"
	"syscall"
	"unsafe"
)

// NVRTC 12.0 and 13.0 take over these signals while they assemble. They put each handler back
// without its flags, after which the signal crashes Go if it arrives in a running goroutine.
var borrowedSignals = [...]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGXFSZ}

// signalAction has room for the kernel's struct sigaction.
type signalAction [4]uint64

// exchangeAction reads a signal's action into old and sets it to next. Either may be nil.
func exchangeAction(signal syscall.Signal, next, old *signalAction) {
	const maskBytes = 8
	// With these signals and this size, the call cannot fail.
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(old)), maskBytes, 0, 0)
}

// kept holds the program's own actions, from a time when nothing was compiling.
var kept struct {
	sync.Mutex
	compiling int
	actions   [len(borrowedSignals)]signalAction
}

// keepingSignals runs a compilation, and then restores the program's own actions.
func keepingSignals(compile func() error) error {
	kept.Lock()
	if kept.compiling++; kept.compiling == 1 {
		for i, signal := range borrowedSignals {
			exchangeAction(signal, nil, &kept.actions[i])
		}
	}
	kept.Unlock()

	err := compile()

	kept.Lock()
	defer kept.Unlock()
	kept.compiling--
	for i, signal := range borrowedSignals {
		exchangeAction(signal, &kept.actions[i], nil)
	}
	return err
}
