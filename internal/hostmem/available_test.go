package hostmem

import (
	"runtime"
	"strings"
	"testing"
)

func TestWhatIsHeldCountsAndGarbageDoesNot(t *testing.T) {
	const size = 64 << 20
	nearlyAll := float64(Limit() - size/2)
	held := make([]byte, size)
	if err := Check("it", nearlyAll); err == nil || !strings.Contains(err.Error(), "it needs") {
		t.Errorf("beside what is held, got %v", err)
	}
	runtime.KeepAlive(held)
	if err := Check("it", nearlyAll); err != nil {
		t.Errorf("beside garbage, got %v", err)
	}
}
