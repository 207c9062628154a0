//go:build !linux

package qrlib

// hostMemory is the most that one allocation is allowed.
func hostMemory() uint64 { return 1 << 40 }
