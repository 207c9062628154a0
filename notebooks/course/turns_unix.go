//go:build unix

package course

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/qrlab/qrlab/notebooks/lab"
)

// turnsVariable names a file through which notebooks that run side by side share
// a device: every cell holds a shared lock on it, and one that times holds it alone.
const turnsVariable = "QRLAB_TURNS"

var turns = sync.OnceValues(func() (*os.File, error) {
	return os.OpenFile(os.Getenv(turnsVariable), os.O_CREATE|os.O_RDWR, 0o666)
})

func takeTurn(alone bool) {
	if os.Getenv(turnsVariable) == "" {
		return
	}
	kind := syscall.LOCK_SH
	if alone {
		kind = syscall.LOCK_EX
	}
	file, err := turns()
	lab.Check(err)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), kind)
	}
	lab.Check(err)
}
