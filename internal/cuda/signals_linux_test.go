package cuda_test

import (
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"github.com/qrlab/qrlab/internal/cuda"
	"github.com/qrlab/qrlab/internal/gputest"
)

func signalActions(t *testing.T) (actions [32][4]uint64) {
	t.Helper()
	for signal := 1; signal < len(actions); signal++ {
		if _, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&actions[signal])), 8, 0, 0); errno != 0 {
			t.Fatal(errno)
		}
	}
	return actions
}

func TestCompilingLeavesSignalHandlersAlone(t *testing.T) {
	gputest.RequireNVRTC(t)
	before := signalActions(t)
	var compilations sync.WaitGroup
	for range 4 {
		compilations.Go(func() {
			if _, _, err := cuda.Report(cuda.Kernel{File: "scaling/scale.cu", Defines: []string{"REAL=float"}}, 90); err != nil {
				t.Error(err)
			}
		})
	}
	compilations.Wait()
	for signal, after := range signalActions(t) {
		if after != before[signal] {
			t.Errorf("the action for signal %d went from %x to %x", signal, before[signal], after)
		}
	}
}
