package qrlib

import (
	"sync"
	"syscall"
)

// hostMemory is the most that one allocation could get: memory and swap.
var hostMemory = sync.OnceValue(func() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 1 << 40
	}
	return (uint64(info.Totalram) + uint64(info.Totalswap)) * uint64(info.Unit) //nolint:unconvert // narrower on 32-bit systems
})
