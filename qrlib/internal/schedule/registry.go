package schedule

import "slices"

// Entry describes one variant.
type Entry struct {
	Name   Variant
	CPU    bool   // runs on the CPU as well as on a GPU
	Idea   string // one or two sentences
	Limits string // the shapes and devices that it takes
	// Sources are its kernel files under cuda/, the most telling first.
	Sources []string

	// plan appends the steps, or says why it cannot.
	plan func(p *planner) error
}

// Registry lists every variant.
func Registry() []Entry {
	return slices.Concat(portableVariants(), placementVariants(), cooperativeVariants(), fastestVariants())
}

// Lookup finds a variant by name.
func Lookup(name Variant) (Entry, bool) {
	for _, e := range Registry() {
		if e.Name == name {
			return e, true
		}
	}
	return Entry{}, false
}
