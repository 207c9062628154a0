package cuda

import "unsafe"

// Placeholders lie above every real address, further apart than any array is long.
const (
	firstPlaceholder Ptr = 1 << 62
	placeholderGap   Ptr = 1 << 48
)

// callersPlaceholders is the number of placeholders left to callers; scratch takes the rest.
const callersPlaceholders = 1 << 10

// Placeholder returns the i-th of a series of well-aligned addresses, far apart.
// A recording that uses them does not run, or runs on [Addresses].
func Placeholder(i int) Ptr { return firstPlaceholder + Ptr(i)*placeholderGap }

// Addresses holds the memory that each of the first placeholders stands for.
type Addresses [24]Ptr

// placeholderNear tells which of the Addresses a pointer is an offset from, if any.
func placeholderNear(p Ptr) (index int, found bool) {
	nearest := (p - firstPlaceholder + placeholderGap/2) / placeholderGap // a real address wraps round
	return int(nearest), nearest < Ptr(len(Addresses{}))
}

// resolve turns an offset from a placeholder into an address, and leaves any other pointer alone.
func (a *Addresses) resolve(p Ptr) Ptr {
	if i, found := placeholderNear(p); found {
		return a[i] + (p - Placeholder(i))
	}
	return p
}

// patch is a placeholder within a kernel's argument.
type patch struct {
	word     *Ptr
	recorded Ptr
}

func patchesOf(argument laidOut) (patches []patch) {
	for _, offset := range argument.pointers {
		word := (*Ptr)(unsafe.Pointer(&argument.data[offset]))
		if _, found := placeholderNear(*word); found {
			patches = append(patches, patch{word, *word})
		}
	}
	return patches
}

// at rewrites the arguments in place, which is safe because the driver copies them at each launch.
func (op *launchOp) at(addresses *Addresses) op {
	for _, p := range op.patches {
		*p.word = addresses.resolve(p.recorded)
	}
	return op
}

func (g gemmOp) at(addresses *Addresses) op {
	for _, m := range []*Matrix{&g.A, &g.B, &g.C} {
		m.Data = addresses.resolve(m.Data)
	}
	return g
}

func (m memoryOp) at(addresses *Addresses) op {
	m.to, m.from = addresses.resolve(m.to), uintptr(addresses.resolve(Ptr(m.from)))
	return m
}
