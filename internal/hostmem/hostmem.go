// Package hostmem tells how much memory this process can use, so that work that
// cannot fit is refused: in Go, a failed allocation ends the process.
package hostmem

import (
	"fmt"
	"math"
	"sync"
)

// assumed stands in where the system gives no figure.
const assumed = 64 << 30

// Limit is the machine's memory in bytes, or what a lower limit on this process
// leaves for its heap.
var Limit = sync.OnceValue(systemLimit)

// Format writes a number of bytes for people, such as "1.5 GiB".
func Format(bytes float64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	power := min(int(math.Log2(max(bytes, 1)))/10, len(units)-1)
	return fmt.Sprintf("%.4g %s", math.Ldexp(bytes, -10*power), units[power])
}
