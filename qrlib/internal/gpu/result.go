package gpu

import (
	"strings"
	"unsafe"
)

// largeResultBytes is the size from which zeroing a result costs a noticeable time.
const largeResultBytes = 8 << 20

// Uninitialized allocates a result that a download will overwrite entirely.
//
// make clears memory on one thread, which takes longer than the upload, the
// factorization and the download together. A strings.Builder is the standard
// library's one way to get memory from the collector without that.
func Uninitialized[T float32 | float64](n int) []T {
	bytes := n * int(unsafe.Sizeof(T(0)))
	if bytes < largeResultBytes {
		return make([]T, n)
	}
	var owner strings.Builder
	owner.Grow(bytes)
	owner.WriteByte(0) // an empty string need not point at the buffer
	data := unsafe.StringData(owner.String())
	preferHugePages(unsafe.Slice(data, bytes))
	return unsafe.Slice((*T)(unsafe.Pointer(data)), n)
}
