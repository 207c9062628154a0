package cuda

import (
	"slices"
	"strings"
)

// Entries lists, in order, the entry names of the kernels that programs have
// loaded on the device so far.
func (d *Device) Entries() []string {
	var entries []string
	for name := range d.functions.Range {
		if name, ok := name.(string); ok {
			entry, _, _ := strings.Cut(name, " ")
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}
