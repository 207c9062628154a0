package matio

import "slices"

// values are the numbers parsed from a text, in blocks of windowElements, so
// that they can grow without being copied.
type values struct {
	blocks [][]float64
	count  int
	whole  []float64 // all the blocks, if they are one array
}

func valuesOf(all []float64) *values {
	return &values{slices.Collect(slices.Chunk(all, windowElements)), len(all), all}
}

func (v *values) add(x float64) {
	if v.count%windowElements == 0 {
		v.blocks = append(v.blocks, make([]float64, windowElements))
	}
	*v.at(v.count) = x
	v.count++
}

func (v *values) at(i int) *float64 { return &v.blocks[i/windowElements][i%windowElements] }

// positions is a set of places among values, at a bit each.
type positions []uint64

func (p *positions) add(i int) {
	for i/64 >= len(*p) {
		*p = append(*p, 0)
	}
	(*p)[i/64] |= 1 << (i % 64)
}

func (p positions) has(i int) bool { return i/64 < len(p) && p[i/64]&(1<<(i%64)) != 0 }
