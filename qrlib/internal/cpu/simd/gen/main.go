// Command gen writes the assembly of package simd with avo. Each kernel is
// described once, and emitted for every instruction set and element type.
//
// It is a module of its own, so that users of qrlib do not depend on avo.
package main

import . "github.com/mmcloughlin/avo/build"

func main() {
	for _, t := range targets() {
		for vectors := 1; vectors <= stripVectors; vectors++ {
			t.strip(vectors)
		}
		t.copyBlock()
		t.scale()
		t.peaks()
		t.prefetch()
		t.transpose()
		t.sweep()
		t.gather()
		t.reflect()
		t.scatter()
		t.interleaved()
		t.dot()
		t.addMultiple()
		t.reflectEach()
		if t.size == 4 {
			t.round()
			t.split()
		}
	}
	Generate()
}
