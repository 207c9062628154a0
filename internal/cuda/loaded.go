package cuda

import "slices"

// Entries lists, in order, the entry names of the kernels that programs have
// loaded on the device so far.
func (d *Device) Entries() []string {
	var entries []string
	for id := range d.functions.Range {
		entries = append(entries, id.(kernelID).entry)
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}
