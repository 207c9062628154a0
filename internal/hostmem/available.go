package hostmem

import (
	"fmt"
	"runtime"
	"runtime/metrics"
)

// Available is how much of [Limit] the Go heap does not hold. Garbage counts as
// held until it is collected.
func Available() int64 {
	held := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(held)
	return max(Limit()-int64(held[0].Value.Uint64()), 0)
}

// Check returns an error, with both sizes, if so many more bytes cannot be
// allocated. What names the thing that needs them. Garbage is collected first if
// it stands in the way, since Go would not do that before it failed.
func Check(what string, bytes float64) error {
	if bytes <= float64(Available()) {
		return nil
	}
	if bytes <= float64(Limit()) {
		runtime.GC()
	}
	return Within(what, bytes, Available())
}

// Within is [Check] against a limit of the caller's.
func Within(what string, bytes float64, limit int64) error {
	if bytes > float64(limit) {
		return fmt.Errorf("too large: %s needs %s of memory, and there is %s", what, Format(bytes), Format(float64(limit)))
	}
	return nil
}
