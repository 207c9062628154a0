package gpu

import "syscall"

// preferHugePages spares fresh memory a page fault for every 4 KiB.
func preferHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // only a hint
}
